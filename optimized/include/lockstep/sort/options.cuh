// The sort's own options, and the double buffer.
#pragma once

#include <cstdint>

#include <lockstep/common/numbers.cuh>

namespace lockstep {

namespace detail {

struct descending_option {
  using option_kind = descending_option;
};

struct nans_kind {
  using option_kind = nans_kind;
  bool go_first;
};

struct index_input {};

struct decompose_kind;

template <class Decomposer>
struct decompose_option {
  using option_kind = decompose_kind;
  Decomposer decomposer;
};

}  // namespace detail

// Largest first. Equal keys still keep their order.
inline constexpr detail::descending_option descending;

// All NaNs are equal and come last, or first, in either direction. Without these they order by their bits.
inline constexpr detail::nans_kind nans_last{false}, nans_first{true};

// As the input values of sort_pairs: each item's index, counted from the start of its segment.
inline constexpr detail::index_input item_indices;

// Compares only bits [begin, end) of the unsigned number that each key maps to.
struct bits {
  using option_kind = bits;
  std::int64_t begin, end;

  constexpr bits(detail::integer auto first, detail::integer auto past_last)
      : begin(detail::saturate(first)), end(detail::saturate(past_last)) {}
};

// Sorts any type: decomposer(key) returns a cuda::std::tuple of references to its fields, most significant first.
template <class Decomposer>
constexpr detail::decompose_option<Decomposer> decompose(Decomposer decomposer) {
  return {decomposer};
}

// Two arrays of one size. A sort reads current(), may overwrite both, and leaves current() naming the result.
template <class T>
struct double_buffer {
  T* buffers[2] = {};
  int selector = 0;

  constexpr double_buffer() = default;
  constexpr double_buffer(T* first, T* second) : buffers{first, second} {}

  [[nodiscard]] constexpr T* current() const { return buffers[selector != 0 ? 1 : 0]; }
  [[nodiscard]] constexpr T* alternate() const { return buffers[selector != 0 ? 0 : 1]; }
};

}  // namespace lockstep
