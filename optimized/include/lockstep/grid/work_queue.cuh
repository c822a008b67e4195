// A work queue for persistent blocks. No block waits for another, so the grid makes progress on however many
// multiprocessors are free, and its size need not depend on the length of the queue.
#pragma once

#include <cstdint>

#include <lockstep/block/scan.cuh>
#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// A block starts with record blockIdx.x, and takes a ticket from an atomic counter for each later one. Its first warp
// takes the ticket and prefetches the record while the block works on the previous record, which hides the latency of
// both.
template <class Record>
class work_queue {
  static constexpr int words = words_of<Record>::count;
  static_assert(words <= 32 && alignof(Record) == 4);

 public:
  struct storage {
    Record record[2];
    std::uint32_t ticket[2];
  };

  // `*ticket_counter` must be 0 when the grid starts.
  __device__ work_queue(const Record* records, std::uint32_t count, std::uint32_t* ticket_counter, storage& shared)
      : records_(records), count_(count), ticket_counter_(ticket_counter), shared_(shared) {
    if (is_queue_warp()) fetch(blockIdx.x);
  }

  // Moves to the next record, and returns whether there is one. It contains the barrier that ends the previous record's
  // work.
  __device__ bool advance() {
    if (is_queue_warp()) copies_.wait();
    __syncthreads();
    current_ = block::uniform(current_ ^ 1);
    return block::uniform(number()) < count_;
  }

  // Prefetches the next record. Call it once for each record. meanwhile() runs while the ticket is on its way.
  template <class Meanwhile>
  __device__ __forceinline__ void fetch_next(Meanwhile meanwhile) {
    // The compiler would warp-aggregate an atomicAdd, with a shuffle that waits for its result. It leaves atomicInc
    // alone. That never wraps here, since at most one ticket is taken for each record.
    std::uint32_t ticket = count_;
    if (block::thread() == 0 && gridDim.x < count_ && number() < count_) ticket = atomicInc(ticket_counter_, count_);
    meanwhile();
    // Every warp reads the ticket here. Otherwise ptxas makes some later instruction wait for it, and with it for
    // loads.
    ticket = __shfl_sync(all_lanes, ticket, 0);
    if (is_queue_warp()) fetch(gridDim.x + ticket);
  }

  [[nodiscard]] __device__ const Record& record() const { return shared_.record[current_]; }
  [[nodiscard]] __device__ std::uint32_t number() const { return shared_.ticket[current_]; }

 private:
  __device__ static bool is_queue_warp() { return block::uniform(warp::index()) == 0; }

  __device__ void fetch(std::uint32_t next) {
    if (warp::lane() == 0) shared_.ticket[current_ ^ 1] = next;
    if (warp::lane() >= words || next >= count_) return;
    copies_.start(reinterpret_cast<std::uint32_t*>(&shared_.record[current_ ^ 1]) + warp::lane(),
                  reinterpret_cast<const std::uint32_t*>(records_ + next) + warp::lane());
  }

  const Record* records_;
  std::uint32_t count_;
  std::uint32_t* ticket_counter_;
  storage& shared_;
  word_copies copies_;
  int current_ = 0;
};

}  // namespace lockstep::detail
