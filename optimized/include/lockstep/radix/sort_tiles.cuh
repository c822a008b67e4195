// The partitioning kernel of a sample sort level. For each tile, a block:
//   1. loads it into registers, from the input or by gathering the previous level's runs;
//   2. finds each item's bucket, and ranks the items by bucket;
//   3. reorders them in shared memory;
//   4. checks that the ranking was stable, and stores the tile contiguously, with its bucket offsets.
// Items are not scattered to their buckets. So they are stored as whole sectors, and blocks need no look-back or global
// offsets.
//
// The loop is software-pipelined: step 1 of the next tile comes between steps 3 and 4. Its loads then overlap the
// check, and do not queue behind the store on their way to L2.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/block/load_store.cuh>
#include <lockstep/block/rank.cuh>
#include <lockstep/block/stability.cuh>
#include <lockstep/grid/work_queue.cuh>
#include <lockstep/radix/gather_runs.cuh>
#include <lockstep/radix/presorted.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

template <int Rows, class Job, class Input>
class level_block {
  using radix_key = typename Job::radix_key;
  using buffer = typename Job::buffer;
  using item = typename buffer::item;
  using rows = block::warp_rows<Rows, Rows>;
  using bounds_reader = tabled_bounds<2, offset_order::by_bucket>;
  using counters_type = block::digit_counters<rows, /*HandlesSkew=*/true>;

  struct storage {
    block::scan_storage scan;
    work_queue<work_item>::storage queue;
    block::scan_storage descents;
    level_segment<radix_key> own;
    std::uint32_t last_with_negative_zero;  // a tile's number, plus 1
  };

  // What steps 3 and 4 need of a tile, apart from its items and their ranks.
  struct ranked_tile {
    int size = 0;  // 0 if there is nothing to store
    int fan_out = 0;
    std::uint32_t number = 0, segment = 0, begin = 0;
    block::digit_pair own_buckets{};
    bool has_negative_zero = false;
  };

 public:
  __device__ __forceinline__ level_block(const Job& job, Input& input, std::uint32_t tiles)
      : job_(job),
        input_(input),
        shared_(simt::shared<storage>()),
        queue_(job.tables.tiles, tiles, &job.state->at[job.level].tile_tickets, shared_.queue) {}

  __device__ __forceinline__ void run() {
    item items[Rows]{};
    std::uint32_t ranks[Rows]{};
    if (Job::are_plain_floats && block::thread() == 0) shared_.last_with_negative_zero = 0;
    for (ranked_tile ranked;;) {
      store_.wait_until_read();
      const bool has_next = queue_.advance();
      const work_item& next = queue_.record();
      const rows coming(has_next ? static_cast<int>(next.size) : 0), leaving(ranked.size);
      start_loading_segment(block::uniform(coming.size > 0 ? next.segment : loaded_segment_));

      const buffer target = job_.target.from(ranked.begin);
      const buffer staged = buffer::in_shared(staging(), job_.shape.tile).aligned_with(target);
      // Step 3. It comes with every wait for memory, since a wait after the next tile's loads would include them.
      const auto stage = [&] {
        queue_.fetch_next([&] {
          leaving.for_each([&](int row) { staged.store(ranks[row], items[row]); });
          fence_shared_for_copies();
          segment_copies_.wait();
        });
      };
      if (block::uniform(coming.size > 0 && !next.lies_in_input())) {
        const bounds_reader bounds_from{next.runs, job_.above.offsets};
        const run_bounds<2> first_runs = bounds_from(0);
        __syncwarp();  // which keeps ptxas from moving those loads down to their use
        stage();
        gather(bounds_from, first_runs, coming, items);
        if (needs_check(ranked)) __syncthreads();  // the tags reuse the map's memory
      } else {
        stage();
        load(next, coming, items);
      }

      make_stable(staged, leaving, ranks, ranked);
      if (leaving.size > 0) {
        if (leaving.warp_number + 1 == block::warps()) store_.start(target, staged, leaving.size);
        if (64 * leaving.warp_number < ranked.fan_out) publish(ranked);
      }
      if (!has_next) break;

      const segment_kind kind = block::uniform(coming.size > 0 ? shared_.own.kind : segment_kind::done);
      ranked = ranked_tile{.size = kind == segment_kind::split ? coming.size : 0,
                           .number = block::uniform(queue_.number()),
                           .segment = loaded_segment_,
                           .begin = block::uniform(next.begin)};
      if (kind == segment_kind::one_key)
        job_.result.from(ranked.begin).store_rows(coming.position(0), coming.size, items, job_.keys_are_wanted);
#pragma unroll
      for (std::uint32_t& each : ranks) each = 0;
      if (ranked.size > 0) rank(ranked, coming, items, ranks);
    }
    store_.wait_until_read();
  }

 private:
  // Starts copying a segment's record and its classifier's table. That is copied even if it is unused, which avoids
  // waiting for the record first.
  __device__ __forceinline__ void start_loading_segment(std::uint32_t number) {
    if (number == loaded_segment_) return;
    loaded_segment_ = number;
    constexpr int words = sizeof(level_segment<radix_key>) / 4;
    if (block::thread() < words) {
      segment_copies_.start(reinterpret_cast<std::uint32_t*>(&shared_.own) + block::thread(),
                            reinterpret_cast<const std::uint32_t*>(job_.tables.segments + number) + block::thread());
    }
    const uint4* from = job_.tables.classifiers + std::size_t{number} * table_vectors();
#pragma unroll 1
    for (int i = block::thread(); i < table_vectors(); i += block::threads())
      segment_copies_.start(table() + i, from + i);
  }

  static_assert(sizeof(run_map::storage) == shared_layout::run_map_bytes);

  // The two ways of step 1. Padding repeats a real item, since a user's decomposer must see only real keys.
  __device__ __forceinline__ void gather(const bounds_reader& bounds_from, const run_bounds<2>& first_runs,
                                         const rows& mine, item (&items)[Rows]) {
    const run_map map(*reinterpret_cast<run_map::storage*>(words() + job_.shape.tile), words());
    const run_list& runs = bounds_from.runs;
    map.build(runs, first_runs, bounds_from, runs.skipped, mine, job_.shape.tile, shared_.scan);
    map.for_each_source(mine, [&](int row, std::uint32_t source) { items[row] = job_.source.load(source); });
  }

  __device__ __forceinline__ void load(const work_item& tile, const rows& mine, item (&items)[Rows]) {
    if (!mine.warp_has(0)) return;
    const std::int64_t first = std::int64_t{tile.begin} + mine.position(0), first_of_segment = tile.runs.first_item;
    if (!mine.warp_is_full()) {
      const item padding = input_.template load<item>(tile.begin, first_of_segment);
#pragma unroll
      for (item& each : items) each = padding;
    }
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      if (mine.has(row)) items[row] = input_.template load<item>(first + 32 * row, first_of_segment);
    }
  }

  // Step 2. `ranks` first holds the address of each item's counter.
  __device__ __forceinline__ void rank(ranked_tile& tile, const rows& mine, const item (&items)[Rows],
                                       std::uint32_t (&ranks)[Rows]) const {
    tile.fan_out = block::uniform(shared_.own.fan_out());
    counters_type counters(words(), tile.fan_out * counters_type::counter_bytes, tile.fan_out, mine);
    const std::uint32_t first_counter = counters.first_counter();
    const auto key_at = [&](int row) { return job_.key_of(items[row].key); };
    if (mine.warp_has(0)) shared_.own.classify.find_buckets(table(), key_at, first_counter, ranks);
    // Padding must end up behind the last bucket's items even if the order is not checked, so a warp with padding ranks
    // by match.any.
    if (!mine.warp_is_full()) {
      const std::uint32_t last_counter = first_counter + (tile.fan_out - 1) * counters_type::counter_bytes;
      mine.for_each([&](int row) { ranks[row] = mine.has(row) ? ranks[row] : last_counter; });
    }
    if constexpr (Job::are_plain_floats) {
      bool has_negative_zero = false;
      mine.for_each([&](int row) { has_negative_zero |= items[row].key.unit[0] == job_.key_of.digits.map.sign; });
      if (__any_sync(all_lanes, has_negative_zero) && mine.lane == 0)
        atomicMax(&shared_.last_with_negative_zero, tile.number + 1);
    }
    counters.count(ranks);
    tile.own_buckets = counters.scan(shared_.scan);
    if constexpr (Job::are_plain_floats)
      tile.has_negative_zero = block::uniform(shared_.last_with_negative_zero) > tile.number;
    counters.place(ranks, mine.warp_is_full() ? job_.shape.ranking : block::rank_method::match);
  }

  [[nodiscard]] __device__ bool needs_check(const ranked_tile& tile) const {
    const bool needs_stability =
        job_.stability == stability_need::all || (job_.stability == stability_need::zeros && tile.has_negative_zero);
    return needs_stability && job_.shape.ranking == block::rank_method::atomic;
  }

  // The first half of step 4. It ends with a barrier.
  __device__ __forceinline__ void make_stable(const buffer& staged, const rows& mine,
                                              const std::uint32_t (&ranks)[Rows], const ranked_tile& tile) const {
    const block::stability_check<rows> check(reinterpret_cast<std::uint16_t*>(words()), mine, tile.own_buckets);
    if (needs_check(tile)) check.write_tags(ranks);
    __syncthreads();
    if (!needs_check(tile) || check.passes(shared_.descents)) return;
    check.repair([&](int i) {
      const item first = staged.load(i), second = staged.load(i + 1);
      staged.store(i, second), staged.store(i + 1, first);
      fence_shared_for_copies();
    });
  }

  // Writes the tile's offsets, and adds them to the segment's bucket starts. A thread's two additions share one 64-bit
  // atomic.
  __device__ void publish(const ranked_tile& tile) const {
    const int bucket = 2 * block::thread();
    if (bucket >= tile.fan_out) return;
    const auto size = static_cast<std::uint32_t>(tile.size);
    const std::uint32_t first = smaller(tile.own_buckets.first, size), second = smaller(tile.own_buckets.second, size);
    const offset_table& offsets = job_.tables.offsets;
    if (job_.level + 1 == job_.shape.levels) {
      auto* row = reinterpret_cast<std::uint32_t*>(&offsets.at<offset_order::by_tile>(0, tile.number));
      // The end offset is repeated to fill a sector, since a partly written sector costs a read from DRAM.
      if (block::thread() < 8) row[tile.fan_out / 2 + block::thread()] = size;
      row[block::thread()] = second << 16 | first;
    } else {
      const auto set = [&](int which, std::uint32_t offset) {
        offsets.at<offset_order::by_bucket>(which, tile.number) = static_cast<std::uint16_t>(offset);
      };
      set(bucket, first), set(bucket + 1, second);
      if (bucket == 0) set(tile.fan_out, size);
    }
    auto* sums =
        reinterpret_cast<unsigned long long*>(job_.tables.starts + std::size_t{tile.segment} * radix_shape::row_length);
    atomicAdd(sums + block::thread(), static_cast<unsigned long long>(second) << 32 | first);
  }

  [[nodiscard]] __device__ int table_vectors() const { return job_.shape.classifier_vectors(sizeof(radix_key)); }
  [[nodiscard]] __device__ uint4* table() const {
    return reinterpret_cast<uint4*>(shared_arrays<storage, shared_layout::fixed_for_level>());
  }
  // In turn the counters, the run map and the tags.
  [[nodiscard]] __device__ std::uint32_t* words() const {
    return reinterpret_cast<std::uint32_t*>(table() + table_vectors());
  }
  [[nodiscard]] __device__ unsigned char* staging() const {
    return reinterpret_cast<unsigned char*>(words() + shared_layout::level_words(job_.shape, block::threads()));
  }

  const Job& job_;
  Input& input_;
  storage& shared_;
  std::uint32_t loaded_segment_ = ~0U;
  word_copies segment_copies_;
  block::tile_store store_;
  work_queue<work_item> queue_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// The block's size is chosen at the launch. `ResidentThreads` only limits each thread's registers.
template <int Rows, int ResidentThreads, class Job, class Input>
__global__ void __launch_bounds__(ResidentThreads, 1) sort_tiles_kernel(Job job, Input input) {
  // The next kernel is not started early. It has few blocks, and they would crowd on the first multiprocessors to
  // finish.
  simt::wait_for_previous_kernel();
  radix_state& state = *job.state;
  if (job.level < state.first_level) return;
  const bool is_first = job.level == state.first_level && !job.has_segments;
  const std::uint32_t tiles = state.at[job.level].tiles;
  const bool is_presorted = is_first ? was_presorted(*job.reports, job.presorted_blocks) : state.is_presorted;
  if (is_first && blockIdx.x == 0 && block::thread() == 0) state.is_presorted = is_presorted;
  if (!is_presorted) level_block<Rows, Job, Input>(job, input, tiles).run();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
