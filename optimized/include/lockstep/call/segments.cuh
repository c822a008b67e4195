// Segments and rows in the form that kernels take. make_segments() returns one of two views, and both have:
//   count                  an item_count of the segments
//   operator[](s)          segment s, clamped to [0, capacity]; device code only
//   capacity               the end of the items that a segment may cover
//   known_items()          the number of items that the host may assume in a range
//   longest()              the most items that a segment may have
//   check_size(), check_addresses() and footprints(), as in item_count
// Segments from offsets may come in any order and may overlap, so their lengths can add up to more than the capacity.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <lockstep/call/count.cuh>
#include <lockstep/segments.cuh>

namespace lockstep::detail {

// `end` is never below `begin`.
struct segment {
  std::int64_t begin = 0, end = 0;

  [[nodiscard]] __host__ __device__ std::int64_t size() const { return end - begin; }
};

template <class Count>
status check_segment_count(const Count& count) {
  if (count.capacity < 0) {
    return refuse(count.is_deferred() ? "the capacity of the count of segments or rows is negative"
                                      : "the count of segments or rows is negative");
  }
  return count.check_size();
}

template <class Begins, class Ends, class Count>
struct offset_segments {
  static_assert(count_integer<value_t<Begins>> && count_integer<value_t<Ends>>,
                "lockstep: the offsets of segments are integers, behind pointers or iterators");
  Begins begins;
  Ends ends;
  std::int64_t capacity;
  Count count;

  __device__ segment operator[](std::int64_t index) { return clamped(load(index)); }

  // operator[] in two steps, load() and clamped(), so that a kernel can have several loads in flight. Zeroed offsets
  // give an empty segment.
  struct offsets {
    value_t<Begins> begin;
    value_t<Ends> end;
  };
  __device__ offsets load(std::int64_t index) { return {read_item(begins, index), read_item(ends, index)}; }

  [[nodiscard]] __device__ segment clamped(const offsets& given) const {
    const std::int64_t begin = within_capacity(given.begin);
    return {begin, begin + size_of(given)};
  }

  [[nodiscard]] __device__ std::int64_t size_of(const offsets& given) const {
    const offset_type begin = within_capacity(given.begin);
    return larger(within_capacity(given.end), begin) - begin;
  }

  // CUB's calls state no capacity, and pass INT64_MAX. A range then counts as one item.
  [[nodiscard]] std::int64_t known_items() const {
    return count.capacity == 0 ? 0 : capacity == INT64_MAX ? 1 : capacity;
  }
  [[nodiscard]] std::int64_t longest() const { return known_items(); }
  [[nodiscard]] footprint begins_footprint() const { return {begins, count.known_items()}; }
  [[nodiscard]] footprint ends_footprint() const { return {ends, count.known_items()}; }
  [[nodiscard]] extent_footprints footprints() const {
    return {count.source_footprint(), count.flag_footprint(), begins_footprint(), ends_footprint()};
  }

  status check_size() const {
    if (capacity < 0) return refuse("the capacity of the segments is negative");
    return check_segment_count(count);
  }

  status check_addresses(std::initializer_list<footprint> inputs, std::initializer_list<footprint> outputs) const {
    for (const footprint& offsets : {begins_footprint(), ends_footprint()}) {
      if (offsets.is_null()) return refuse("the offsets of the segments are a null pointer");
      if (offsets.overlaps_any(outputs)) return refuse("an output overlaps the offsets of the segments");
      if (offsets.overlaps(count.flag_footprint())) return refuse("the overflow flag overlaps another argument");
    }
    return count.check_addresses(inputs, outputs);
  }

 private:
  // Offsets are clamped in 32 bits where they fit, which takes half the instructions.
  using offset_type =
      std::conditional_t<sizeof(value_t<Begins>) <= 4 && sizeof(value_t<Ends>) <= 4, std::uint32_t, std::int64_t>;

  template <class Offset>
  [[nodiscard]] __device__ offset_type within_capacity(Offset offset) const {
    if constexpr (sizeof(offset_type) == 4) {
      return smaller(static_cast<offset_type>(larger<Offset>(offset, 0)),
                     static_cast<offset_type>(smaller<std::int64_t>(capacity, UINT32_MAX)));
    } else {
      return smaller(larger<std::int64_t>(saturate(offset), 0), capacity);
    }
  }
};

template <class Count>
struct row_segments {
  std::int64_t length, stride;
  std::int64_t capacity;  // the end of the last possible row, saturated at INT64_MAX
  Count count;

  __device__ segment operator[](std::int64_t index) const { return {index * stride, index * stride + length}; }

  // The index past the last item of the first `rows` rows.
  [[nodiscard]] __host__ __device__ std::int64_t extent(std::int64_t rows) const {
    return rows == 0 || length == 0 ? 0 : (rows - 1) * stride + length;
  }

  [[nodiscard]] std::int64_t known_items() const {
    return count.is_bounded ? capacity : smaller<std::int64_t>(length, 1);
  }
  [[nodiscard]] std::int64_t longest() const { return length; }
  [[nodiscard]] extent_footprints footprints() const { return count.footprints(); }

  status check_size() const {
    if (length < 0) return refuse("the length of the rows is negative");
    if (stride < 0) return refuse("the stride of the rows is negative");
    LOCKSTEP_DETAIL_TRY(check_segment_count(count));
    if (count.is_bounded && capacity == INT64_MAX) return refuse("the rows span 2^63 items or more");
    return {};
  }

  status check_addresses(std::initializer_list<footprint> inputs, std::initializer_list<footprint> outputs) const {
    return count.check_addresses(inputs, outputs);
  }
};

template <class Begins, class Ends, class Count>
auto make_segments(const segments<Begins, Ends, Count>& given) {
  const auto begins = unwrap_input(given.begins);
  const auto ends = unwrap_input(given.ends);
  const auto count = make_count(given.count);
  return offset_segments<std::decay_t<decltype(begins)>, std::decay_t<decltype(ends)>, std::decay_t<decltype(count)>>{
      begins, ends, given.capacity, count};
}

template <class Count>
auto make_segments(const rows<Count>& given) {
  const auto count = make_count(given.count);
  const std::int64_t capacity =
      count.capacity <= 0 ? 0 : saturate(__int128_t{count.capacity - 1} * given.stride + given.length);
  return row_segments<std::decay_t<decltype(count)>>{given.length, given.stride, given.length == 0 ? 0 : capacity,
                                                     count};
}

// Whether a call's `n` is lockstep::segments or lockstep::rows.
template <class N>
inline constexpr bool is_segmented = false;
template <class Begins, class Ends, class Count>
inline constexpr bool is_segmented<segments<Begins, Ends, Count>> = true;
template <class Count>
inline constexpr bool is_segmented<rows<Count>> = true;

template <class N>
concept segmented = is_segmented<N>;

template <class Begins, class Ends, class Count>
inline constexpr bool has_capacity<segments<Begins, Ends, Count>> = has_capacity<Count>;
template <class Count>
inline constexpr bool has_capacity<rows<Count>> = has_capacity<Count>;

template <class View>
inline constexpr bool are_rows = false;
template <class Count>
inline constexpr bool are_rows<row_segments<Count>> = true;

// Refuses overlapping rows, for calls that write one output for each item. Reductions allow them, for sliding windows.
template <class View>
status check_disjoint([[maybe_unused]] const View& view) {
  if constexpr (are_rows<View>) {
    if (view.count.capacity > 1 && view.stride < view.length)
      return refuse("the rows overlap: their stride is below their length");
  }
  return {};
}

}  // namespace lockstep::detail
