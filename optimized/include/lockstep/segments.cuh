// Segments and rows. Pass either in place of `n`, and the call works on each segment separately.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/numbers.cuh>
#include <lockstep/deferred.cuh>

namespace lockstep {

// Segment s is the items [begins[s], ends[s]). The offsets are on the device, behind pointers or iterators to any
// integer type, and the kernels clamp them to [0, capacity]. An end before its begin makes a segment empty.
// `count` is an integer or a lockstep::deferred. `capacity` is how many items the ranges hold.
template <class Begins, class Ends, class Count>
struct segments {
  Begins begins;
  Ends ends;
  Count count;
  std::int64_t capacity;

  template <detail::integer Capacity>
  segments(Begins begin_offsets, Ends end_offsets, Count segment_count, Capacity item_capacity)
      : begins(begin_offsets), ends(end_offsets), count(segment_count), capacity(detail::saturate(item_capacity)) {}

  // From `count` + 1 offsets: each segment ends where the next one begins.
  template <detail::integer Capacity>
  segments(Begins offsets, Count segment_count, Capacity item_capacity)
      : segments(offsets, after_first(offsets), segment_count, item_capacity) {}

 private:
  // A scratch query, or a call without segments, may pass a null pointer.
  static Begins after_first(Begins offsets) {
    if constexpr (std::is_pointer_v<Begins>) {
      if (offsets == nullptr) return offsets;
    }
    return offsets + 1;
  }
};

template <class Offsets, class Count, class Capacity>
segments(Offsets, Count, Capacity) -> segments<Offsets, Offsets, Count>;

// Row r is the `length` items from r * stride on. `count` is an integer or a lockstep::deferred.
template <class Count>
struct rows {
  Count count;
  std::int64_t length, stride;

  template <detail::integer Length, detail::integer Stride>
  rows(Count row_count, Length row_length, Stride row_stride)
      : count(row_count), length(detail::saturate(row_length)), stride(detail::saturate(row_stride)) {}

  template <detail::integer Length>
  rows(Count row_count, Length row_length) : rows(row_count, row_length, row_length) {}
};

}  // namespace lockstep
