// One level of the sample sort. A block loads a tile into registers, orders it by bucket in shared memory, and writes
// it back in one piece, with a row of offsets. Every write is whole sectors, and no block needs to hear from another.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/block/load_store.cuh>
#include <lockstep/block/rank.cuh>
#include <lockstep/grid/work_queue.cuh>
#include <lockstep/radix/gather_runs.cuh>
#include <lockstep/radix/presorted.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

template <int Rows, class Job, class Input>
class level_block {
  using whole = typename Job::whole;
  using buffer = typename Job::buffer;
  using item = typename buffer::item;
  using rows = block::warp_rows<Rows, Rows>;
  using counters_type = block::digit_counters<rows>;

  struct storage {
    run_map::storage runs;
    block::scan_storage scan;
    work_queue<work_item>::storage queue;
    block::scan_storage descents;
    level_segment<whole> own;
  };

 public:
  __device__ __forceinline__ level_block(const Job& job, Input& input, std::uint32_t tiles)
      : job_(job),
        input_(input),
        shared_(simt::shared<storage>()),
        queue_(job.tables.tiles, tiles, &job.state->at[job.level].tiles_drawn, shared_.queue) {}

  __device__ __forceinline__ void run() {
    while (queue_.advance()) {
      const auto size = static_cast<int>(block::uniform(queue_.record().size));
      if (size == 0) {
        queue_.fetch_next();
        continue;
      }
      for (int tries = 0; !sort_tile(queue_.record(), rows(size), tries > 0);) ++tries;
    }
    store_.wait_until_read();
  }

 private:
  // Returns false, with nothing written, if the atomics served some lanes out of order.
  __device__ __forceinline__ bool sort_tile(const work_item& tile, const rows& mine, bool is_second_try) {
    const auto method = is_second_try ? block::rank_method::match : job_.shape.ranking;
    item items[Rows]{};
    load(tile, mine, items);
    if (!is_second_try) queue_.fetch_next();
    if (const std::uint32_t number = block::uniform(tile.segment); number != loaded_segment_) load_segment(number);
    const segment_kind kind = block::uniform(shared_.own.kind);
    if (kind == segment_kind::one_key) {
      job_.result.from(tile.begin).store_rows(mine.position(0), mine.size, items, job_.keys_are_wanted);
      return true;
    }

    // Each item's bucket, and later its place. Padding goes to the end of the last bucket. No check could tell it from
    // the items there, so its warp ranks by matching.
    std::uint32_t places[Rows]{};
    const int way_bits = block::uniform<int>(shared_.own.way_bits), ways = 1 << way_bits;
    const counters_type counters(tags(), ways * counters_type::counter_bytes, ways, mine);
    const std::uint32_t first_counter = counters.first_counter();
    if (mine.warp_has(0)) find_buckets(kind, way_bits, items, first_counter, places);
    if (!mine.warp_is_full()) {
      const std::uint32_t last_counter = first_counter + (ways - 1) * counters_type::counter_bytes;
      mine.for_each([&](int row) { places[row] = mine.has(row) ? places[row] : last_counter; });
    }
    counters.count(places);
    store_.wait_until_read();
    const block::digit_pair own_buckets = counters.scan(shared_.scan);
    counters.place(places, mine.warp_is_full() ? method : block::rank_method::match);

    const buffer target = job_.target.from(block::uniform(tile.begin));
    const buffer staged = buffer::in_shared(staging(), job_.shape.tile).aligned_with(target);
    mine.for_each([&](int row) { staged.store(places[row], items[row]); });
    const bool checks_order = job_.ties_show && method == block::rank_method::atomic;
    if (checks_order) {
      __syncthreads();  // the tags take the counters' place
      const int first = block::opaque(mine.position(0));
      mine.for_each([&](int row) { tags()[places[row]] = static_cast<std::uint16_t>(first + 32 * row); });
    }
    fence_shared_for_copies();
    __syncthreads();
    if (checks_order && !is_stable(mine, own_buckets)) return false;

    if (mine.warp_number + 1 == block::warps()) store_.start(target, staged, mine.size);
    if (64 * mine.warp_number < ways) publish(own_buckets, ways, mine.size);
    return true;
  }

  // Padding repeats some real item, since a decomposer must see no other.
  __device__ __forceinline__ void load(const work_item& tile, const rows& mine, item (&items)[Rows]) {
    if (!block::uniform(tile.lies_in_input())) {
      store_.wait_until_read();
      const run_map map(shared_.runs, reinterpret_cast<std::uint32_t*>(staging()));
      map.build<2>(tile.runs, tile.runs.skipped, mine, job_.above.offsets, job_.shape, shared_.scan);
      map.for_each_source(mine, [&](int row, std::uint32_t source) { items[row] = job_.source.load(source); });
    } else if (mine.warp_is_full()) {
      const std::int64_t first = tile.begin + mine.position(0);
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        items[row] = input_.template load<item>(first + 32 * row, tile.runs.first_item);
    } else {
      mine.for_each([&](int row) {
        items[row] =
            input_.template load<item>(tile.begin + smaller(mine.position(row), mine.size - 1), tile.runs.first_item);
      });
    }
  }

  // The tree is copied whether or not the segment uses it, which saves waiting for the record first.
  __device__ __forceinline__ void load_segment(std::uint32_t number) {
    const whole* nodes = job_.tables.splitters + (std::size_t{number} << job_.shape.most_way_bits);
    constexpr int words = sizeof(level_segment<whole>) / 4;
    const auto* record = reinterpret_cast<const std::uint32_t*>(job_.tables.segments + number);
    const std::uint32_t word = block::thread() < words ? record[block::thread()] : 0;
    constexpr int per_vector = 16 / sizeof(whole);
#pragma unroll 1
    for (int i = block::thread(); i < job_.shape.most_ways() / per_vector; i += block::threads())
      reinterpret_cast<uint4*>(tree())[i] = reinterpret_cast<const uint4*>(nodes)[i];
    if (block::thread() < words) reinterpret_cast<std::uint32_t*>(&shared_.own)[block::thread()] = word;
    loaded_segment_ = number;
    __syncthreads();
  }

  __device__ __forceinline__ void find_buckets(segment_kind kind, int way_bits, const item (&items)[Rows],
                                               std::uint32_t first_counter, std::uint32_t (&counters)[Rows]) const {
    if (kind == segment_kind::split_evenly) {
      const even_split<whole> even = shared_.own.even;
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        counters[row] = first_counter + even.bucket_of(job_.key_of(items[row].key)) * counters_type::counter_bytes;
      return;
    }
    constexpr int batch = Rows % 8 == 0 && sizeof(whole) == 4 ? 8 : Rows % 4 == 0 ? 4 : 1;
#pragma unroll
    for (int first = 0; first < Rows; first += batch) {
      whole keys[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) keys[i] = job_.key_of(items[first + i].key);
      search_tree::find_buckets(tree(), way_bits, keys, first_counter, counters + first);
    }
  }

  // An item's tag is where it came from. In a stable order the tags fall only where a bucket starts. So the block
  // counts all places where they fall, less those at the buckets' starts. It holds a barrier.
  [[nodiscard]] __device__ bool is_stable(const rows& mine, block::digit_pair own_buckets) const {
    constexpr std::uint32_t flags = 0x80008000;
    std::uint32_t rises = 0, compared = 0;  // `rises` has a count in each half
#pragma unroll 1
    for (int first = 8 * block::thread(); first < mine.padded_size(); first += 8 * block::threads(), compared += 8) {
      const uint4 loaded = *reinterpret_cast<const uint4*>(tags() + first);
      const std::uint32_t pairs[] = {std::uint32_t{tags()[larger(first - 1, 0)]} << 16, loaded.x, loaded.y, loaded.z,
                                     loaded.w};
      // Two subtractions in one word. Each borrows its flag if the tag before is the greater.
#pragma unroll
      for (int k = 1; k <= 4; ++k) rises += ((pairs[k] + flags - (pairs[k - 1] >> 16 | pairs[k] << 16)) & flags) >> 15;
    }
    const auto falls_at = [&](std::uint32_t start, std::uint32_t end) {
      return start > 0 && start < end && tags()[start - 1] > tags()[start] ? 1 : 0;
    };
    const std::uint32_t falls =
        warp::sum(compared - (rises >> 16) - (rises & 0xffff) - falls_at(own_buckets.first, own_buckets.second) -
                  falls_at(own_buckets.second, own_buckets.end));
    if (mine.lane == 0) shared_.descents.warp_totals[mine.warp_number] = falls;
    __syncthreads();
    return block::exclusive_sum(shared_.descents).total(block::warps()) == 0;
  }

  // Writes the tile's row of offsets, and adds it to the segment's. The two sums of a thread share a 64-bit atomic.
  __device__ void publish(block::digit_pair own_buckets, int ways, std::uint32_t size) const {
    const std::uint32_t first = smaller(own_buckets.first, size), second = smaller(own_buckets.second, size);
    auto* row =
        reinterpret_cast<std::uint32_t*>(job_.tables.offsets + std::size_t{queue_.number()} * radix_shape::row_length);
    // The end of the last bucket fills a sector, since a partly written one costs a trip to memory.
    if (block::thread() < 8) row[ways / 2 + block::thread()] = size;
    if (2 * block::thread() >= ways) return;
    row[block::thread()] = second << 16 | first;
    auto* sums = reinterpret_cast<unsigned long long*>(job_.tables.starts +
                                                       std::size_t{loaded_segment_} * radix_shape::row_length);
    atomicAdd(sums + block::thread(), static_cast<unsigned long long>(second) << 32 | first);
  }

  [[nodiscard]] __device__ whole* tree() const {
    return reinterpret_cast<whole*>(shared_arrays<storage, shared_layout::fixed_for_level>());
  }
  [[nodiscard]] __device__ std::uint16_t* tags() const {
    return reinterpret_cast<std::uint16_t*>(tree() + job_.shape.most_ways());
  }
  [[nodiscard]] __device__ unsigned char* staging() const {
    return reinterpret_cast<unsigned char*>(tags()) +
           shared_layout::tag_bytes(job_.shape.tile, block::warps(), job_.shape.most_ways());
  }

  const Job& job_;
  Input& input_;
  storage& shared_;
  std::uint32_t loaded_segment_ = ~0U;
  block::tile_store store_;
  work_queue<work_item> queue_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// The block's size is chosen at the launch. `ResidentThreads` only limits each thread's registers.
template <int Rows, int ResidentThreads, class Job, class Input>
__global__ void __launch_bounds__(ResidentThreads, 1) sort_tiles_kernel(Job job, Input input) {
  follow_previous_kernel();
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
