// What sorting means: map each key to unsigned bits that order as it does, keep a range of them, and sort stably.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <lockstep/reference/numbers.hpp>
#include <lockstep/reference/ranges.hpp>

namespace lockstep::reference {

// Bits [begin, end) of the mapped key. Bit 0 is the lowest of the last field.
struct bit_range {
  int begin = 0;
  int end = 0;
};

struct sort_options {
  bool descending = false;
  std::optional<bit_range> bits = std::nullopt;  // all of them when empty
  bool nans_last = false;                        // all NaNs are equal and come last, in either direction
  bool nans_first = false;                       // or first
};

}  // namespace lockstep::reference

namespace lockstep::detail::host {

// A decomposer gives a key's fields as anything tuple-like, most significant first. A number is its own only field.
struct whole_key {
  template <number Key>
  std::tuple<Key&> operator()(Key& key) const {
    return std::tie(key);
  }
};

// The lowest `count` bits, for any count.
constexpr __uint128_t low_bits(int count) {
  return count <= 0 ? 0 : count >= 128 ? ~__uint128_t{0} : (__uint128_t{1} << count) - 1;
}

struct mapped_field {
  __uint128_t bits;  // a field with smaller bits comes earlier
  int width;
};

template <number T>
mapped_field map_field(const T& field, const reference::sort_options& options) {
  constexpr int width = 8 * sizeof(T);
  constexpr __uint128_t all = low_bits(width), sign = all - all / 2;
  __uint128_t bits = 0;
  if constexpr (floating<T>) {
    if (options.nans_last && is_nan(field)) return {all, width};
    if (options.nans_first && is_nan(field)) return {0, width};
    bits = bits_of(field) == sign ? 0 : bits_of(field);  // -0 is +0
    bits ^= bits < sign ? sign : all;
  } else {
    bits = static_cast<__uint128_t>(field) & all;
    if (std::is_signed_v<T> || std::same_as<T, __int128_t>) bits ^= sign;
  }
  return {options.descending ? all - bits : bits, width};
}

template <std::size_t Index, class Fields>
decltype(auto) field_at(Fields& fields) {
  if constexpr (requires { fields.template get<Index>(); }) {
    return fields.template get<Index>();
  } else {
    return get<Index>(fields);
  }
}

// What is compared in place of the key: its mapped fields, without the bits outside the range.
template <class Key, class Decomposer>
auto sorting_bits(Key key, const reference::sort_options& options, Decomposer& decompose) {
  auto fields = decompose(key);
  constexpr std::size_t count = std::tuple_size_v<decltype(fields)>;
  const auto mapped = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{map_field(field_at<Index>(fields), options)...};
  }(std::make_index_sequence<count>{});

  std::array<__uint128_t, count> kept{};
  int below = 0;
  for (std::size_t i = count; i-- > 0; below += mapped[i].width) {
    kept[i] = mapped[i].bits;
    if (options.bits) kept[i] &= low_bits(options.bits->end - below) & ~low_bits(options.bits->begin - below);
  }
  if (options.bits && (options.bits->begin < 0 || options.bits->begin > options.bits->end || options.bits->end > below))
    throw std::invalid_argument("the bit range lies outside the key");
  return kept;
}

template <class Bits>
std::vector<std::size_t> stable_order(const std::vector<Bits>& bits) {
  std::vector<std::size_t> order(bits.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return bits[a] < bits[b]; });
  return order;
}

// For each position of the result, the index of the key that goes there.
template <class Key, class Decomposer>
std::vector<std::size_t> sorted_order(std::span<const Key> keys, const reference::sort_options& options,
                                      Decomposer& decompose) {
  if ((options.bits ? 1 : 0) + (options.nans_last ? 1 : 0) + (options.nans_first ? 1 : 0) > 1)
    throw std::invalid_argument("of nans_last, nans_first and a bit range, only one may be given");
  std::vector<decltype(sorting_bits(keys[0], options, decompose))> bits;
  bits.reserve(keys.size());
  for (const Key& key : keys) bits.push_back(sorting_bits(key, options, decompose));
  return stable_order(bits);
}

// Through a copy, since the output may be the input.
template <class T>
void gather(std::span<const T> input, const std::vector<std::size_t>& order, std::span<T> output) {
  require_same_size(order.size(), input.size(), output.size());
  const std::vector<T> copy(input.begin(), input.end());
  for (std::size_t place = 0; place < order.size(); ++place) output[place] = copy[order[place]];
}

}  // namespace lockstep::detail::host

// Each throws std::invalid_argument for ranges of different sizes, and for options that the kernels refuse.
namespace lockstep::reference {

// An output may be its input. Keys come out bit for bit, with the members that the decomposer leaves out.
template <class Input, std::size_t N, class Key, std::size_t M, class Decomposer = detail::host::whole_key>
void sort_keys(std::span<Input, N> keys, std::span<Key, M> keys_out, const sort_options& options = {},
               Decomposer decompose = {}) {
  detail::host::gather<Key>(keys, detail::host::sorted_order<Key>(keys, options, decompose), keys_out);
}

template <class KeyInput, std::size_t N, class Key, std::size_t M, class ValueInput, std::size_t P, class Value,
          std::size_t Q, class Decomposer = detail::host::whole_key>
void sort_pairs(std::span<KeyInput, N> keys, std::span<Key, M> keys_out, std::span<ValueInput, P> values,
                std::span<Value, Q> values_out, const sort_options& options = {}, Decomposer decompose = {}) {
  const std::vector<std::size_t> order = detail::host::sorted_order<Key>(keys, options, decompose);
  detail::host::gather<Key>(keys, order, keys_out);
  detail::host::gather<Value>(values, order, values_out);
}

// keys[indices_out[0]], keys[indices_out[1]], ... are the sorted keys.
template <class Key, std::size_t N, detail::host::integer Index, std::size_t M,
          class Decomposer = detail::host::whole_key>
void argsort(std::span<Key, N> keys, std::span<Index, M> indices_out, const sort_options& options = {},
             Decomposer decompose = {}) {
  detail::host::require_same_size(keys.size(), indices_out.size());
  const auto order = detail::host::sorted_order<std::remove_const_t<Key>>(keys, options, decompose);
  for (std::size_t place = 0; place < order.size(); ++place) {
    indices_out[place] = static_cast<Index>(order[place]);
    if (static_cast<std::size_t>(indices_out[place]) != order[place])
      throw std::invalid_argument("the index type is too narrow");
  }
}

}  // namespace lockstep::reference
