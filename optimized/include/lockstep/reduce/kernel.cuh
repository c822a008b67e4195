// The reduction kernels and their launch. A reducer (reducers.cuh) says what is computed.
//
// A reduction is normally one launch of at most one wave of blocks, in four phases:
//   1. Arrive: each block clears its slot for a partial total, and increments a global counter.
//   2. Read: each block reduces its tiles.
//   3. Publish: each block writes its partial total to its slot.
//   4. Collect: the block that arrived last polls the slots, and reduces them in block order.
// That block knows that all others have started, so it never waits for a block that is not resident, and the launch
// need not be cooperative.
#pragma once

#include <cstdint>

#include <lockstep/call/count.cuh>
#include <lockstep/call/counters.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/common/block.cuh>
#include <lockstep/common/published.cuh>
#include <lockstep/reduce/input.cuh>
#include <lockstep/reduce/policy.cuh>
#include <lockstep/reduce/reducers.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// A thread's total so far. It starts from the first value, since an operator need not have an identity.
template <class T>
struct running_total {
  words_of<T> words{};
  bool started = false;

  template <class Combine>
  __device__ void add(const T& value, Combine& combine) {
    words = words_of<T>::from(started ? combine(words.value(), value) : value);
    started = true;
  }
};

template <reduce_policy Policy, class Reducer>
using reduce_shared = block::reduce_storage<typename Reducer::accumulator, Policy.threads>;

template <class Share, class Reducer>
__device__ auto fold_share(Share& share, Reducer& reducer) {
  running_total<typename Reducer::accumulator> mine;
  share.for_each([&](auto& items, std::int64_t index) { mine.add(reducer.fold(items, index), reducer.combine); });
  return mine.words;
}

template <reduce_policy Policy, class Input, class Reducer>
__device__ void reduce_one_tile(Input input, std::int64_t n, Reducer& reducer) {
  grid_stride_input<Input, Policy, Reducer::any_order, true> share(input, n, 1);
  const auto total = block::reduce(fold_share(share, reducer), share.active_threads(), reducer.combine,
                                   simt::shared<reduce_shared<Policy, Reducer>>());
  if (threadIdx.x == 0) reducer.finish(total, n > 0);
}

// One block's partial total, in scratch. It is aligned to sectors, so that its block can clear it without a
// partial-sector write.
template <class T>
struct alignas(sector_bytes) block_total : published<T> {};

// Waits for the partial totals, and reduces them in block order. All those blocks must have started.
template <reduce_policy Policy, class Reducer>
__device__ void collect(const block_total<typename Reducer::accumulator>* totals, int blocks, Reducer& reducer) {
  using accumulator = typename Reducer::accumulator;
  running_total<accumulator> mine;
#pragma unroll 1
  for (int first = warp::index() * 32; first < blocks; first += Policy.threads) {
    // The vote keeps the warp converged. Lanes that left the loop one by one would stay diverged, and shuffle many
    // times slower.
    const bool has_block = first + warp::lane() < blocks;
    published<accumulator> seen{};
    for (;; simt::pause()) {
      if (has_block) seen = totals[first + warp::lane()].read();
      if (__all_sync(all_lanes, !has_block || seen.is_written())) break;
    }
    if (has_block) mine.add(seen.value().value(), reducer.combine);
  }
  const auto total = block::reduce(mine.words, smaller(blocks, Policy.threads), reducer.combine,
                                   simt::shared<reduce_shared<Policy, Reducer>>());
  if (threadIdx.x == 0) reducer.finish(total, true);
}

// For an immediate count that fits one tile. It skips the general kernel's set-up, which is 5% of such a call.
template <class Tuned, class Input, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads) reduce_tile_kernel(Input input, int n, Reducer reducer) {
  reduce_one_tile<Tuned::policy>(input, n, reducer);
}

// The partial totals are collected either by the last block to start or by a second launch. Both run reduce_kernel, so
// they give the same bits.
enum class reduce_stage { read_and_collect, read, collect };

// Arriving costs a fence and a round trip to L2. If the block size allows, an extra warp does it while the others read.
constexpr int threads_in_one_launch(const reduce_policy& policy) {
  return policy.finish == reduce_finish::one_launch ? smaller(policy.threads + 32, 1024) : policy.threads;
}

// Called by one thread of each block. The last to arrive knows that all blocks have got this far, and sees their
// earlier writes. It resets the counter for the next kernel.
__device__ inline bool is_last_to_arrive(launch_counters& counters, int blocks) {
  const bool is_last =
      simt::atomic_add<simt::order::acq_rel>(&counters.arrivals, 1) + 1 == static_cast<unsigned>(blocks);
  if (is_last) simt::atomic_store(&counters.arrivals, 0);
  return is_last;
}

template <class Tuned, class Input, class Count, class Reducer>
__global__ void __launch_bounds__(threads_in_one_launch(Tuned::policy),
                                  resident_blocks_bound(threads_in_one_launch(Tuned::policy),
                                                        Tuned::policy.blocks_per_multiprocessor))
    reduce_kernel(Input input, block_total<typename Reducer::accumulator>* totals, int readers, int slot,
                  reduce_stage stage, Count count, Reducer reducer) {
  constexpr reduce_policy policy = Tuned::policy;
  constexpr bool adds_to_output = policy.finish == reduce_finish::atomic;
  const int thread = static_cast<int>(threadIdx.x), block = static_cast<int>(blockIdx.x);
  const bool reads = thread < policy.threads;

  // The grid is sized for the capacity. Blocks that the real count does not need exit at once.
  const std::int64_t n = count.read();
  if (stage == reduce_stage::collect) simt::wait_for_previous_kernel();
  if (!adds_to_output && n <= tile_items<Input, policy>) {
    if (block == 0 && reads && stage != reduce_stage::collect) reduce_one_tile<policy>(input, n, reducer);
    return;
  }
  grid_stride_input<Input, policy, Reducer::any_order> share(input, n, readers);
  if (block >= share.blocks()) return;

  if (stage != reduce_stage::collect) {
    // 1. Arrive. The counter is prefetched, so that it comes from DRAM while the fence completes.
    if (stage == reduce_stage::read) simt::let_next_kernel_start();
    bool is_last = false;
    if (!adds_to_output && threadIdx.x == blockDim.x - 1) {
      clear_sectors<int>(totals + block, sizeof(*totals), 0, 1);
      if (stage == reduce_stage::read_and_collect) {
        prefetch_line(&counters_in(slot));
        is_last = is_last_to_arrive(counters_in(slot), share.blocks());
      }
    }
    __syncwarp();

    // 2. Read. A barrier must separate the clearing from the publishing, and block::reduce() has none if only one warp
    // is active.
    words_of<typename Reducer::accumulator> mine{};
    if (reads) mine = fold_share(share, reducer);
    if (share.active_threads() <= 32) __syncthreads();
    const auto total =
        block::reduce(mine, share.active_threads(), reducer.combine, simt::shared<reduce_shared<policy, Reducer>>());

    // 3. Publish.
    if constexpr (adds_to_output) {
      if (thread != 0) return;
      simt::wait_for_previous_kernel();
      if (n > 0) add_atomically(reducer.store.output, total.value());
    } else {
      if (thread == 0) totals[block].publish(total);
      if (stage == reduce_stage::read || !block::any(is_last) || !reads) return;
    }
  }
  // 4. Collect.
  if constexpr (!adds_to_output) collect<policy>(totals, share.blocks(), reducer);
}

template <class Reducer>
__global__ void write_init_kernel(Reducer reducer) {
  simt::let_next_kernel_start();
  reducer.finish({}, false);
}

template <reduce_policy Policy, class Input, class Reducer>
class reduce_launcher {
  using accumulator = typename Reducer::accumulator;
  static_assert(std::is_trivially_destructible_v<accumulator>,
                "lockstep: an accumulator travels between threads as bytes, so it can have no destructor");
  static_assert(Policy.finish != reduce_finish::atomic || Reducer::adds_atomically,
                "lockstep: reduce_finish::atomic needs a 4- or 8-byte sum into a pointer to the accumulator type, and "
                "determinism::not_guaranteed for floating point");

 public:
  reduce_launcher(std::int64_t tiles, int wave)
      : one_tile_(tiles == 1), readers_(static_cast<int>(smaller<std::int64_t>(tiles, wave))) {}

  [[nodiscard]] std::size_t scratch_bytes() const {
    return one_tile_ || Policy.finish == reduce_finish::atomic ? 0 : sizeof(block_total<accumulator>) * readers_;
  }

  template <class Count>
  status launch(Input input, Count count, const Reducer& reducer, void* scratch, cudaStream_t stream) const {
    simt::launch_config config{
        .block = Policy.threads, .shared_bytes = sizeof(reduce_shared<Policy, Reducer>), .stream = stream};
    int slot = no_slot;
    const auto run = [&](reduce_stage stage, int blocks) {
      config.grid = static_cast<unsigned>(blocks);
      if (stage == reduce_stage::read_and_collect) config.block = threads_in_one_launch(Policy);
      return simt::launch(reduce_kernel<tuned<Policy>, Input, Count, Reducer>, config, input,
                          static_cast<block_total<accumulator>*>(scratch), readers_, slot, stage, count, reducer);
    };

    if constexpr (Policy.finish == reduce_finish::atomic) {
      LOCKSTEP_DETAIL_TRY(simt::launch(write_init_kernel<Reducer>, {.stream = stream}, reducer));
      config.dependent = true;
      return run(reduce_stage::read, readers_);
    } else {
      if (one_tile_ && count.is_deferred()) return run(reduce_stage::read, 1);
      if (one_tile_) {
        return simt::launch(reduce_tile_kernel<tuned<Policy>, Input, Reducer>, config, input,
                            static_cast<int>(count.capacity), reducer);
      }

      if (Policy.finish == reduce_finish::one_launch) LOCKSTEP_DETAIL_TRY(find_counter_slot(stream, slot));
      if (slot != no_slot) return run(reduce_stage::read_and_collect, readers_);

      LOCKSTEP_DETAIL_TRY(run(reduce_stage::read, readers_));
      config.dependent = true;
      count.flag_bytes = 0;  // The first launch reports an overflow, and may still be running.
      return run(reduce_stage::collect, 1);
    }
  }

 private:
  bool one_tile_;
  int readers_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
