#include "sort-workloads/shapes.hpp"

#include <lockstep/harness/random.hpp>

#include "common/sorts/dispatch.hpp"
#include "common/untimed.hpp"

namespace lockstep::experiments {
namespace {

using harness::random_word;

__device__ float normal(std::uint64_t seed, std::uint64_t index) {
  return static_cast<float>(harness::random_normal(random_word(seed, index)));
}

__device__ std::uint64_t clamped(float value, int limit) {
  return static_cast<std::uint64_t>(fminf(fmaxf(value, 0), limit - 1));
}

// Gaussian splatting: a tile of a 1920 x 1080 image in the upper half, and a depth in the lower. Each splat covers
// three tiles by two, and most are near the middle.
__device__ std::uint64_t splat_key(std::uint32_t i) {
  const std::uint32_t splat = i / 6;
  const std::uint64_t x = clamped(59 + 24 * normal(1, splat), 118) + i % 3,
                      y = clamped(33 + 14 * normal(2, splat), 67) + i / 3 % 2;
  return (y * 120 + x) << 32 | __float_as_uint(0.2F + expf(1 + normal(3, splat)));
}

__device__ double uniform(std::uint64_t seed, std::uint64_t index) {
  return harness::random_uniform(random_word(seed, index));
}

// Of 2^20 ranks, the r-th has a weight of about 1 / r.
__device__ std::uint64_t zipf_rank(std::uint32_t i) { return static_cast<std::uint64_t>(exp2(20 * uniform(4, i))); }

// The point is in the unit cube.
__device__ std::uint64_t morton_code(const float (&point)[3], int bits) {
  std::uint64_t code = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint64_t cell = clamped(point[axis] * (1 << bits / 3), 1 << bits / 3);
    for (int bit = 0; bit < bits / 3; ++bit) code |= (cell >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

// Points in 2,000 clusters of many widths. Each point occurs four times on average.
__device__ std::uint64_t clustered_key(std::uint32_t i, std::uint32_t n, int bits) {
  const std::uint32_t point = harness::random_below(random_word(5, i), n / 4 + 1), cluster = point % 2000;
  const float width = 0.002F * expf(normal(6, cluster));
  const auto along = [&](int axis) {
    return 0.5F + 0.15F * normal(7 + axis, cluster) + width * normal(10 + axis, point);
  };
  return morton_code({along(0), along(1), along(2)}, bits);
}

// Points on a torus, as a scanner gives them for a surface.
__device__ std::uint64_t surface_key(std::uint32_t i, int bits) {
  const auto around = static_cast<float>(2 * uniform(14, i)), across = static_cast<float>(2 * uniform(15, i));
  const float radius = 0.3F + 0.1F * cospif(across);
  return morton_code({0.5F + radius * cospif(around), 0.5F + radius * sinpif(around), 0.5F + 0.1F * sinpif(across)},
                     bits);
}

// Microseconds since 1970. An event comes every millisecond, and is logged after a delay with a long tail.
__device__ std::uint64_t timestamp(std::uint32_t i) {
  return 1'700'000'000'000'000 + 1000ULL * i - static_cast<std::uint64_t>(2e5F * expf(1.5F * normal(16, i)));
}

// An edge of an R-MAT graph with 2^22 vertices and the Graph 500's probabilities. The source is in the upper half.
__device__ std::uint64_t edge_key(std::uint32_t i) {
  std::uint64_t source = 0, target = 0;
  for (int level = 0; level < 22; ++level) {
    const double quadrant = uniform(17 + level, i);
    source = 2 * source + (quadrant >= 0.76 ? 1 : 0);
    target = 2 * target + ((quadrant >= 0.57 && quadrant < 0.76) || quadrant >= 0.95 ? 1 : 0);
  }
  return source << 32 | target;
}

__device__ std::uint64_t key_at(key_shape shape, std::uint32_t i, std::uint32_t n, int bits) {
  using enum key_shape;
  const auto pick = [&](std::uint64_t which) { return random_word(13, which) >> (64 - bits); };
  const std::uint64_t any = pick(i), step = (~0ULL >> (64 - bits)) / n;
  switch (shape) {
    case splats:
      return splat_key(i);
    case experts:
      return ::min(any, pick(~i));
    case zipf:
      return pick(zipf_rank(i));
    case morton:
      return clustered_key(i, n, bits);
    case morton_of_a_surface:
      return surface_key(i, bits);
    case timestamps:
      return timestamp(i);
    case graph_edges:
      return edge_key(i);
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
      return (pick(0) >> (bits - 20) << (bits - 20)) | any >> 20;
    case periodic:
      return i % 64 == 0 ? any : any >> 20;
    case crowded_bucket:
      return i % 100 == 0 ? any >> 16 : any;
    case clumped_below:
      return (any >> (bits - 10) << (bits - 10)) | (any & pick(~i) & pick(i + n)) >> 10;
    default:
      return any;
  }
}

// Prices are log-normal, in whole cents. For the integers' shapes, a float takes the integer's value.
template <class Key>
__global__ void make_keys(Key* keys, key_shape shape, std::uint32_t n, int bits) {
  for (std::uint32_t i = blockIdx.x * threads + threadIdx.x; i < n; i += blocks * threads) {
    if (shape == key_shape::normal_values) {
      keys[i] = static_cast<Key>(normal(1, i));
    } else if (shape == key_shape::prices) {
      keys[i] = static_cast<Key>(roundf(100 * expf(3 + 1.2F * normal(1, i))) / 100);
    } else {
      keys[i] = static_cast<Key>(key_at(shape, i, n, bits));
    }
  }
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
