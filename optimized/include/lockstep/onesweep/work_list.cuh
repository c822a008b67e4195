// Onesweep's work as a numbered list: the histogram's chunks, and then the tiles of each step. Blocks take numbers
// (tickets) from an atomic counter. A block waits only for lower tickets, whose blocks have started, so the launch need
// not be cooperative.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// In scratch, and zeroed before the sort starts. Each has its own cache line, so that polling one does not slow atomics
// on the other.
struct ticket_counters {
  alignas(128) std::uint64_t taken;
  alignas(128) std::uint64_t done;
};

// One block's view of the list. Its last thread is the leader, and makes all the global accesses.
template <int Threads>
class work_list {
 public:
  __device__ work_list(ticket_counters& counters, std::uint64_t& shared_ticket)
      : counters_(counters), shared_ticket_(shared_ticket) {}

  // Requests the next ticket early, so that the atomic's latency overlaps the current tile's stores.
  __device__ void request_ticket() {
    if (is_leader()) ticket_ = simt::atomic_add(&counters_.taken, 1);
  }

  // Called by the last warp, after request_ticket().
  [[nodiscard]] __device__ std::uint64_t peek() const { return __shfl_sync(all_lanes, ticket_, 31); }

  // Broadcasts the ticket. Its barrier ends the previous piece of work. Each piece must contain another barrier before
  // the next take().
  __device__ std::uint64_t take() {
    if (is_leader()) shared_ticket_ = ticket_;
    __syncthreads();
    return shared_ticket_;
  }

  __device__ void mark_done() { ++unreported_; }

  // A release waits for all the block's stores, so finished tickets are reported together, once for each step.
  __device__ void report() {
    if (is_leader() && unreported_ > 0) simt::atomic_add<simt::order::release>(&counters_.done, unreported_);
    unreported_ = 0;
  }

  __device__ void wait_for_tickets_below(std::uint64_t ticket) {
    if (is_leader()) {
      while (simt::atomic_load<simt::order::acquire>(&counters_.done) < ticket) simt::pause();
      show_writes_to_copies();
    }
    __syncthreads();
  }

 private:
  __device__ static bool is_leader() { return threadIdx.x == Threads - 1; }

  ticket_counters& counters_;
  std::uint64_t& shared_ticket_;
  std::uint64_t ticket_ = 0;
  unsigned unreported_ = 0;
};

}  // namespace lockstep::detail
