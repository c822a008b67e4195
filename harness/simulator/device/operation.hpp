// Work for a stream: what was asked for (an operation), and one execution of it (a task).
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <lockstep/simt/types.cuh>
#include <lockstep/simulator.hpp>

#include "device/address_space.hpp"

namespace lockstep::detail::engine {

struct memory_range {
  const void* start = nullptr;
  std::size_t bytes = 0;

  [[nodiscard]] bool overlaps(const memory_range& other) const {
    return std::max(number_of(start), number_of(other.start)) <
           std::min(number_of(start) + bytes, number_of(other.start) + other.bytes);
  }
};

struct operation {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  const char* name = "a kernel";
  const void* site = nullptr;  // of the call that enqueued it

  // Anything but a kernel.
  std::function<void()> action = nullptr;
  memory_range read = {}, written = {};

  // A kernel.
  const void* kernel = nullptr;
  std::shared_ptr<void> arguments = nullptr;
  simt::launch_config config = {};
};

// For each queue, how many of its operations come before some point.
class progress {
 public:
  [[nodiscard]] std::size_t size() const { return counts_.size(); }
  [[nodiscard]] std::uint64_t of(std::size_t queue) const { return queue < size() ? counts_[queue] : 0; }

  void raise(std::size_t queue, std::uint64_t count) {
    if (queue >= size()) counts_.resize(queue + 1);
    counts_[queue] = std::max(counts_[queue], count);
  }

  void join(const progress& other) {
    for (std::size_t queue = 0; queue < other.size(); ++queue) raise(queue, other.of(queue));
  }

 private:
  std::vector<std::uint64_t> counts_;
};

// The accesses that happen before some point: see ordering.hpp. 0 is the empty clock.
using vector_clock = std::uint32_t;

struct task {
  std::shared_ptr<const operation> work;
  std::size_t queue = 0;
  std::uint64_t position = 0;  // in its queue, from 1
  progress after;              // what has ended before it starts; for a dependent launch, not yet the kernel before

  bool finished = false;
  actor_id first_actor = 0;
  std::uint32_t actors = 1;
  actor_id floor = 0;             // all actors below this happen before it
  actor_id floor_after_wait = 0;  // and after wait_for_previous_kernel()
  std::vector<std::shared_ptr<const operation>>
      unordered_copies;  // copies, fills and frees that nothing orders with it

  // A kernel.
  simulator::schedule order = simulator::schedule::in_order;
  std::vector<std::uint32_t> start_order;
  std::uint32_t started_blocks = 0, ended_blocks = 0, yielded_blocks = 0;
  std::uint32_t starved_block = 0;
  vector_clock has_waited = 0;
  simulator::counters counted;

  [[nodiscard]] bool is_kernel() const { return work->kernel != nullptr; }

  [[nodiscard]] bool follows(const task& other, bool waited) const {
    return other.position <= (waited && other.queue == queue ? position - 1 : after.of(other.queue));
  }
};

}  // namespace lockstep::detail::engine
