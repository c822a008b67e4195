// The last kernel of the sample sort. For each bucket, a block:
//   1. gathers its runs into shared memory;
//   2. sorts them with block::radix_sort, which writes the result.
// A bucket that is too large for that first gets a further level (further_level.cuh).
// In a segmented sort, segments that fit one block skip the levels and come straight here.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/block/load_store.cuh>
#include <lockstep/block/radix_sort.cuh>
#include <lockstep/grid/work_queue.cuh>
#include <lockstep/radix/further_level.cuh>
#include <lockstep/radix/gather_runs.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

// For a sort without segments, whose buckets all come from the last level.
struct no_input {};

template <class Job, class Input>
class finish_block {
  using radix_key = typename Job::radix_key;
  using columns = typename Job::columns;
  using buffer = typename Job::buffer;
  using item = typename columns::item;
  using rows = block::radix_sort_shape::rows;

  struct storage {
    run_map::storage runs;
    block::radix_sort_storage<radix_key> sort;
    work_queue<work_item>::storage queue;
    further_level<Job>::storage further;
  };

  // The gathered items as the `Items` of block::radix_sort.
  struct staged_items {
    const Job& job;
    buffer staged;
    columns target;
    std::uint32_t begin;  // the index of `target` in its array
    bool with_keys;

    [[nodiscard]] __device__ int first_place() const { return -static_cast<int>(begin % 32); }
    [[nodiscard]] __device__ item load(int position) const { return staged.load(position); }
    [[nodiscard]] __device__ radix_key key_of(const item& given) const { return job.key_of(given.key); }
    __device__ void store(int place, const item& given) const { target.store(place, given, with_keys); }
    template <int Rows>
    __device__ void store_rows(int place, int size, const item (&given)[Rows]) const {
      target.store_rows(place, size, given, with_keys);
    }
  };

 public:
  __device__ __forceinline__ finish_block(const Job& job, Input& input, std::uint32_t buckets)
      : job_(job),
        input_(input),
        shared_(simt::shared<storage>()),
        words_(reinterpret_cast<std::uint32_t*>(shared_arrays<storage, shared_layout::fixed_for_sort>())),
        staged_(buffer::in_shared(
            reinterpret_cast<unsigned char*>(words_ + block::radix_sort_shape::words_for(job.shape.bucket)),
            block::radix_sort_shape::words_for(job.shape.bucket))),
        sort_(shared_.sort, words_, job.shape.ranking,
              larger<int>(job.state->passes, block::radix_sort_shape::min_passes)),
        queue_(job.buckets, buckets, &job.state->bucket_tickets, shared_.queue) {}

  // A bucket that fits takes one step. One that overflows takes a step for each tile of its further level, and then one
  // for each bucket of that level. All share this loop, since the block sort's code is too long to have twice.
  // No listed bucket may be empty, since only a step fetches the queue's next one.
  //
  // It must stay a plain counted loop. With a `break`, ptxas 13.0 adds the yields of a spin loop, which cost 3%.
  __device__ __forceinline__ void run() {
    while (queue_.advance()) {
      const work_item& bucket = queue_.record();
      const std::uint32_t all = block::uniform(bucket.size);
      const bool overflows = all > capacity();
#pragma unroll 1
      for (std::uint32_t tiled = overflows ? 0 : all, finished = 0; finished < all;) {
        const bool is_tile = tiled < all, is_further = overflows && !is_tile;
        const std::uint32_t done = is_tile ? tiled : finished;
        if (done > 0 || is_further) __syncthreads();
        const rows mine(
            static_cast<int>(is_further ? further(bucket).next_bucket(done) : smaller(all - done, capacity())));
        if (is_further) {
          further(bucket).gather(run_map(shared_.runs, words_), mine, staged_);
        } else {
          gather(bucket, done, mine);
        }
        const std::uint32_t begin = block::uniform(bucket.begin);
        const columns tiles = job_.target.storage_of(begin, all), result = job_.result.from(begin);
        const columns target{in_global(is_tile ? tiles.keys : result.keys),
                             in_global(is_tile ? tiles.values : result.values)};
        sort_(staged_items{job_, staged_, target.from(done), begin + done, job_.keys_are_wanted || is_tile}, mine);
        if (is_tile) {
          tiled += mine.size;
        } else {
          finished += mine.size;
        }
      }
    }
  }

 private:
  [[nodiscard]] __device__ std::uint32_t capacity() const { return job_.shape.bucket; }

  // The further level's tiles go to the buffer that the last level did not write.
  [[nodiscard]] __device__ further_level<Job> further(const work_item& bucket) const {
    return {job_, job_.target.storage_of(bucket.begin, bucket.size), bucket.size, shared_.further, shared_.sort.scan};
  }

  __device__ __forceinline__ void gather(const work_item& bucket, std::uint32_t skipped, const rows& mine) {
    const buffer own = staged_.from(mine.position(0));
    block::item_loads loads;
    if (std::is_same_v<Input, no_input> || !block::uniform(bucket.lies_in_input())) {
      const run_map map(shared_.runs, words_);
      const tabled_bounds<1, offset_order::by_tile> bounds_from{bucket.runs, job_.above.offsets};
      map.build(bucket.runs, bounds_from(0), bounds_from, bucket.runs.skipped + skipped, mine, job_.shape.tile,
                shared_.sort.scan);
      map.for_each_source(mine,
                          [&](int row, std::uint32_t source) { loads.start(own, 32 * row, job_.source, source); });
    } else if constexpr (!std::is_same_v<Input, no_input>) {
      const std::uint32_t begin = bucket.begin;
      mine.for_each([&](int row) {
        input_.start_copy(loads, own, 32 * row, begin + (mine.has(row) ? mine.position(row) : 0), begin);
      });
    }
    if (skipped == 0) queue_.fetch_next([] {});
    loads.wait();
  }

  const Job& job_;
  Input& input_;
  storage& shared_;
  std::uint32_t* words_;
  buffer staged_;
  block::radix_sort<radix_key, true> sort_;
  work_queue<work_item> queue_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// The block's size is chosen at the launch.
template <class Job, class Input>
__global__ void __launch_bounds__(32 * block::radix_sort_shape::max_warps,
                                  resident_blocks_bound(32 * block::radix_sort_shape::max_warps, 2))
    finish_buckets_kernel(Job job, Input input) {
  simt::wait_for_previous_kernel();
  const radix_state& state = *job.state;
  if (!state.is_presorted) finish_block<Job, Input>(job, input, state.buckets).run();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
