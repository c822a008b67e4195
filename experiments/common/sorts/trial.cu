// The keys and values of a sort, made on the device.
#include <lockstep/harness/workloads.hpp>

#include "common/sorts/dispatch.hpp"
#include "common/untimed.hpp"

namespace lockstep::experiments {
namespace {

// Each value starts with its index, so that the check can tell whether equal keys kept their order.
__global__ void number_values(std::uint32_t* words, std::size_t words_per_value, std::size_t count) {
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    words[i * words_per_value] = static_cast<std::uint32_t>(i);
  }
}

template <class Key>
void fill_keys(Key* keys, std::size_t count, key_data data, double entropy, std::uint64_t seed, cudaStream_t stream) {
  if (data == key_data::cub_benchmark) {
    harness::fill_like_cub(keys, count, entropy, seed, stream);
  } else if (data == key_data::normal) {
    if constexpr (std::is_floating_point_v<Key>) return harness::fill_normal(keys, count, seed, stream);
    throw std::logic_error("only floats are normally distributed");
  } else {
    harness::fill_entropy_bits(keys, count * sizeof(Key), entropy, seed, stream);
  }
}

}  // namespace

harness::trial set_up_sort(harness::workspace& memory, sort_problem& problem) {
  const std::size_t count = problem.items, capacity = problem.capacity;
  const std::size_t key_bytes = capacity * problem.key.bytes + 8, value_bytes = capacity * problem.value_bytes;
  void* keys = memory.bytes("input", key_bytes);
  void* values = memory.bytes("values", value_bytes);
  problem.keys = keys;
  problem.values = values;
  problem.sorted_keys = memory.bytes("output", key_bytes);
  problem.sorted_values = memory.bytes("sorted values", value_bytes);
  problem.device_count = memory.upload("count", problem.items);

  with_any_key(problem.key, [&]<class Key>(Key) {
    fill_keys(static_cast<Key*>(keys), count, problem.data, problem.entropy, count * 8 + problem.seed, memory.stream());
  });
  if (problem.value_bytes > 0) {
    harness::fill_random_bits(values, count * problem.value_bytes, ~count, memory.stream());
    number_values<<<blocks, threads, 0, memory.stream()>>>(static_cast<std::uint32_t*>(values), problem.value_bytes / 4,
                                                           count);
  }
  harness::throw_on_error(cudaGetLastError());

  const auto reset = [problem, count](cudaStream_t stream) {
    poison(problem.sorted_keys, 0x5a, count * problem.key.bytes, stream);
    if (problem.value_bytes > 0) poison(problem.sorted_values, 0x5a, count * problem.value_bytes, stream);
  };
  return {.reset = reset, .check = make_sort_check(memory, problem)};
}

}  // namespace lockstep::experiments
