// The partitioning kernel of a sample sort level. For each tile, a block:
//   1. loads it into registers, from the input or by gathering the previous level's runs;
//   2. finds each item's bucket, and ranks the items by bucket;
//   3. reorders them in shared memory, and checks that the ranking was stable;
//   4. stores the tile contiguously, with a row of bucket offsets.
// Items are not scattered to their buckets. So every store is whole sectors, and blocks need no look-back or global
// offsets.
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
  using radix_key = typename Job::radix_key;
  using buffer = typename Job::buffer;
  using item = typename buffer::item;
  using rows = block::warp_rows<Rows, Rows>;
  using counters_type = block::digit_counters<rows>;

  struct storage {
    run_map::storage runs;
    block::scan_storage scan;
    work_queue<work_item>::storage queue;
    block::scan_storage descents;
    level_segment<radix_key> own;
  };

 public:
  __device__ __forceinline__ level_block(const Job& job, Input& input, std::uint32_t tiles)
      : job_(job),
        input_(input),
        shared_(simt::shared<storage>()),
        queue_(job.tables.tiles, tiles, &job.state->at[job.level].tile_tickets, shared_.queue) {}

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
  // Returns false, with nothing written, if the atomic ranking was not stable.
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

    // `places` holds each item's counter address, and later its rank. Padding goes to the end of the last bucket. The
    // stability check could not tell it from real items there, so a warp with padding ranks by match.any.
    std::uint32_t places[Rows]{};
    const int fan_out_bits = block::uniform<int>(shared_.own.fan_out_bits), fan_out = 1 << fan_out_bits;
    const counters_type counters(tags(), fan_out * counters_type::counter_bytes, fan_out, mine);
    const std::uint32_t first_counter = counters.first_counter();
    if (mine.warp_has(0)) find_buckets(kind, fan_out_bits, items, first_counter, places);
    if (!mine.warp_is_full()) {
      const std::uint32_t last_counter = first_counter + (fan_out - 1) * counters_type::counter_bytes;
      mine.for_each([&](int row) { places[row] = mine.has(row) ? places[row] : last_counter; });
    }
    counters.count(places);
    store_.wait_until_read();
    const block::digit_pair own_buckets = counters.scan(shared_.scan);
    counters.place(places, mine.warp_is_full() ? method : block::rank_method::match);

    const buffer target = job_.target.from(block::uniform(tile.begin));
    const buffer staged = buffer::in_shared(staging(), job_.shape.tile).aligned_with(target);
    mine.for_each([&](int row) { staged.store(places[row], items[row]); });
    const bool checks_order = job_.needs_stability && method == block::rank_method::atomic;
    if (checks_order) {
      __syncthreads();  // the tags reuse the counters' memory
      const int first = block::opaque(mine.position(0));
      mine.for_each([&](int row) { tags()[places[row]] = static_cast<std::uint16_t>(first + 32 * row); });
    }
    fence_shared_for_copies();
    __syncthreads();
    if (checks_order && !is_stable(mine, own_buckets)) return false;

    if (mine.warp_number + 1 == block::warps()) store_.start(target, staged, mine.size);
    if (64 * mine.warp_number < fan_out) publish(own_buckets, fan_out, mine.size);
    return true;
  }

  // Padding repeats a real item, since a user's decomposer must see only real keys.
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

  // Loads a segment's record and its search tree. The tree is loaded even if it is unused, which avoids waiting for the
  // record first.
  __device__ __forceinline__ void load_segment(std::uint32_t number) {
    const radix_key* nodes = job_.tables.splitters + (std::size_t{number} << job_.shape.max_fan_out_bits);
    constexpr int words = sizeof(level_segment<radix_key>) / 4;
    const auto* record = reinterpret_cast<const std::uint32_t*>(job_.tables.segments + number);
    const std::uint32_t word = block::thread() < words ? record[block::thread()] : 0;
    constexpr int per_vector = 16 / sizeof(radix_key);
#pragma unroll 1
    for (int i = block::thread(); i < job_.shape.max_fan_out() / per_vector; i += block::threads())
      reinterpret_cast<uint4*>(tree())[i] = reinterpret_cast<const uint4*>(nodes)[i];
    if (block::thread() < words) reinterpret_cast<std::uint32_t*>(&shared_.own)[block::thread()] = word;
    loaded_segment_ = number;
    __syncthreads();
  }

  __device__ __forceinline__ void find_buckets(segment_kind kind, int fan_out_bits, const item (&items)[Rows],
                                               std::uint32_t first_counter, std::uint32_t (&counters)[Rows]) const {
    if (kind == segment_kind::split_evenly) {
      const even_split<radix_key> even = shared_.own.even;
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        counters[row] = first_counter + even.bucket_of(job_.key_of(items[row].key)) * counters_type::counter_bytes;
      return;
    }
    constexpr int batch = Rows % 8 == 0 && sizeof(radix_key) == 4 ? 8 : Rows % 4 == 0 ? 4 : 1;
#pragma unroll
    for (int first = 0; first < Rows; first += batch) {
      radix_key keys[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) keys[i] = job_.key_of(items[first + i].key);
      search_tree::find_buckets(tree(), fan_out_bits, keys, first_counter, counters + first);
    }
  }

  // An item's tag is its position before ranking. In a stable order, tags descend only where a bucket starts. So the
  // block counts all descents, subtracts those at bucket starts, and expects 0. It contains a barrier.
  [[nodiscard]] __device__ bool is_stable(const rows& mine, block::digit_pair own_buckets) const {
    constexpr std::uint32_t flags = 0x80008000;
    std::uint32_t rises = 0, compared = 0;  // `rises` has a count in each half
#pragma unroll 1
    for (int first = 8 * block::thread(); first < mine.padded_size(); first += 8 * block::threads(), compared += 8) {
      const uint4 loaded = *reinterpret_cast<const uint4*>(tags() + first);
      const std::uint32_t pairs[] = {std::uint32_t{tags()[larger(first - 1, 0)]} << 16, loaded.x, loaded.y, loaded.z,
                                     loaded.w};
      // Two 16-bit comparisons in one subtraction. Each half borrows from its flag bit if the previous tag is greater.
#pragma unroll
      for (int k = 1; k <= 4; ++k) rises += ((pairs[k] + flags - (pairs[k - 1] >> 16 | pairs[k] << 16)) & flags) >> 15;
    }
    const auto descent_at = [&](std::uint32_t start, std::uint32_t end) {
      return start > 0 && start < end && tags()[start - 1] > tags()[start] ? 1 : 0;
    };
    const std::uint32_t descents =
        warp::sum(compared - (rises >> 16) - (rises & 0xffff) - descent_at(own_buckets.first, own_buckets.second) -
                  descent_at(own_buckets.second, own_buckets.end));
    if (mine.lane == 0) shared_.descents.warp_totals[mine.warp_number] = descents;
    __syncthreads();
    return block::exclusive_sum(shared_.descents).total(block::warps()) == 0;
  }

  // Writes the tile's row of offsets, and adds it to the segment's bucket starts. A thread's two additions share one
  // 64-bit atomic.
  __device__ void publish(block::digit_pair own_buckets, int fan_out, std::uint32_t size) const {
    const std::uint32_t first = smaller(own_buckets.first, size), second = smaller(own_buckets.second, size);
    auto* row =
        reinterpret_cast<std::uint32_t*>(job_.tables.offsets + std::size_t{queue_.number()} * radix_shape::row_length);
    // The end offset is repeated to fill a sector, since a partly written sector costs a read from DRAM.
    if (block::thread() < 8) row[fan_out / 2 + block::thread()] = size;
    if (2 * block::thread() >= fan_out) return;
    row[block::thread()] = second << 16 | first;
    auto* sums = reinterpret_cast<unsigned long long*>(job_.tables.starts +
                                                       std::size_t{loaded_segment_} * radix_shape::row_length);
    atomicAdd(sums + block::thread(), static_cast<unsigned long long>(second) << 32 | first);
  }

  [[nodiscard]] __device__ radix_key* tree() const {
    return reinterpret_cast<radix_key*>(shared_arrays<storage, shared_layout::fixed_for_level>());
  }
  [[nodiscard]] __device__ std::uint16_t* tags() const {
    return reinterpret_cast<std::uint16_t*>(tree() + job_.shape.max_fan_out());
  }
  [[nodiscard]] __device__ unsigned char* staging() const {
    return reinterpret_cast<unsigned char*>(tags()) +
           shared_layout::tag_bytes(job_.shape.tile, block::warps(), job_.shape.max_fan_out());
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
