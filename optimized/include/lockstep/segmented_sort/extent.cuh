// An extent is the `n` of a sort or a top-k: either an item_count or a view of segments. These functions accept both.
#pragma once

#include <cstdint>

#include <lockstep/call/segments.cuh>

namespace lockstep::detail {

template <class Extent>
concept segment_view = requires(Extent extent) { extent.longest(); };

template <class N>
auto make_extent(const N& n) {
  if constexpr (segmented<N>) {
    return make_segments(n);
  } else {
    return make_count(n);
  }
}

// The count of the items, or of the segments.
template <class Extent>
const auto& number_in(const Extent& extent) {
  if constexpr (segment_view<Extent>) {
    return extent.count;
  } else {
    return extent;
  }
}

// The most items that one segment can have.
template <class Extent>
std::int64_t longest_in(const Extent& extent) {
  if constexpr (are_rows<Extent>) {
    return smaller(extent.length, extent.capacity);
  } else {
    return extent.capacity;
  }
}

// An array as its only segment, for kernels that take a view.
template <class Count>
struct whole_array {
  Count items;
  std::int64_t capacity = items.capacity;
  immediate_count count{1};

  __device__ segment operator[](std::int64_t /*index*/) { return {0, items.read()}; }
};

template <class View>
bool is_deferred(const View& view) {
  if constexpr (segment_view<View>) {
    return view.count.is_deferred();
  } else {
    return view.items.is_deferred();
  }
}

template <class Extent>
auto view_of(const Extent& extent) {
  if constexpr (segment_view<Extent>) {
    return extent;
  } else {
    return whole_array<Extent>{extent};
  }
}

}  // namespace lockstep::detail
