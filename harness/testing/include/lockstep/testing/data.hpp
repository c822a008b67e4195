// Random items.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include <lockstep/reference/numbers.hpp>

#include <lockstep/testing/buffer.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::testing {

namespace host = detail::host;

// For a type in which every bit pattern is a value.
template <class T>
T any_bits(random_bits& random) {
  std::uint64_t words[(sizeof(T) + 7) / 8];
  for (std::uint64_t& word : words) word = random();
  T item = poisoned<T>();
  std::memcpy(static_cast<void*>(&item), words, sizeof(T));
  return item;
}

template <class Make>
auto make_items(std::int64_t n, Make make) {
  std::vector<decltype(make())> items;
  items.reserve(static_cast<std::size_t>(n));
  while (std::ssize(items) < n) items.push_back(make());
  return items;
}

// Uniform in [low, high]. A failure prints the first few under `name`.
template <class T>
std::vector<T> draw_uniform(const char* name, std::int64_t n, std::conditional_t<std::is_integral_v<T>, T, double> low,
                            decltype(low) high) {
  require(n >= 0 && low <= high, std::string("the count or the range of \"") + name + "\" is negative");
  random_bits random(static_cast<std::uint64_t>(draw((std::string("seed of ") + name).c_str(), 0, INT32_MAX)));
  std::vector<T> items = make_items(n, [&] {
    if constexpr (std::is_integral_v<T>) {
      static_assert(sizeof(T) <= 8, "draw_items draws wider integers");
      const auto start = static_cast<std::uint64_t>(low), width = static_cast<std::uint64_t>(high) - start;
      return static_cast<T>(start + (width == UINT64_MAX ? random() : random.below(width + 1)));
    } else {
      const double share = static_cast<double>(random() >> 11) * 0x1p-53;
      return static_cast<T>(std::clamp(low * (1 - share) + high * share, low, high));
    }
  });
  show(name, items);
  return items;
}

// Any bits, a few values that repeat, or one value with a single exception.
template <class T>
std::vector<T> draw_items(std::int64_t n) {
  random_bits random = random_bits::drawn();
  const std::int64_t kind = draw("items: any, few values, one exception", 0, 2);
  const std::vector<T> few = make_items(5, [&] { return any_bits<T>(random); });
  auto items = make_items(n, [&] { return kind == 0 ? any_bits<T>(random) : few[kind == 1 ? random.below(5) : 0]; });
  if (kind == 2 && n > 0)
    items[static_cast<std::size_t>(draw_from<std::int64_t>("exception", {0, n - 1, draw("at", 0, n - 1)}))] = few[1];
  show("items", items);
  return items;
}

// Zeros, infinities, NaNs and the ends of the subnormal and normal ranges, of either sign.
template <host::floating T>
T special_float(random_bits& random) {
  using form = host::format<T>;
  const std::uint64_t magnitudes[] = {0,
                                      0,
                                      1,
                                      form::hidden_bit - 1,
                                      form::hidden_bit,
                                      form::infinity - 1,
                                      form::infinity,
                                      form::infinity + 1,
                                      form::nan,
                                      form::sign - 1};
  return host::with_bits<T>(magnitudes[random.below(std::size(magnitudes))] | (random.below(2) * form::sign));
}

// Finite floats of both signs whose exponent fields lie in a drawn part of [0, highest_exponent].
template <host::floating T>
std::vector<T> draw_finite_floats(std::int64_t n, std::int64_t highest_exponent) {
  using form = host::format<T>;
  random_bits random = random_bits::drawn();
  const auto spread = std::min(highest_exponent, draw_from<std::int64_t>("binades", {0, 3, 30, 70, highest_exponent}));
  const std::int64_t room = highest_exponent - spread;
  const auto lowest = static_cast<std::uint64_t>(
      draw_from<std::int64_t>("binade: middle, lowest, highest, any", {room / 2, 0, room, draw("binade", 0, room)}));
  // Short fractions make sums that lie exactly half way between two floats.
  const std::uint64_t fraction_mask = draw_bool("short fractions") ? form::hidden_bit / 4 * 3 : form::hidden_bit - 1;
  const std::uint64_t sign_mask = draw_bool("one sign") ? 0 : form::sign;
  return make_items(n, [&] {
    const std::uint64_t exponent = lowest + random.below(static_cast<std::uint64_t>(spread) + 1);
    return host::with_bits<T>(exponent * form::hidden_bit | (random() & (fraction_mask | sign_mask)));
  });
}

// Finite floats of any size, in some cases with special values among them, or with nothing else.
template <host::floating T>
std::vector<T> draw_floats(std::int64_t n) {
  using form = host::format<T>;
  std::vector<T> items = draw_finite_floats<T>(n, form::infinity / form::hidden_bit - 1);
  random_bits random = random_bits::drawn();
  const std::int64_t specials = n == 0 ? 0 : draw_from<std::int64_t>("special values", {0, 0, 0, 1, 3, 8 * n});
  for (std::int64_t i = 0; i < specials; ++i) items[random.below(items.size())] = special_float<T>(random);
  show("items", items);
  return items;
}

// The pattern over and over, to about `n` items.
template <class T>
std::vector<T> repeated(const std::vector<T>& pattern, std::int64_t n = 100'003) {
  std::size_t next = 0;
  return make_items(n, [&] { return pattern[next++ % pattern.size()]; });
}

}  // namespace lockstep::testing
