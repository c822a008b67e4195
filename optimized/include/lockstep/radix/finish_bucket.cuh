// The last kernel of the sample sort. For each bucket, a block:
//   1. gathers its runs into shared memory;
//   2. sorts them with block::radix_sort, which writes the result.
// In a segmented sort, segments that fit one block skip the levels and come straight here.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/block/load_store.cuh>
#include <lockstep/block/radix_sort.cuh>
#include <lockstep/grid/work_queue.cuh>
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

  // A bucket that is too large for the block is sorted in chunks, into the buffer that the last level did not write,
  // and then merged.
  __device__ __forceinline__ void run() {
    while (queue_.advance()) {
      const work_item& bucket = queue_.record();
      const std::uint32_t all = block::uniform(bucket.size);
      const bool overflows = all > chunk_size();
#pragma unroll 1
      for (std::uint32_t done = 0; done < all; done += chunk_size()) {
        if (done > 0) __syncthreads();
        const rows mine(static_cast<int>(smaller(all - done, chunk_size())));
        gather(bucket, done, mine);
        const std::uint32_t begin = block::uniform(bucket.begin);
        const columns chunks = job_.target.storage_of(begin, all), result = job_.result.from(begin);
        const columns target{in_global(overflows ? chunks.keys : result.keys),
                             in_global(overflows ? chunks.values : result.values)};
        sort_(staged_items{job_, staged_, target.from(done), begin + done, job_.keys_are_wanted || overflows}, mine);
      }
      if (overflows) merge_chunks(bucket.begin, all);
    }
  }

 private:
  [[nodiscard]] __device__ std::uint32_t chunk_size() const { return job_.shape.bucket; }

  __device__ __forceinline__ void gather(const work_item& bucket, std::uint32_t skipped, const rows& mine) {
    const buffer own = staged_.from(mine.position(0));
    block::item_loads loads;
    if (std::is_same_v<Input, no_input> || !block::uniform(bucket.lies_in_input())) {
      const run_map map(shared_.runs, words_);
      run_bounds<1, offset_order::by_tile> first_runs;
      first_runs.load(bucket.runs, 0, job_.above.offsets);
      map.build(bucket.runs, first_runs, bucket.runs.skipped + skipped, mine, job_.above.offsets, job_.shape,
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

  // A merge by ranking: an item's position is its rank in its own chunk plus its rank in each other chunk. The work is
  // quadratic in the number of chunks. The sample is random, so there are almost never more than two, whatever the
  // keys.
  __device__ void merge_chunks(std::uint32_t begin, std::uint32_t size) const {
    const columns chunks = job_.target.storage_of(begin, size), result = job_.result.from(begin);
#pragma unroll 1
    for (std::uint32_t own = 0; own < size; own += chunk_size()) {
      const std::uint32_t own_size = smaller(size - own, chunk_size());
      __syncthreads();
      for (std::uint32_t i = threadIdx.x; i < own_size; i += blockDim.x) words_[i] = i;
#pragma unroll 1
      for (std::uint32_t other = 0; other < size; other += chunk_size()) {
        if (other == own) continue;
        const std::uint32_t other_size = smaller(size - other, chunk_size());
#pragma unroll 4
        for (std::uint32_t i = threadIdx.x; i < other_size; i += blockDim.x) staged_.key(i) = chunks.keys[other + i];
        __syncthreads();
#pragma unroll 2
        for (std::uint32_t i = threadIdx.x; i < own_size; i += blockDim.x)
          words_[i] += count_before(job_.key_of(chunks.keys[own + i]), other_size, other < own);
        __syncthreads();
      }
#pragma unroll 2
      for (std::uint32_t i = threadIdx.x; i < own_size; i += blockDim.x)
        result.store(words_[i], chunks.load(own + i), job_.keys_are_wanted);
    }
  }

  // The rank of `key` among the first `size` staged keys, by binary search. For stability, equal keys count if their
  // chunk is earlier.
  [[nodiscard]] __device__ std::uint32_t count_before(radix_key key, std::uint32_t size, bool equals_count) const {
    std::uint32_t before = 0;
#pragma unroll 1
    for (std::uint32_t step = block::radix_sort_shape::max_items; step > 0; step /= 2) {
      const radix_key other = job_.key_of(staged_.key(smaller(before + step, size) - 1));
      if (before + step <= size && (other < key || (equals_count && other == key))) before += step;
    }
    return before;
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
