// The job of a selection or a partition (stream compaction): an exclusive sum of the selection flags gives each item
// its output index. scan/tile.cuh describes jobs.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/operators.cuh>
#include <lockstep/select/selectors.cuh>

namespace lockstep::detail {

// Where a warp's selected items go, given each thread's exclusive count of selected items.
template <int Items>
struct compaction_offsets {
  const scan_warp_tile<Items>& warp_tile;
  item_flags bits;
  std::int64_t first;  // the output index of the warp's first selected item
  int own, count;      // this thread's offset from that, and the number that the warp selects

  __device__ compaction_offsets(const scan_warp_tile<Items>& where, item_flags selected, std::int64_t before)
      : warp_tile(where),
        bits(selected),
        first(__shfl_sync(all_lanes, before, 0)),
        own(static_cast<int>(before - first)),
        count(__shfl_sync(all_lanes, own + count_selected(selected), where.active_lanes() - 1)) {}

  // For outputs that describe the run before each head, which the input's first head lacks. gather(cursor, heads) puts
  // one for each of those `heads`.
  template <class Item, class Output, class Gather>
  __device__ void write_for_ended_runs(Output& output, Gather gather) const {
    const int unwritten = warp_tile.first == 0 ? 1 : 0;
    const flag_tests heads(bits & ~item_flags{warp::lane() == 0 && unwritten});
    warp_tile.template store_some<Item>(output, first - 1 + unwritten, count - unwritten, larger(own - unwritten, 0),
                                        [&](auto& cursor) { gather(cursor, heads); });
  }

  template <class Item, class Output>
  __device__ void write_selected(const thread_items<Item, Items>& run, Output& output, int left_out = 0) const {
    if (count == 0) return;
    warp_tile.template store_some<Item>(output, first, count - left_out, own, [&](auto& cursor) {
      const flag_tests selected(bits);
#pragma unroll
      for (int i = 0; i < Items; ++i) cursor.put_if(selected[i], [&] { return run[i]; });
    });
  }

  // A partition writes its rejected items from the end of the output backwards.
  template <class Item, class Output>
  __device__ void write_rejected(const thread_items<Item, Items>& run, Output& output) const {
    const int rejected = warp_tile.size - count;
    const std::int64_t end = warp_tile.all_items - (warp_tile.first - first);
    const int up_to_own = smaller(warp_tile.own_first() + Items, warp_tile.size) - own - count_selected(bits);
    warp_tile.template store_some<Item>(output, end - rejected, rejected, rejected - up_to_own, [&](auto& cursor) {
      const flag_tests selected(bits);
#pragma unroll
      for (int i = Items - 1; i >= 0; --i)
        cursor.put_if(i < warp_tile.items_left() && !selected[i], [&] { return run[i]; });
    });
  }
};

template <int Items, bool Partitions, class Input, class Output, class CountOutput, class Selector>
struct select_job {
  using carry = int;
  using prefix = std::int64_t;
  static constexpr bool has_flags = flag_bytes_of<Selector> > 0;
  static constexpr int items = Items, flags_at = warp_tile_bytes<Items, value_t<Input>>,
                       buffer_bytes = flags_at + (has_flags ? 32 * Items * flag_bytes_of<Selector> + staging_slack : 0);

  Input input;
  Output output;
  CountOutput count_output;
  Selector selector;
  bool may_be_in_place;
  plus combine{};

  __device__ void prefetch(std::int64_t first, int size) const {
    prefetch_items(input, first, size, 32);
    if constexpr (has_flags) prefetch_items(selector.flags, first, size, 32);
  }
  [[nodiscard]] __device__ bool overwrites_input() const { return !Partitions && may_be_in_place; }
  __device__ void finish_empty() { write_result(count_output, prefix{0}); }

  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies) const {
    warp_tile.fetch(input, copies);
    if constexpr (reads_previous_item<Selector>) warp_tile.fetch_previous(input);
    if constexpr (has_flags) warp_tile.fetch(selector.flags, copies, flags_at);
  }

  __device__ thread_aggregate<carry> reduce_items(const scan_warp_tile<Items>& warp_tile) {
    const item_flags selected = selector(warp_tile, input, warp_tile.read(input));
    return {words_of<carry>::from(count_selected(selected)), selected};
  }

  __device__ void store(const scan_warp_tile<Items>& warp_tile, item_flags selected, const maybe<prefix>& before) {
    const compaction_offsets<Items> offsets(warp_tile, selected, before.exists ? before.value() : 0);
    int left_out = 0;
    if constexpr (reads_previous_item<Selector>) {
      // In place, the next warp tile may read this one's last item at any time. If no item so far was rejected, this
      // warp would write that same location, so it leaves the write to the next warp tile.
      const std::int64_t end = warp_tile.first + warp_tile.size;
      if (offsets.first + offsets.count == end && end < warp_tile.all_items) left_out = 1;
      if (offsets.first == warp_tile.first && warp_tile.first > 0 && warp::lane() == 0) {
        write_item(output, warp_tile.first - 1, read_item(input, warp_tile.first - 1));
      }
    }
    if (Partitions || offsets.count > 0) {
      const auto run = warp_tile.read(input);
      offsets.write_selected(run, output, left_out);
      if constexpr (Partitions) offsets.write_rejected(run, output);
    }
    if (warp_tile.owns_last_item()) write_result(count_output, offsets.first + offsets.count);
  }
};

}  // namespace lockstep::detail
