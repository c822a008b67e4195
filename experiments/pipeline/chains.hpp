// The chain that both libraries run: select keys, sort them with their weights, multiply each pair, and sum.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace lockstep::experiments {

// Keys are kept if their top bit is clear. The i-th key that is kept gets the i-th weight.
struct is_kept {
  __host__ __device__ bool operator()(std::uint32_t key) const { return key >> 31 == 0; }
};

// The padded chain fills the unused keys with ones. They sort last, and their product is 0.
struct weigh {
  __host__ __device__ std::uint64_t operator()(std::uint32_t key, std::uint32_t weight) const {
    return is_kept{}(key) ? std::uint64_t{key} * weight : 0;
  }
};

// Each range has room for all the items.
struct chain_buffers {
  std::int32_t items = 0;
  std::uint32_t *keys = nullptr, *weights = nullptr, *kept = nullptr, *sorted_keys = nullptr, *sorted_weights = nullptr;
  std::uint64_t *products = nullptr, *total = nullptr;
  std::int32_t* count = nullptr;
};

// Its steps share one scratch.
struct chain {
  std::size_t scratch_bytes = 0;
  std::function<void(const harness::launch_context&)> enqueue;
};

chain lockstep_chain(const chain_buffers& buffers);
// It waits for the count, so it cannot be captured in a graph.
chain cub_synchronising_chain(const chain_buffers& buffers);
// It sorts, multiplies and sums all the items, whatever the count.
chain cub_padded_chain(const chain_buffers& buffers);

}  // namespace lockstep::experiments
