#include "sort-workloads/shapes.hpp"

#include <lockstep/sort/partitions/splitting.cuh>

#include "sorts/dispatch.hpp"
#include "untimed_grid.hpp"
#include "workloads/distributions.hpp"

namespace lockstep::experiments {
namespace {

using detail::random_word;

__device__ float normal(std::uint64_t stream, std::uint64_t index) {
  return detail::normal<float>{}(random_word(stream, index));
}

__device__ std::uint64_t within(float value, int limit) {
  return static_cast<std::uint64_t>(fminf(fmaxf(value, 0), limit - 1));
}

// A tile of a 1920 x 1080 image above a depth. Each splat covers three tiles by two, and they crowd in the middle.
__device__ std::uint64_t splat_key(std::uint32_t i) {
  const std::uint32_t splat = i / 6;
  const std::uint64_t x = within(59 + 24 * normal(1, splat), 118) + i % 3,
                      y = within(33 + 14 * normal(2, splat), 67) + i / 3 % 2;
  return (y * 120 + x) << 32 | __float_as_uint(0.2F + expf(1 + normal(3, splat)));
}

// Of 2^20 ranks, the r-th has a weight of about 1 / r.
__device__ std::uint64_t zipf_rank(std::uint32_t i) {
  return static_cast<std::uint64_t>(exp2(20 * static_cast<double>(random_word(4, i) >> 11) * 0x1p-53));
}

// Points in 2,000 clusters of many widths. Every place is taken by four, on average.
__device__ std::uint64_t morton_key(std::uint32_t i, std::uint32_t n, int bits) {
  const std::uint32_t point = detail::random_below(random_word(5, i), n / 4 + 1), cluster = point % 2000;
  const float width = 0.002F * expf(normal(6, cluster));
  std::uint64_t code = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float centre = 0.5F + 0.15F * normal(7 + axis, cluster);
    const std::uint64_t cell = within((centre + width * normal(10 + axis, point)) * (1 << bits / 3), 1 << bits / 3);
    for (int bit = 0; bit < bits / 3; ++bit) code |= (cell >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

__device__ std::uint64_t key_at(key_shape shape, std::uint32_t i, std::uint32_t n, int bits) {
  using enum key_shape;
  const auto pick = [&](std::uint64_t which) { return random_word(13, which) >> (64 - bits); };
  const std::uint64_t any = pick(i), step = (~0ULL >> (64 - bits)) / n;
  switch (shape) {
    case splats:
      return splat_key(i);
    case experts:
      return min(any, pick(~i));
    case zipf:
      return pick(zipf_rank(i));
    case morton:
      return morton_key(i, n, bits);
    case sorted:
      return i * step + any % step;
    case reversed:
      return (n - 1 - i) * step + any % step;
    case few_distinct:
      return pick(any % 100);
    case all_equal:
      return pick(0);
    case two_values:
      return pick(any % 2);
    case one_outlier:
      return i == n / 3 ? ~0ULL >> (64 - bits) : any >> 12;
    case equal_but_one:
      return i == n / 3 ? 1 : 0;
    case sorted_but_one:
      return i == n / 3 ? 0 : i * step + any % step;
    case shared_prefix:
    case fools_the_sample:
      return (pick(0) >> (bits - 20) << (bits - 20)) | any >> 20;
    case crowded_bucket:
      return i % 100 == 0 ? any >> 16 : any;
    case clumped_below:
      return (any >> (bits - 10) << (bits - 10)) | (any & pick(~i) & pick(i + n)) >> 10;
    default:
      return any;
  }
}

// A float takes the integer's value.
template <class Key>
__global__ void make_keys(Key* keys, key_shape shape, std::uint32_t n, int bits) {
  for (std::uint32_t i = blockIdx.x * threads + threadIdx.x; i < n; i += blocks * threads) {
    keys[i] = static_cast<Key>(key_at(shape, i, n, bits));
  }
}

// Just the keys that the first sample reads are even.
template <class Key>
__global__ void plant_even_sample(Key* keys, std::uint32_t n, int bits) {
  const std::uint32_t i = detail::sampled_place(n, threadIdx.x);
  keys[i] = static_cast<Key>(key_at(key_shape::random, i, n, bits));
}

template <class Key>
__global__ void gather(const Key* keys, const std::uint32_t* indices, Key* gathered, std::uint32_t n) {
  for (std::uint32_t i = blockIdx.x * threads + threadIdx.x; i < n; i += blocks * threads)
    gathered[i] = keys[indices[i] % n];
}

}  // namespace

void shape_keys(const sort_problem& problem, key_shape shape, cudaStream_t stream) {
  const int bits = problem.end_bit.value_or(static_cast<int>(8 * problem.key.bytes) - 1);
  with_any_key(problem.key, [&]<class Key>(Key) {
    auto* keys = static_cast<Key*>(const_cast<void*>(problem.keys));
    make_keys<<<blocks, threads, 0, stream>>>(keys, shape, problem.items, bits);
    if (shape == key_shape::fools_the_sample)
      plant_even_sample<<<1, detail::partition_threads, 0, stream>>>(keys, problem.items, bits);
  });
  harness::throw_on_error(cudaGetLastError());
}

void gather_sorted_keys(const sort_problem& problem, cudaStream_t stream) {
  with_any_key(problem.key, [&]<class Key>(Key) {
    gather<<<blocks, threads, 0, stream>>>(static_cast<const Key*>(problem.keys),
                                           static_cast<const std::uint32_t*>(problem.sorted_values),
                                           static_cast<Key*>(problem.sorted_keys), problem.items);
  });
  harness::throw_on_error(cudaGetLastError());
}

}  // namespace lockstep::experiments
