// A scan of any size in one pass: at most a block for each multiprocessor, which draw tiles by ticket. A tile waits
// only for lower ones, whose blocks have started.
//
// A block has four tiles under way, so that it never stands still: the newest arrives, the next is summed up, one waits
// for the totals before it, and the oldest is written. Its first warp holds no items. It draws tickets and looks back.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/count.cuh>
#include <lockstep/scan/look_back.cuh>
#include <lockstep/scan/tile.cuh>

namespace lockstep::detail {

// The start of the scratch. The records follow it.
struct alignas(128) scan_board {
  std::uint64_t tickets;
  // A selection may overwrite its own count, so the kernel works from this copy.
  std::int64_t items;
};

template <int Threads, class Job>
struct alignas(16) scan_shared {
  static constexpr int stages = 4;

  // Successive steps use these by turns, so that a step needs only one barrier.
  struct {
    std::int64_t ticket;
    words_of<typename Job::prefix> earlier_tiles;
    words_of<typename Job::carry> warp_totals[Threads / 32];
  } turns[2];
  alignas(16) unsigned char buffers[Threads / 32][stages][Job::buffer_bytes];

  static constexpr std::size_t bytes_for(int warps) {
    return sizeof(scan_shared) - sizeof(buffers[0]) * (Threads / 32 - warps);
  }
};

template <int Threads, class Job>
class scanning_block {
  using carry = typename Job::carry;
  using prefix = typename Job::prefix;
  using shared_type = scan_shared<Threads, Job>;
  static constexpr int warp_items = 32 * Job::items;
  static constexpr std::int64_t no_tile = INT64_MAX;

  struct held_tile {
    std::int64_t number = no_tile;
    int busy_warps = 0;
    summed_tile<carry> summed;
  };

 public:
  __device__ scanning_block(Job& job, std::int64_t n, scan_limits limits, scan_board* board)
      : job_(job),
        shared_(simt::shared<shared_type>()),
        board_(board),
        n_(n),
        stretches_(divide_up<std::int64_t>(n, warp_items)),
        warps_(limits.warps_for(stretches_)),
        // The shuffle tells the compiler that a warp's lanes branch together on this.
        own_(__shfl_sync(all_lanes, warp::index(), 0) - 1),
        look_back_(board != nullptr ? records() : nullptr, job.overwrites_input()) {}

  __device__ void run() {
    if (threadIdx.x == 0) shared_.turns[1].ticket = board_ != nullptr ? draw() : 0;
    __syncthreads();
    held_tile newest = tile_for(shared_.turns[1].ticket), arrived, waiting, oldest;
#pragma unroll 1
    for (unsigned step = 0;; ++step) {
      auto& mail = shared_.turns[step % 2];
      if (own_ >= 0) {
        if (own_ < newest.busy_warps) job_.fetch(stretch_of(newest, step), copies_);
        copies_.wait_for_batch_before();
        if (own_ < arrived.busy_warps)
          arrived.summed.sum_up(job_, stretch_of(arrived, step - 1), mail.warp_totals[own_]);
      } else {
        const bool draws = newest.busy_warps > 0 && board_ != nullptr && warp::lane() == 0;
        const std::int64_t ticket = draws ? draw() : no_tile;
        if (oldest.busy_warps > 0 && oldest.number > 0) look_back(oldest.number, mail.earlier_tiles);
        if (warp::lane() == 0) mail.ticket = ticket;
      }
      __syncthreads();

      if (arrived.busy_warps > 0) {
        const auto total = arrived.summed.add_up_warps(job_, mail.warp_totals, arrived.busy_warps, own_);
        if (own_ < 0 && stretches_ > warps_) look_back_.publish(arrived.number, total);
      }
      if (own_ >= 0 && own_ < oldest.busy_warps) {
        maybe<prefix> before;
        if (oldest.number > 0) before = {mail.earlier_tiles, true};
        oldest.summed.store(job_, stretch_of(oldest, step - 3), own_, before);
      }
      if (newest.busy_warps + arrived.busy_warps + waiting.busy_warps == 0) return;
      oldest = waiting, waiting = arrived, arrived = newest, newest = tile_for(mail.ticket);
    }
  }

 private:
  [[nodiscard]] __device__ scan_record<carry>* records() const {
    return reinterpret_cast<scan_record<carry>*>(board_ + 1);
  }

  [[nodiscard]] __device__ std::int64_t draw() const {
    return static_cast<std::int64_t>(simt::atomic_add(&board_->tickets, 1));
  }

  [[nodiscard]] __device__ held_tile tile_for(std::int64_t ticket) const {
    if (ticket == no_tile || ticket * warps_ >= stretches_) return {};
    return {ticket, static_cast<int>(smaller<std::int64_t>(stretches_ - ticket * warps_, warps_))};
  }

  // `fetched` is the step in which the tile was the newest.
  [[nodiscard]] __device__ scan_stretch<Job::items> stretch_of(const held_tile& tile, unsigned fetched) const {
    const std::int64_t first = (tile.number * warps_ + own_) * warp_items;
    return {first, n_, static_cast<int>(smaller<std::int64_t>(n_ - first, warp_items)),
            shared_.buffers[own_][fetched % shared_type::stages]};
  }

  __device__ void look_back(std::int64_t tile, words_of<prefix>& earlier_tiles) {
    // The items that stream through L2 have pushed the cleared records out.
    if (const std::int64_t later = tile + 6 * gridDim.x; tile % 32 == 0 && (later + 32) * warps_ <= stretches_) {
      prefetch_to_l2(records() + later, 32 * sizeof(scan_record<carry>), static_cast<int>(threadIdx.x), 256);
    }
    const words_of<prefix> found = look_back_.all_before(tile, job_.combine);
    if (warp::lane() == 0) earlier_tiles = found;
  }

  Job& job_;
  shared_type& shared_;
  scan_board* board_;
  std::int64_t n_, stretches_;
  int warps_;
  int own_;  // which stretch of each tile is this warp's, or -1
  scan_look_back<carry, prefix, true> look_back_;
  copy_batches copies_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Without a board there is one block, and at most one tile.
template <int Threads, class Job, class Count>
__global__ void __launch_bounds__(Threads + 32, 1)
    scan_kernel(Job job, Count count, scan_limits limits, scan_board* board) {
  // While the board is being cleared, ask for the first wave's items.
  if (board != nullptr && !count.is_deferred()) {
    const int tile_size = limits.most_warps * 32 * Job::items;
    const std::int64_t first = std::int64_t{blockIdx.x} * tile_size;
    if (first < count.capacity)
      job.prefetch(first, static_cast<int>(smaller<std::int64_t>(count.capacity - first, tile_size)));
  }
  simt::wait_for_previous_kernel();
  const std::int64_t n = board != nullptr ? board->items : count.read();
  scanning_block<Threads, Job>(job, n, limits, board).run();
  if (n == 0 && blockIdx.x == 0 && threadIdx.x == 0) job.finish_empty();
}

// Clears the records that the real count needs.
template <class Count>
__global__ void clear_scan_board_kernel(Count count, scan_limits limits, int warp_items, int record_bytes,
                                        scan_board* board) {
  simt::let_next_kernel_start();
  const std::int64_t n = count.read(), first = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (first == 0) *board = scan_board{.items = n};
  // By whole sectors: reading a partly written one would wait for the rest to come from memory.
  const std::int64_t stretches = divide_up<std::int64_t>(n, warp_items);
  const std::int64_t bytes = divide_up<std::int64_t>(stretches, limits.warps_for(stretches)) * record_bytes;
  for (std::int64_t i = first; i < divide_up<std::int64_t>(bytes, 32) * 2; i += gridDim.x * blockDim.x) {
    reinterpret_cast<uint4*>(board + 1)[i] = uint4{};
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
