#include "sort/keys.hpp"

#include <algorithm>
#include <cstring>

namespace lockstep::testing {
namespace {

// Every key keeps the first one's bits, except where the mask has a 1.
void hold_constant(bytes& keys, const bytes& varying) {
  for (std::size_t i = varying.size(); i < keys.size(); ++i) {
    const std::size_t place = i % varying.size();
    keys[i] = (keys[i] & varying[place]) | (keys[place] & ~varying[place]);
  }
}

// Any set of bytes varies, so that passes are skipped in any position, and an odd or even number are left.
bytes draw_varying_bytes(std::size_t size) {
  bytes varying(size);
  for (unsigned char& byte : varying) byte = draw_from<unsigned char>("bits that vary", {0, 0, 0, 255, 255, 1, 128});
  return varying;
}

bytes draw_varying_run(std::size_t size) {
  const auto width = static_cast<std::int64_t>(8 * size);
  const std::int64_t begin = draw("first bit that varies", 0, width - 1), last = draw("last", begin, width - 1);
  bytes varying(size);
  for (auto bit = static_cast<std::size_t>(begin); bit <= static_cast<std::size_t>(last); ++bit) {
    varying[bit / 8] |= 1U << bit % 8;
  }
  return varying;
}

// One key differs from the rest, in one bit or in many.
void add_outlier(bytes& keys, std::size_t size, random_bits& random) {
  const auto last = static_cast<std::int64_t>(keys.size() / size) - 1;
  const auto index = draw_from<std::int64_t>("outlier", {last, 0, draw("at", 0, last)});
  unsigned char* outlier = &keys[static_cast<std::size_t>(index) * size];
  if (draw_bool("in many bits")) {
    std::ranges::copy(random_bytes(size, random), outlier);
  } else {
    outlier[random.below(size)] ^= 1U << random.below(8);
  }
}

void add_special_floats(bytes& keys, std::size_t size, const key_member& member, random_bits& random) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * member.size - 1),
                      normal = std::uint64_t{1} << member.fraction_bits;
  const std::uint64_t infinity = sign - normal;
  const std::uint64_t magnitudes[] = {0,       1, normal, infinity - 1, infinity, infinity + 1, infinity + normal / 2,
                                      sign - 1};
  const std::size_t n = keys.size() / size;
  const auto count = draw_from<std::size_t>("special floats", {0, 2, n / 4, 16 * n});
  const std::size_t kinds = draw_bool("only zeros") ? 1 : std::size(magnitudes);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t special = magnitudes[random.below(kinds)] | random.below(2) * sign;
    std::memcpy(&keys[random.below(n) * size + member.offset], &special, member.size);
  }
}

enum class distribution : std::uint8_t {
  any,
  constant_digits,
  constant_bits,
  all_equal,
  outlier,
  few_distinct,
  sorted,
  reversed
};

}  // namespace

bytes random_bytes(std::size_t size, random_bits& random, int words) {
  bytes result(size);
  for (std::size_t i = 0; i < size; i += 8) {
    std::uint64_t word = random();
    for (int more = 1; more < words; ++more) word &= random();
    std::memcpy(&result[i], &word, std::min<std::size_t>(8, size - i));
  }
  return result;
}

void tidy_keys(const subject& sort, bytes& keys) {
  bytes mask(sort.key.size);
  for (const key_member& member : sort.members)
    std::fill_n(&mask[member.offset], member.size, member.is_bool ? 1 : 255);
  if (std::ranges::count(mask, 255) == std::ssize(mask)) return;
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] &= mask[i % mask.size()];
}

bytes draw_keys(const subject& sort, std::int64_t n) {
  if (n == 0) return {};
  using enum distribution;
  const std::size_t size = sort.key.size;
  random_bits random = random_bits::drawn();
  bytes keys = random_bytes(static_cast<std::size_t>(n) * size, random, draw_from("words ANDed", {1, 1, 3, 5}));

  const distribution kind =
      draw_from("keys: any (2), constant digits (3), constant bits, equal, outlier, few, sorted, reversed",
                {any, any, constant_digits, constant_digits, constant_digits, constant_bits, all_equal, outlier,
                 few_distinct, sorted, reversed});
  if (kind == constant_digits) hold_constant(keys, draw_varying_bytes(size));
  if (kind == constant_bits) hold_constant(keys, draw_varying_run(size));
  if (kind == all_equal || kind == outlier) hold_constant(keys, bytes(size));
  if (kind == outlier) add_outlier(keys, size, random);
  if (kind == few_distinct) {
    const auto distinct = static_cast<std::uint64_t>(std::min(n, draw_from<std::int64_t>("distinct", {2, 3, 40})));
    std::vector<std::int64_t> picks(static_cast<std::size_t>(n));
    for (std::int64_t& pick : picks) pick = static_cast<std::int64_t>(random.below(distinct));
    keys = gathered(keys, size, picks);
  }
  for (const key_member& member : sort.members) {
    if (member.fraction_bits > 0) add_special_floats(keys, size, member, random);
  }
  tidy_keys(sort, keys);
  if (kind != sorted && kind != reversed) return keys;
  return gathered(keys, size, sort.reference_order(keys, {.descending = kind == reversed}));
}

sort_options draw_options(const subject& sort) {
  sort_options options{.descending = draw_bool("descending")};
  if (draw("bit range (2)", 0, 2) == 2) {
    const std::int64_t width = sort.key_bits;
    const auto begin =
        draw_from<std::int64_t>("begin: 0, a byte's, any", {0, 8 * draw("byte", 0, width / 8), draw("bit", 0, width)});
    const std::int64_t any_end = draw("bit", begin, width), close = std::min(width, begin + draw("bits", 0, 17));
    const auto end = draw_from("end: the key's, any, close", {width, any_end, close});
    options.bits = bit_range{static_cast<int>(begin), static_cast<int>(end)};
  } else {
    const std::int64_t nans = sort.has_floats ? draw("NaNs: by their bits, last, first", 0, 2) : 0;
    options.nans_last = nans == 1, options.nans_first = nans == 2;
  }
  return options;
}

bytes gathered(const bytes& items, std::size_t item_size, const std::vector<std::int64_t>& order) {
  bytes result(order.size() * item_size);
  for (std::size_t place = 0; place < order.size() && item_size > 0; ++place) {
    std::memcpy(&result[place * item_size], &items[static_cast<std::size_t>(order[place]) * item_size], item_size);
  }
  return result;
}

}  // namespace lockstep::testing
