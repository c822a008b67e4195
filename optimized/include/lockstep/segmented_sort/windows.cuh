// Sorts segments that span more items than the sample sort's 32-bit indices reach.
//   1. Warps sort the short segments as usual, since they use 64-bit indices.
//   2. The items are cut into windows that 32 bits can index. The part of a long segment within one window is a piece,
//      and the sample sort sorts the pieces of one window after another.
// A segment that crosses the end of a window is left as sorted pieces, which merge.cuh merges.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/segmented_sort/launch.cuh>

namespace lockstep::detail {

// An input iterator that starts at item `first`. It does not use the iterator's `+`, which may be device-only.
template <class Reader>
struct offset_reader {
  Reader reader;
  std::int64_t first = 0;

  __device__ auto operator[](std::int64_t index) { return reader[first + index]; }
};

template <class Column>
auto with_offset(const Column& column) {
  return column;
}

template <class Iterator, class T>
auto with_offset(const stored_reader<Iterator, T>& reader) {
  return offset_reader<stored_reader<Iterator, T>>{reader};
}

// The input in the form that starting_at() takes.
template <class Keys, class Values>
auto with_offsets(const radix_input<Keys, Values>& input) {
  return radix_input<decltype(with_offset(input.keys)), decltype(with_offset(input.values))>{
      with_offset(input.keys), with_offset(input.values), input.keys_are_result, input.values_are_result};
}

// argsort's indices stay as they are, so they count from the start of each piece.
template <class Column>
Column starting_at(Column column, [[maybe_unused]] std::int64_t first) {
  if constexpr (std::is_pointer_v<Column>) {
    if (column != nullptr) column += first;
  } else if constexpr (requires { column.first; }) {
    column.first += first;
  }
  return column;
}

template <class Key, class Value>
item_columns<Key, Value> starting_at(item_columns<Key, Value> items, std::int64_t first) {
  return {detail::starting_at(items.keys, first), detail::starting_at(items.values, first)};
}

template <class Keys, class Values>
radix_input<Keys, Values> starting_at(radix_input<Keys, Values> input, std::int64_t first) {
  return {detail::starting_at(input.keys, first), detail::starting_at(input.values, first), input.keys_are_result,
          input.values_are_result};
}

// How segments are cut into pieces.
struct window_layout {
  std::int64_t window_items, windows;
  std::int64_t longest_short;  // segments up to this long are never cut
  // In scratch. Entry w is 1 plus the number of the segment that crosses into window w, or 0 if none does.
  unsigned long long* crossings;

  // The piece of `own` that holds item `index`.
  [[nodiscard]] __device__ segment piece_at(const segment& own, std::int64_t index) const {
    if (own.size() <= longest_short) return own;
    const std::int64_t first = index - index % window_items;
    return {larger(own.begin, first), smaller(own.end, first + window_items)};
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Passes one window's pieces to the sample sort. If segments overlap, several may cross the same end of a window. Only
// one of them is listed, since the tables have space for no more.
template <class Work, class View>
__global__ void list_pieces_kernel(Work work, View view, window_layout layout, std::int64_t window) {
  const std::int64_t count = view.count.read(), begin = window * layout.window_items, end = begin + layout.window_items;
  for (std::int64_t first = blockIdx.x * blockDim.x + 32 * warp::index(); first < count;
       first += gridDim.x * blockDim.x) {
    const std::int64_t number = first + warp::lane();
    const auto entry = static_cast<unsigned long long>(number + 1);
    const segment own = number < count ? view[number] : segment{};
    bool is_listed = own.size() > layout.longest_short && own.begin < end && own.end > begin;
    if (is_listed && own.begin < begin) is_listed = layout.crossings[window] == entry;
    if (is_listed && own.end > end) is_listed = atomicCAS(&layout.crossings[window + 1], 0ULL, entry) == 0;
    work.enqueue_long(number, {larger(own.begin, begin) - begin, smaller(own.end, end) - begin}, is_listed);
  }
}

// Like sort_narrow_segments(), where needs_windows() holds. Of its scratch, only `layout.crossings` is needed
// afterwards, and `reusable` is set to start after that.
template <sort_policy Policy, bool HasDoubleBuffers, class Digits, class Value, class Input, class View>
status sort_pieces(const presorted_job<Digits, Value>& base, const Input& input,
                   item_columns<typename Digits::stored, Value> alternate, const View& view, std::uint32_t wanted,
                   dispatch_pass& pass, window_layout& layout, scratch_layout& reusable) {
  using setup = radix_setup<Policy, Digits, Value, HasDoubleBuffers>;
  using work = segment_sort_work<typename setup::job, Input>;
  constexpr int longest_short = warp_segment_sort<work>::slots;
  layout = {pass.window_items, divide_up(view.capacity, pass.window_items), longest_short, nullptr};
  const segment_limits limits{static_cast<std::uint32_t>(layout.window_items),
                              static_cast<std::uint32_t>(smaller(longest_in(view), layout.window_items)),
                              view.count.capacity, longest_short};

  const auto entries = static_cast<std::size_t>(layout.windows);
  pass.scratch.take(layout.crossings, entries);
  reusable = pass.scratch;
  typename setup::job job{base};
  radix_plan plan{};
  job.has_segments = true;
  LOCKSTEP_DETAIL_TRY(place_levels<setup>(job, plan, limits, alternate, pass));
  if (!pass.launches) return {};

  LOCKSTEP_DETAIL_TRY(cudaMemsetAsync(layout.crossings, 0, entries * sizeof(*layout.crossings), pass.stream));
  // A huge count of listed items makes the tables look full, so that this launch lists no long segment.
  LOCKSTEP_DETAIL_TRY(cudaMemsetAsync(&job.state->items, 1, sizeof(job.state->items), pass.stream));
  LOCKSTEP_DETAIL_TRY(launch_short_segments(work{job, input, 0, wanted}, view, false, pass.device, pass.stream));

  for (std::int64_t window = 0; window < layout.windows; ++window) {
    const std::int64_t first = window * layout.window_items;
    const Input own_input = detail::starting_at(input, first);
    typename setup::job own = job;
    own.result = detail::starting_at(job.result, first);
    if constexpr (HasDoubleBuffers) own.source = detail::starting_at(job.source, first);
    LOCKSTEP_DETAIL_TRY(launch_clear(job.state, pass.stream));
    LOCKSTEP_DETAIL_TRY(simt::launch(list_pieces_kernel<work, View>, grid_stride_config(limits.count, pass),
                                     work{own, own_input, limits.items, wanted}, view, layout, window));
    LOCKSTEP_DETAIL_TRY(launch_levels<setup::rows, setup::resident_threads>(
        own, plan, own_input, make_count(limits.items), own_input, pass.stream));
  }
  return {};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
