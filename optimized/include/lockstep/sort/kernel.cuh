// The stable sort, least significant digit first, as one launch of one wave of blocks.
//
// The work is a numbered list: chunks of keys to count, then the tiles of each step. Blocks draw tickets from it. A
// block waits only for lower tickets, whose holders have started, so the launch need not be cooperative. A skipped
// pass is simply not on the list, and a deferred count sizes the list and not the grid.
#pragma once

#include <cstdint>

#include <lockstep/call/count.cuh>
#include <lockstep/call/settings.cuh>
#include <lockstep/sort/histogram.cuh>
#include <lockstep/sort/job.cuh>
#include <lockstep/sort/one_block.cuh>
#include <lockstep/sort/route.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <int Threads, sort_ranking Method, class Job, int X>
class sorting_block {
  using board_type = sort_board<Job::most_passes>;
  using shared_type = sort_shared<Threads, Job::most_passes>;

 public:
  // Large tiles write long runs, and a partly written sector at the end of a run costs a trip to memory. The tiles are
  // then shrunk to fill whole waves.
  __device__ sorting_block(Job& job, std::int64_t n, sort_shape shape, board_type* board,
                           std::uint64_t (*records)[digit_values])
      : job_(job),
        board_(*board),
        shared_(simt::shared<shared_type>()),
        ring_{records, board->finished},
        n_(n),
        shape_(shape) {
    const std::int64_t waves = divide_up<std::int64_t>(n, std::int64_t{shape.largest_tile} * gridDim.x);
    const auto even_share = static_cast<int>(divide_up<std::int64_t>(n, waves * gridDim.x));
    tile_ = smaller(larger(divide_up(even_share, 128) * 128, shape.smallest_tile()), shape.largest_tile);
    tiles_ = static_cast<int>(divide_up<std::int64_t>(n, tile_));
    // A chunk's keys are counted in 32 bits.
    chunks_ = larger(smaller(tiles_, static_cast<int>(gridDim.x)), static_cast<int>(n >> 30) + 1);
  }

  __device__ void run() {
    if (static_cast<int>(blockIdx.x) >= tiles_) return;
    for (int pass = static_cast<int>(threadIdx.x); pass < Job::most_passes; pass += Threads)
      shared_.has_one_digit[pass] = false;
    simt::wait_for_previous_kernel();

    draw_ticket();
    while (take_ticket() < static_cast<std::uint64_t>(chunks_)) count_chunk(static_cast<int>(ticket_));
    std::uint64_t first_ticket = chunks_;
    wait_for_tickets_below(first_ticket);

    const sort_route route(find_passes(), job_.places);
    for (int step = 0, pass = 0; step < route.steps(); ++step, ++pass, first_ticket += tiles_) {
      while (pass < job_.range.passes() && shared_.has_one_digit[pass]) ++pass;
      if (ticket_ >= first_ticket + tiles_) continue;
      if (step > 0) wait_for_tickets_below(first_ticket);
      do {
        const auto tile = static_cast<int>(ticket_ - first_ticket);
        if (route.only_copies(step)) {
          copy_tile(tile, route.source(step));
        } else {
          sort_tile(tile, step, pass, route);
        }
      } while (take_ticket() < first_ticket + tiles_);
      if (step + 1 < route.steps()) report_done();
    }
  }

 private:
  // A ticket is drawn while the work before it is still being written out.
  __device__ void draw_ticket() {
    if (threadIdx.x == 0) drawn_ = simt::atomic_add(&board_.tickets_taken, 1);
  }

  // It holds the barrier that ends each piece of work.
  __device__ std::uint64_t take_ticket() {
    if (threadIdx.x == 0) shared_.ticket = drawn_;
    __syncthreads();
    return ticket_ = shared_.ticket;
  }

  // A release waits for all the block's stores, so it is made once for all its tickets of a step.
  __device__ void report_done() {
    if (threadIdx.x == 0 && unreported_ > 0) simt::atomic_add<simt::order::release>(&board_.tickets_done, unreported_);
    unreported_ = 0;
  }

  __device__ void wait_for_tickets_below(std::uint64_t ticket) {
    report_done();
    if (threadIdx.x == 0) {
      while (simt::atomic_load<simt::order::acquire>(&board_.tickets_done) < ticket) simt::pause();
    }
    __syncthreads();
  }

  __device__ void count_chunk(int chunk) {
    for (int slot = chunk; slot < smaller(tiles_, tile_ring::slots) && owns_digit(); slot += chunks_) {
      ring_.record[slot][threadIdx.x] = 0;
    }

    // The counters take all the shared memory from the ranking's on.
    const std::int64_t each = divide_up<std::int64_t>(n_, chunks_), first = smaller(each * chunk, n_);
    const auto room = static_cast<int>((shape_.shared_bytes - offsetof(shared_type, ranking)) / sizeof(std::uint32_t));
    count_digits<Threads>(job_.keys.input, first, static_cast<int>(smaller(each, n_ - first)), job_.digits, job_.range,
                          reinterpret_cast<std::uint32_t*>(&shared_.ranking), room, board_.totals);
    draw_ticket();
    ++unreported_;
  }

  // A pass in which one digit has every key would move nothing. Returns how many others there are.
  __device__ int find_passes() {
    for (int bin = static_cast<int>(threadIdx.x); bin < job_.range.passes() * digit_values; bin += Threads) {
      const int pass = bin / digit_values;
      if (board_.totals[pass][bin % digit_values] == static_cast<std::uint64_t>(n_)) shared_.has_one_digit[pass] = true;
    }
    if (threadIdx.x == 0) shared_.entries()[-1] = 0;
    __syncthreads();
    int passes = 0;
    for (int pass = 0; pass < job_.range.passes(); ++pass) passes += shared_.has_one_digit[pass] ? 0 : 1;
    return passes;
  }

  [[nodiscard]] __device__ std::int64_t first_of(int tile) const { return std::int64_t{tile} * tile_; }
  [[nodiscard]] __device__ int size_of(int tile) const {
    return static_cast<int>(smaller<std::int64_t>(n_ - first_of(tile), tile_));
  }

  __device__ void sort_tile(int tile, int step, int pass, const sort_route& route) {
    const place source = route.source(step), target = route.target(step);
    const int size = size_of(tile);
    std::uint32_t* entries = shared_.entries();
    unsigned char* buffer = shared_.behind_entries(tile_);
    const look_back tiles_before(ring_, step, tile);

    // Read. Memory is kept busy with the tile that follows a wave later, and with this one's values.
    if (owns_digit()) tiles_before.wait_for_slot();
    const auto* keys = stage<Threads>(job_.keys, source, first_of(tile), size, buffer);
    if (const int later = tile + static_cast<int>(gridDim.x); (X & 1) && later < tiles_) {
      prefetch<Threads>(job_.keys, source, first_of(later), size_of(later));
    }
    if constexpr (X & 2) prefetch<Threads>(job_.values, source, first_of(tile), size);
    __syncthreads();

    // Count, and tell the later tiles at once. The first tile's sums start from where each digit does.
    const auto digit_at = [&, window = job_.range.window(pass)](int i) { return job_.digits.digit(keys[i], window); };
    tile_ranking<Threads, Method, decltype(digit_at)> ranking(shared_.ranking, entries, size, digit_at);
    std::int64_t before = 0;
    if (tile == 0)
      before = sum_of_lower_digits(owns_digit() ? board_.totals[pass][threadIdx.x] : 0, shared_.warp_totals);
    const std::uint32_t count = ranking.count();
    if (owns_digit() && tile == 0) tiles_before.publish_inclusive(before + count);
    if (owns_digit() && tile > 0) tiles_before.publish_own(count);

    // Rank, which gives the earlier tiles time, and then look back.
    const std::uint32_t start = ranking.lay_out(count);
    if constexpr (!(X & 8)) ranking.place();
    if (owns_digit()) {
      if (tile > 0) {
        before = tiles_before.template sum_before<(X & 16) ? 8 : 4>();
        tiles_before.publish_inclusive(before + count);
      }
      shared_.offset[threadIdx.x] = before - start;
      __syncwarp();
    }
    if constexpr (X & 8) ranking.place();
    __syncthreads();
    if (threadIdx.x == Threads - 1 && tiles_ > tile_ring::slots) tiles_before.finish();
    if (const int later = tile + static_cast<int>(gridDim.x); (X & 4) && later < tiles_) {
      prefetch<Threads>(job_.keys, source, first_of(later), size_of(later));
    }
    if constexpr (!Job::has_values) draw_ticket();

    // Write the keys, checking their order on the way, and then the values.
    const auto route_of = [&](unsigned i) {
      const std::uint32_t entry = entries[i];
      return item_move{position_of_entry(entry), shared_.offset[digit_of_entry(entry)] + i};
    };
    ranking.with_stable_order([&] {
      bool misplaced = false;
      if (job_.places.keys_are_wanted || !route.is_last_pass(step)) {
        write_out<Threads>(keys, job_.keys.at(target), size, [&](unsigned i) {
          misplaced |= ranking.is_misplaced(i);
          return route_of(i);
        });
      } else {
        for (int i = static_cast<int>(threadIdx.x); i < size; i += Threads) misplaced |= ranking.is_misplaced(i);
      }
      return misplaced;
    });
    if constexpr (Job::has_values) {
      const auto* values = stage<Threads>(job_.values, source, first_of(tile), size, buffer);
      __syncthreads();
      draw_ticket();
      write_out<Threads>(values, job_.values.at(target), size, route_of);
    }
    ++unreported_;
  }

  __device__ void copy_tile(int tile, place source) {
    const auto copy = [&](auto& items) {
      const auto* staged = stage<Threads>(items, source, first_of(tile), size_of(tile), shared_.behind_entries(tile_));
      __syncthreads();
      write_out<Threads>(staged, items.result + first_of(tile), size_of(tile),
                         [](unsigned i) { return item_move{i, i}; });
      __syncthreads();
    };
    draw_ticket();
    if (job_.places.keys_are_wanted) copy(job_.keys);
    if constexpr (Job::has_values) copy(job_.values);
  }

  Job& job_;
  board_type& board_;
  shared_type& shared_;
  tile_ring ring_;
  std::int64_t n_;
  sort_shape shape_;
  int tile_, tiles_, chunks_;
  std::uint64_t ticket_ = 0, drawn_ = 0;
  unsigned unreported_ = 0;
};

template <int Threads, sort_ranking Method, class Job, class Count, int X>
__global__ void __launch_bounds__(Threads, 1024 / Threads)
    sort_kernel(Job job, Count count, sort_shape shape, sort_board<Job::most_passes>* board,
                std::uint64_t (*records)[digit_values]) {
  const std::int64_t n = count.read();
  if (n > shape.one_block_items) return sorting_block<Threads, Method, Job, X>(job, n, shape, board, records).run();
  if (blockIdx.x > 0) return;
  if (n > 0)
    sort_in_one_block<Threads, Method>(job, static_cast<int>(n),
                                       simt::shared<sort_shared<Threads, Job::most_passes>>());
  // Work that follows may reuse the scratch, so this kernel must not end before the one that clears the board.
  simt::wait_for_previous_kernel();
}

template <class Word>
__global__ void clear_board_kernel(Word* words, int count) {
  simt::let_next_kernel_start();
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) words[i] = Word{};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
