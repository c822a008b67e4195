// The reduction kernel and its launch. What is reduced, and how, comes from a reducer (reducers.cuh).
#pragma once

#include <cstdint>

#include <lockstep/call/count.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/common/block.cuh>
#include <lockstep/reduce/input.cuh>
#include <lockstep/reduce/mailboxes.cuh>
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

// Two launches run the two halves of the one kernel, so both ways give the same bits.
enum class reduce_stage { whole, first_half, second_half };

template <class T, int Threads>
struct reduce_shared {
  block::reduce_storage<T, Threads> own, collected;
};

template <class Tuned, class Input, class Count, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads,
                                  resident_blocks_bound(Tuned::policy.threads, Tuned::policy.blocks_per_multiprocessor))
    reduce_kernel(Input input, Count count, Reducer reducer, std::uint64_t* scratch, int most_blocks,
                  reduce_stage stage) {
  constexpr reduce_policy policy = Tuned::policy;
  using accumulator = typename Reducer::accumulator;
  using dealt = dealt_input<Input, policy, Reducer::any_order>;
  auto& shared = simt::shared<reduce_shared<accumulator, policy.threads>>();
  const int thread = static_cast<int>(threadIdx.x), block = static_cast<int>(blockIdx.x);

  if (stage == reduce_stage::first_half) simt::let_next_kernel_start();
  if (stage == reduce_stage::second_half) simt::wait_for_previous_kernel();

  // Size: the grid is at most one wave, and blocks that the real count does not need leave at once.
  const std::int64_t n = count.read();
  const int blocks = dealt::blocks_for(n, most_blocks);
  if (block >= blocks || (stage == reduce_stage::second_half && blocks == 1)) return;
  const mailboxes<accumulator> mail(scratch, blocks);

  if (stage != reduce_stage::second_half) {
    // The last block has the fewest items, so it collects.
    const bool collects =
        policy.finish == reduce_finish::one_launch && stage == reduce_stage::whole && blocks > 1 && block == blocks - 1;
    if (collects) {
      for (int sender = thread; sender < blocks; sender += policy.threads) mail.clear(sender);
    }

    // Read: each thread folds its share, and the block folds its threads.
    dealt share(input, n, blocks);
    running_total<accumulator> mine;
    share.for_each([&](auto& items, std::int64_t index) { mine.add(reducer.fold(items, index), reducer.combine); });
    const auto total = block::reduce(mine.words, share.busy_threads(), reducer.combine, shared.own);

    // Hand over.
    if constexpr (policy.finish == reduce_finish::atomic) {
      simt::wait_for_previous_kernel();
      if (thread == 0 && n > 0) add_atomically(reducer.store.output, total.value());
      return;
    }
    if (blocks == 1) {
      if (thread == 0) reducer.finish(total, n > 0);
      return;
    }
    if (thread == 0) {
      mail.send(block, total);
      if (!(policy.x_mode & 8) && stage == reduce_stage::whole && !collects) mail.resend_until_received(block, total);
    }
    if (!collects) return;
  }

  // Collect, in block order.
  running_total<accumulator> mine;
  for (int sender = thread; sender < blocks; sender += policy.threads) {
    mine.add(mail.collect(sender).value(), reducer.combine);
  }
  const auto total = block::reduce(mine.words, smaller(blocks, policy.threads), reducer.combine, shared.collected);
  if (thread == 0) reducer.finish(total, true);
}

template <class Reducer>
__global__ void write_init_kernel(Reducer reducer) {
  simt::let_next_kernel_start();
  reducer.finish({}, false);
}

template <reduce_policy Policy, class Input, class Reducer>
struct reduce_launcher {
  using accumulator = typename Reducer::accumulator;
  static_assert(std::is_trivially_destructible_v<accumulator>,
                "lockstep: an accumulator travels between threads as bytes, so it can have no destructor");
  static_assert(Policy.finish != reduce_finish::atomic || Reducer::adds_atomically,
                "lockstep: reduce_finish::atomic needs a 4- or 8-byte sum into a pointer to the accumulator type, and "
                "determinism::not_guaranteed for floating point");

  static int blocks_for(std::int64_t n, int most) {
    return dealt_input<Input, Policy, Reducer::any_order>::blocks_for(n, most);
  }

  static std::size_t scratch_bytes(int blocks) {
    return blocks == 1 || Policy.finish == reduce_finish::atomic ? 0 : mailboxes<accumulator>::bytes_for(blocks);
  }

  template <class Count>
  static status launch(Input input, Count count, const Reducer& reducer, std::uint64_t* scratch, int blocks,
                       const device_info& device, cudaStream_t stream) {
    const auto kernel = reduce_kernel<tuned<Policy>, Input, Count, Reducer>;
    simt::launch_config config{.grid = static_cast<unsigned>(blocks),
                               .block = Policy.threads,
                               .shared_bytes = sizeof(reduce_shared<accumulator, Policy.threads>),
                               .stream = stream};
    const auto run = [&](reduce_stage stage) {
      return simt::launch(kernel, config, input, count, reducer, scratch, blocks, stage);
    };

    if constexpr (Policy.finish == reduce_finish::atomic) {
      LOCKSTEP_DETAIL_TRY(simt::launch(write_init_kernel<Reducer>, {.stream = stream}, reducer));
      config.dependent = true;
      return run(reduce_stage::whole);
    } else {
      if (blocks == 1) return run(reduce_stage::whole);

      if (Policy.finish == reduce_finish::one_launch && device.cooperative_launch) {
        int resident = 0;
        LOCKSTEP_DETAIL_TRY(count_resident_blocks(kernel, Policy.threads, config.shared_bytes, resident));
        if (blocks <= resident * device.multiprocessors) {
          config.cooperative = !(Policy.x_mode & 16);
          const status launched = run(reduce_stage::whole);
          if (launched.code() != cudaErrorCooperativeLaunchTooLarge) return launched;
          cudaGetLastError();  // The stream has only a part of the device, as under MPS or in a green context.
          config.cooperative = false;
        }
      }

      LOCKSTEP_DETAIL_TRY(run(reduce_stage::first_half));
      config.grid = 1;
      config.dependent = true;
      return run(reduce_stage::second_half);
    }
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
