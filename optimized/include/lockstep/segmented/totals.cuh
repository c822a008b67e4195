// One thread's running total for a segment, for ordinary reducers and for exact sums. A total has:
//   clear()                                      must be called first
//   add(reducer, pack or item, index)            `index` counts from the start of the segment
//   join(reducer, other)                         adds another total
//   join_lane_above(reducer, distance, wanted)   a shuffle-down step, called by a whole warp
//   finish(reducer, segment)                     writes the outputs
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/reduce/exact_sum.cuh>
#include <lockstep/reduce/reducers.cuh>

namespace lockstep::detail {

// A reducer writes `*output`. This adaptor redirects that to outputs[index], where point_at_segment() sets the index.
template <class Output>
struct output_of_segment {
  Output outputs;
  std::int64_t index = 0;

  __device__ decltype(auto) operator*() { return outputs[index]; }
};

template <class Output>
struct value_of<output_of_segment<Output>> : value_of<Output> {};

template <class Output>
auto for_each_segment(Output outputs) {
  if constexpr (std::is_same_v<Output, no_output>) {
    return outputs;
  } else {
    return output_of_segment<Output>{outputs};
  }
}

template <class Store>
__device__ void point_at_segment(Store& store, std::int64_t index) {
  if constexpr (requires { store.output.index; }) store.output.index = index;
  if constexpr (requires { store.value_output.index; }) store.value_output.index = index;
  if constexpr (requires { store.index_output.index; }) store.index_output.index = index;
}

template <class Reducer>
class segment_total {
  using accumulator = typename Reducer::accumulator;
  static_assert(std::is_trivially_destructible_v<accumulator>,
                "lockstep: an accumulator travels between threads as bytes, so it can have no destructor");

 public:
  static constexpr bool any_order = Reducer::any_order;

  __device__ void clear() { words_ = {}, started_ = false; }

  template <class Items>
  __device__ void add(Reducer& reducer, Items& items, std::int64_t index) {
    append(reducer, reducer.fold(items, index));
  }

  // `other` must not be empty.
  __device__ void join(Reducer& reducer, const segment_total& other) { append(reducer, other.words_.value()); }

  // Where `wanted` is true, neither lane's total may be empty.
  __device__ void join_lane_above(Reducer& reducer, int distance, bool wanted) {
    words_of<accumulator> other;
#pragma unroll
    for (int i = 0; i < other.count; ++i) other.word[i] = __shfl_down_sync(all_lanes, words_.word[i], distance);
    if (wanted) words_ = words_of<accumulator>::from(reducer.combine(words_.value(), other.value()));
  }

  __device__ void finish(Reducer& reducer, std::int64_t index) {
    point_at_segment(reducer.store, index);
    reducer.finish(words_, started_);
  }

 private:
  __device__ void append(Reducer& reducer, const accumulator& value) {
    words_ = words_of<accumulator>::from(started_ ? reducer.combine(words_.value(), value) : value);
    started_ = true;
  }

  words_of<accumulator> words_;
  bool started_;
};

// A per-thread fixed-point accumulator. Only the digits in [low, high] are initialised, so it costs nothing while it is
// unused.
struct sparse_fixed_total : fixed_total {
  unsigned specials;

  __device__ void clear() { low = fixed_digits, high = -1, specials = 0; }

  // Extends [low, high] to include these digits, and zeroes the new ones.
  __device__ void reach(int first, int last) {
    if (low > high) low = first, high = first - 1;
#pragma unroll 1
    while (low > first) digit[--low] = 0;
#pragma unroll 1
    while (high < last) digit[++high] = 0;
  }

  __device__ __noinline__ void add(double value) {
    const fixed_addend addend(value);
    specials |= addend.special;
    if (addend.significand == 0) return;
    const int first = addend.position / 32;
    reach(first, first + 3);
    // Carrying at once keeps each digit small, however many values are added.
    __int128_t pending = __int128_t{addend.significand} << addend.position % 32;
    if (addend.negative) pending = -pending;
    for (int i = first; i < first + 3; ++i, pending >>= 32) {
      pending += digit[i];
      digit[i] = static_cast<std::uint32_t>(pending);
    }
    digit[first + 3] += static_cast<std::int64_t>(pending);
  }

  template <floating Result>
  __device__ __noinline__ Result rounded() {
    if (low <= high) {
      // Rounding reads two digits below the leading one, and carries into one above.
      reach(larger(low - 2, 0), high);
      if (high + 1 < fixed_digits) digit[high + 1] = 0;
    }
    return round<Result>(specials);
  }
};

// An exact sum: a double-double, which spills to a fixed-point accumulator.
template <class Addend, class Result, class Transform, class Output, class Init>
class segment_total<exact_reducer<Addend, Result, Transform, Output, Init>> {
  using reducer_type = exact_reducer<Addend, Result, Transform, Output, Init>;

 public:
  static constexpr bool any_order = true;

  __device__ void clear() { high_ = low_ = 0, rest_.clear(); }

  template <class Item>
  __device__ void add(reducer_type& reducer, Item& item, std::int64_t /*index*/) {
    static_assert(std::is_same_v<std::decay_t<decltype(reducer.transform(item))>, Addend>,
                  "lockstep: host code cannot see what this __device__ lambda returns; state it with `-> type`");
    split_into_doubles(reducer.transform(item), [&](double part) { add(part); });
  }

  template <class Item>
  __device__ void add(reducer_type& reducer, pack<Item>& items, std::int64_t index) {
#pragma unroll
    for (int i = 0; i < items.size; ++i) {
      Item item = items[i];
      add(reducer, item, index);
    }
  }

  __device__ void join(reducer_type& /*reducer*/, const segment_total& other) {
    add(other.high_), add(other.low_);
    rest_.specials |= other.rest_.specials;
#pragma unroll 1
    for (int i = other.rest_.low; i <= other.rest_.high; ++i) add_digit(i, other.rest_.digit[i]);
  }

  __device__ void join_lane_above(reducer_type& /*reducer*/, int distance, bool wanted) {
    const auto from_above = [&](auto own) { return __shfl_down_sync(all_lanes, own, distance); };
    const auto first = static_cast<int>(warp::reduce_min_word(rest_.low));
    const int last = fixed_digits - static_cast<int>(warp::reduce_min_word(fixed_digits - rest_.high));
#pragma unroll 1
    for (int i = first; i <= last; ++i) {
      const std::int64_t digit = from_above(i >= rest_.low && i <= rest_.high ? rest_.digit[i] : std::int64_t{0});
      if (wanted && digit != 0) add_digit(i, digit);
    }
    const double high = from_above(high_), low = from_above(low_);
    const unsigned specials = from_above(rest_.specials);
    if (wanted) rest_.specials |= specials, add(high), add(low);
  }

  __device__ void finish(reducer_type& reducer, std::int64_t index) {
    split_into_doubles(reducer.init, [&](double part) { add(part); });
    rest_.add(high_), rest_.add(low_);
    point_at_segment(reducer, index);
    write_result(reducer.output, rest_.template rounded<Result>());
  }

 private:
  __device__ void add(double value) {
    add_to_pair(high_, low_, value, [&](double lost) { rest_.add(lost); });
  }

  __device__ void add_digit(int i, std::int64_t digit) {
    rest_.reach(i, i);
    rest_.digit[i] += digit;
  }

  double high_, low_;
  sparse_fixed_total rest_;
};

// A segmented warp reduction. This lane is number `rank` in a group of `lanes` consecutive lanes, whose first gets the
// total. In a group of several lanes, no total may be empty.
template <class Reducer>
__device__ void join_lanes(segment_total<Reducer>& total, Reducer& reducer, int rank, int lanes) {
#pragma unroll 1
  for (int distance = 1; __any_sync(all_lanes, distance < lanes); distance *= 2) {
    total.join_lane_above(reducer, distance, (rank & distance) == 0 && rank + distance < lanes);
  }
}

}  // namespace lockstep::detail
