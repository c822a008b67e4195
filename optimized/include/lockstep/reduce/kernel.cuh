// The reduction kernels and their launch. What is reduced, and how, comes from a reducer (reducers.cuh).
#pragma once

#include <cstdint>

#include <lockstep/call/cooperative.cuh>
#include <lockstep/call/count.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/common/block.cuh>
#include <lockstep/reduce/input.cuh>
#include <lockstep/reduce/mailbox.cuh>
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
  dealt_input<Input, Policy, Reducer::any_order, true> share(input, n, 1);
  const auto total = block::reduce(fold_share(share, reducer), share.busy_threads(), reducer.combine,
                                   simt::shared<reduce_shared<Policy, Reducer>>());
  if (threadIdx.x == 0) reducer.finish(total, n > 0);
}

// Folds the senders' totals in block order.
template <reduce_policy Policy, class Reducer>
__device__ void collect(std::uint64_t* scratch, int senders, Reducer& reducer) {
  using accumulator = typename Reducer::accumulator;
  running_total<accumulator> mine;
#pragma unroll 1
  for (int first = warp::index() * 32; first < senders; first += Policy.threads) {
    // A warp leaves this loop as one. Lanes that left one by one would stay apart, and shuffle many times slower.
    const bool has_sender = first + warp::lane() < senders;
    const mailbox<accumulator> box(scratch, first + warp::lane());
    typename mailbox<accumulator>::contents seen{};
    for (;; simt::pause()) {
      if (has_sender) seen = box.look();
      if (__all_sync(all_lanes, !has_sender || seen.is_full())) break;
      box.answer_hello(seen);
    }
    if (has_sender) mine.add(seen.total(), reducer.combine);
  }
  const auto total = block::reduce(mine.words, smaller(senders, Policy.threads), reducer.combine,
                                   simt::shared<reduce_shared<Policy, Reducer>>());
  if (threadIdx.x == 0) reducer.finish(total, true);
}

// For an immediate count that fits a tile. Its few instructions less are 5% of such a call.
template <class Tuned, class Input, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads) reduce_tile_kernel(Input input, int n, Reducer reducer) {
  reduce_one_tile<Tuned::policy>(input, n, reducer);
}

// The first `readers` blocks read the input, and one more collects their totals: beside them in a cooperative launch,
// or in a launch of its own. Both ways run this kernel, and so give the same bits.
enum class reduce_stage { together, read, collect };

template <class Tuned, class Input, class Count, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads,
                                  resident_blocks_bound(Tuned::policy.threads, Tuned::policy.blocks_per_multiprocessor))
    reduce_kernel(Input input, std::uint64_t* scratch, int readers, reduce_stage stage, Count count, Reducer reducer) {
  constexpr reduce_policy policy = Tuned::policy;
  constexpr bool adds_to_output = policy.finish == reduce_finish::atomic;
  using box = mailbox<typename Reducer::accumulator>;
  const int thread = static_cast<int>(threadIdx.x), block = static_cast<int>(blockIdx.x);

  // Size: the grid is at most one wave, and blocks that the real count does not need leave at once.
  const std::int64_t n = count.read();
  if (stage == reduce_stage::collect) simt::wait_for_previous_kernel();
  if (!adds_to_output && n <= tile_items<Input, policy>) {
    if (block == 0 && stage != reduce_stage::collect) reduce_one_tile<policy>(input, n, reducer);
    return;
  }
  dealt_input<Input, policy, Reducer::any_order> share(input, n, readers);

  if (!adds_to_output && (stage == reduce_stage::collect || block == readers)) {
    if (stage == reduce_stage::together) {
#pragma unroll 1
      for (int sender = thread; sender < box::to_open(share.blocks()); sender += policy.threads)
        box(scratch, sender).open();
    }
    return collect<policy>(scratch, share.blocks(), reducer);
  }
  if (block >= share.blocks()) return;
  const bool greets = stage == reduce_stage::together && thread == 0;
  if (greets) box(scratch, block).say_hello();
  if (stage == reduce_stage::read) simt::let_next_kernel_start();

  // Read: each thread folds its share, and the block folds its threads. Between the two, thread 0 looks into its
  // mailbox. The warp meets first, or the compiler would move that look to the start, before any answer has come.
  const auto mine = fold_share(share, reducer);
  __syncwarp();
  typename box::contents seen{};
  if (greets) seen = box(scratch, block).look();
  const auto total =
      block::reduce(mine, share.busy_threads(), reducer.combine, simt::shared<reduce_shared<policy, Reducer>>());
  if (thread != 0) return;

  // Hand over.
  if constexpr (adds_to_output) {
    simt::wait_for_previous_kernel();
    if (n > 0) add_atomically(reducer.store.output, total.value());
  } else {
    for (; greets && !seen.is_ready(); seen = box(scratch, block).look()) simt::pause();
    box(scratch, block).send(total);
  }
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
  // One block of the wave is kept for the collector.
  reduce_launcher(std::int64_t tiles, int wave)
      : one_tile_(tiles == 1), readers_(static_cast<int>(smaller<std::int64_t>(tiles, larger(wave - 1, 1)))) {}

  [[nodiscard]] std::size_t scratch_bytes() const {
    using box = mailbox<accumulator>;
    return one_tile_ || Policy.finish == reduce_finish::atomic ? 0 : box::bytes * box::to_open(readers_);
  }

  template <class Count>
  status launch(Input input, Count count, const Reducer& reducer, std::uint64_t* scratch, const device_info& device,
                cudaStream_t stream) const {
    const auto kernel = reduce_kernel<tuned<Policy>, Input, Count, Reducer>;
    simt::launch_config config{
        .block = Policy.threads, .shared_bytes = sizeof(reduce_shared<Policy, Reducer>), .stream = stream};
    const auto run = [&](reduce_stage stage, int blocks) {
      config.grid = static_cast<unsigned>(blocks);
      return simt::launch(kernel, config, input, scratch, readers_, stage, count, reducer);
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

      if (Policy.finish == reduce_finish::one_launch) {
        config.grid = static_cast<unsigned>(readers_ + 1);
        const status launched =
            launch_together(kernel, config, device, input, scratch, readers_, reduce_stage::together, count, reducer);
        if (!is_not_resident(launched)) return launched;
      }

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
