// The keys and values of a sort, made on the device.
#include <lockstep/harness/workloads.hpp>

#include <cuda/std/limits>

#include "sorts/dispatch.hpp"
#include "untimed_grid.hpp"

namespace lockstep::experiments {
namespace {

__global__ void and_into(std::uint64_t* words, const std::uint64_t* others, std::size_t count) {
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) words[i] &= others[i];
}

// CUB's benchmarks scale a uniform double to the range from numeric_limits::min() to max(). A wide integer's low bits
// are then 0, and a float is positive, with one of the few largest exponents.
template <class Key>
__global__ void scale_to_range(Key* keys, const std::uint64_t* random_words, std::size_t count) {
  using limits = cuda::std::numeric_limits<Key>;
  const auto lowest = static_cast<double>(limits::min()), highest = static_cast<double>(limits::max());
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    const double uniform = static_cast<double>(random_words[i] >> 11) * 0x1p-53;
    keys[i] = static_cast<Key>(limits::is_integer ? floor((highest - lowest + 1) * uniform + lowest)
                                                  : (highest - lowest) * uniform + lowest);
  }
}

__global__ void number_values(std::uint32_t* words, std::size_t words_per_value, std::size_t count) {
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    words[i * words_per_value] = static_cast<std::uint32_t>(i);
  }
}

// `spare` has room for the keys, and for a word for each.
template <class Key>
void fill_keys(Key* keys, std::size_t count, key_data data, int words_anded, std::uint64_t* spare, std::uint64_t seed,
               cudaStream_t stream) {
  if (data == key_data::cub_benchmark) {
    harness::fill_random_bits(spare, count * 8, seed, stream);
    scale_to_range<<<blocks, threads, 0, stream>>>(keys, spare, count);
  } else if (data == key_data::normal) {
    if constexpr (std::is_floating_point_v<Key>) return harness::fill_normal(keys, count, seed, stream);
    throw std::logic_error("only floats are normally distributed");
  } else {
    const std::size_t words = (count * sizeof(Key) + 7) / 8;
    harness::fill_random_bits(keys, words * 8, seed, stream);
    for (int more = 1; more < words_anded; ++more) {
      harness::fill_random_bits(spare, words * 8, seed + more, stream);
      and_into<<<blocks, threads, 0, stream>>>(reinterpret_cast<std::uint64_t*>(keys), spare, words);
    }
  }
}

}  // namespace

key_type key_type_named(const std::string& name) {
  using enum key_kind;
  return {name[0] == 'F'   ? floating
          : name[0] == 'U' ? unsigned_integer
                           : signed_integer,
          std::stoul(name.substr(1)) / 8};
}

harness::trial set_up_sort(harness::workspace& memory, sort_problem& problem, key_data data, int words_anded) {
  const std::size_t count = problem.items, capacity = problem.capacity;
  const std::size_t key_room = capacity * problem.key.bytes + 8, value_room = capacity * problem.value_bytes;
  void* keys = memory.bytes("input", key_room);
  void* values = memory.bytes("values", value_room);
  problem.keys = keys;
  problem.values = values;
  problem.sorted_keys =
      memory.bytes("output", data == key_data::cub_benchmark ? std::max(key_room, count * 8) : key_room);
  problem.sorted_values = memory.bytes("sorted values", value_room);
  problem.device_count = memory.upload("count", problem.items);

  with_any_key(problem.key, [&]<class Key>(Key) {
    fill_keys(static_cast<Key*>(keys), count, data, words_anded, static_cast<std::uint64_t*>(problem.sorted_keys),
              count * 8 + problem.seed, memory.stream());
  });
  if (problem.value_bytes > 0) {
    harness::fill_random_bits(values, count * problem.value_bytes, ~count, memory.stream());
    number_values<<<blocks, threads, 0, memory.stream()>>>(static_cast<std::uint32_t*>(values), problem.value_bytes / 4,
                                                           count);
  }
  harness::throw_on_error(cudaGetLastError());

  const auto spoil_outputs = [problem, count](cudaStream_t stream) {
    harness::throw_on_error(cudaMemsetAsync(problem.sorted_keys, 0x5a, count * problem.key.bytes, stream));
    if (problem.value_bytes == 0) return;
    harness::throw_on_error(cudaMemsetAsync(problem.sorted_values, 0x5a, count * problem.value_bytes, stream));
  };
  return {.reset = spoil_outputs, .check = make_sort_check(memory, problem)};
}

}  // namespace lockstep::experiments
