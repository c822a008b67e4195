// Sorting items that fit one block's shared memory. The keys are read once, the passes sort only their positions, and
// keys and values then move once, so the result may be the input itself.
#pragma once

#include <cstdint>

#include <lockstep/sort/entries.cuh>
#include <lockstep/sort/job.cuh>
#include <lockstep/sort/runs.cuh>

namespace lockstep::detail {

// Beside its entry and its place in the buffer, an item has its position in two orders: this pass's and the next's.
inline constexpr std::size_t one_block_bytes_per_item = 2 * sizeof(std::uint16_t);

// Items [first, first + size) of a place, which hold what belongs there in the result: all the input, or whole runs
// from a pass.
struct block_share {
  place source = place::input;
  int first = 0, size = 0;
  int top_pass = 0;  // that made the runs
};

template <int Threads, sort_ranking Method, class Job>
__device__ void sort_in_one_block(Job& job, block_share share) {
  const place source = share.source;
  const int first = share.first, n = share.size;
  auto& shared = simt::shared<sort_shared<Threads, Job::most_passes>>();
  const int thread = static_cast<int>(threadIdx.x);
  tile_entry* entries = shared.entries();
  unsigned char* behind_entries = shared.behind_entries(n);
  auto* order = reinterpret_cast<std::uint16_t*>(behind_entries);
  auto* next_order = order + n;
  unsigned char* buffer = behind_entries + (n + 3) / 4 * 16;

  const bool are_runs = source != place::input;
  if (!are_runs) shared.prepare_copies();
  const auto* keys = stage<Threads>(job.keys, source, first, n, buffer, shared.copying);
  if constexpr (Job::has_values) prefetch(job.values, source, first, n);
  for (int i = thread; i < n; i += Threads) order[i] = static_cast<std::uint16_t>(i);
  __syncthreads();

  int passes = job.range.passes();
  if constexpr (requires { typename Job::digits_type::whole; } && Job::most_passes >= least_passes_for_runs) {
    if (are_runs && try_to_order_runs<Threads>(job, keys, n, share.top_pass, entries, order, next_order))
      order = next_order, passes = 0;
  }
  for (int pass = 0; pass < passes; ++pass) {
    if (are_runs && shared.has_one_digit[pass]) continue;
    const digit_window window = job.range.window(pass);
    // Gathering a key is the dearest step, so its digit waits in the array that is not yet in use.
    for (int i = thread; i < n; i += Threads)
      next_order[i] = static_cast<std::uint16_t>(job.digits.digit(keys[order[i]], window));
    __syncthreads();
    const auto digit_at = [&](int i) -> unsigned { return next_order[i]; };
    tile_ranking<Threads, Method, position_entries<decltype(digit_at)>> ranking(shared.ranking, entries, n, {digit_at});
    ranking.lay_out(ranking.count());
    if (ranking.has_one_digit()) continue;
    ranking.place();
    __syncthreads();
    ranking.with_stable_order([&] {
      bool misplaced = false;
      for (int i = thread; i < n; i += Threads) {
        misplaced |= ranking.is_misplaced(i);
        next_order[i] = order[position_of_entry(entries[i])];
      }
      return misplaced;
    });
    std::uint16_t* const spent = order;
    order = next_order;
    next_order = spent;
  }

  const auto route = [&](unsigned i) { return item_move{order[i], i}; };
  if (job.places.keys_are_wanted) write_out<Threads>(keys, job.keys.result + first, n, route);
  if constexpr (Job::has_values) {
    __syncthreads();
    const auto* values = stage<Threads>(job.values, source, first, n, buffer, shared.copying);
    __syncthreads();
    write_out<Threads>(values, job.values.result + first, n, route);
  }
}

}  // namespace lockstep::detail
