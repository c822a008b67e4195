// The single-block sort, for items that fit in shared memory. It loads the keys once, sorts their positions, and then
// writes keys and values once. All reads of a column come before its writes, so it can sort in place.
#pragma once

#include <cstdint>

#include <lockstep/onesweep/digit_order.cuh>
#include <lockstep/onesweep/job.cuh>

namespace lockstep::detail {

template <int Threads, sort_ranking Method, class Job>
__device__ void sort_in_one_block(Job& job, int n) {
  auto& shared = simt::shared<sort_shared<Threads, Job::max_passes>>();
  auto* orders = reinterpret_cast<std::uint16_t*>(shared.behind_entries(n));
  unsigned char* buffer = shared.behind_entries(n) + (n + 3) / 4 * 16;

  shared.prepare_copies();
  const auto* keys = stage<Threads>(job.keys, sort_buffer::input, 0, n, buffer, shared.copying);
  if constexpr (Job::has_values) prefetch(job.values, sort_buffer::input, 0, n);
  const std::uint16_t* order =
      order_by_digits<Threads, Method>(shared.ranking, shared.entries(), orders, n, job.range.passes(), [&](int pass) {
        return [&, window = job.range.window(pass)](int i) { return job.digits.digit(keys[i], window); };
      });

  const auto route = [&](unsigned i) { return item_move{order[i], i}; };
  if (job.io.keys_are_wanted) write_out<Threads>(keys, job.keys.result, n, route);
  if constexpr (Job::has_values) {
    fence_shared_for_copies();
    __syncthreads();
    const auto* values = stage<Threads>(job.values, sort_buffer::input, 0, n, buffer, shared.copying);
    __syncthreads();
    write_out<Threads>(values, job.values.result, n, route);
  }
}

}  // namespace lockstep::detail
