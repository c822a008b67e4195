#include <lockstep/harness/trial.hpp>
#include <lockstep/harness/workloads.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <string>

#include "timing/distributions.hpp"

namespace lockstep::harness {
namespace {

constexpr unsigned block_threads = 256;

unsigned blocks_for(std::size_t count) {
  return static_cast<unsigned>(std::min<std::size_t>(count / block_threads + 1, 8192));
}

__device__ std::size_t first_index() { return std::size_t{blockIdx.x} * block_threads + threadIdx.x; }
__device__ std::size_t stride() { return std::size_t{gridDim.x} * block_threads; }

struct whole_word {
  __host__ __device__ std::uint64_t operator()(std::uint64_t word) const { return word; }
};

__global__ void draw_bits(void* memory, std::size_t bytes, int draws, std::uint64_t seed) {
  auto* words = static_cast<std::uint64_t*>(memory);
  const std::size_t count = bytes / 8;
  for (std::size_t i = first_index(); i < count; i += stride())
    words[i] = detail::and_of_draws(whole_word{}, draws, seed, i);
  if (first_index() == 0) {
    const std::uint64_t last = detail::and_of_draws(whole_word{}, draws, seed, count);
    memcpy(words + count, &last, bytes % 8);
  }
}

template <class T, class Distribution>
__global__ void draw_items(T* items, std::size_t count, Distribution distribution, int draws, std::uint64_t seed) {
  for (std::size_t i = first_index(); i < count; i += stride())
    items[i] = detail::and_of_draws(distribution, draws, seed, i);
}

template <class T, class Distribution>
void draw(T* items, std::size_t count, Distribution distribution, std::uint64_t seed, cudaStream_t stream,
          int draws = 1) {
  draw_items<<<blocks_for(count), block_threads, 0, stream>>>(items, count, distribution, draws, seed);
  throw_on_error(cudaGetLastError());
}

int draws_for(double entropy) {
  constexpr std::array entropies{0.0, 1.0, 0.811, 0.544, 0.337, 0.201};
  const auto found = std::ranges::find_if(entropies, [&](double known) { return std::abs(known - entropy) < 0.0005; });
  if (found == entropies.end()) {
    throw std::invalid_argument("an entropy of " + std::to_string(entropy) +
                                " is not one of 1, 0.811, 0.544, 0.337, 0.201 and 0");
  }
  return static_cast<int>(found - entropies.begin());
}

__device__ std::int64_t nanoseconds_now() {
  std::int64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// It sleeps between readings of the timer, so that it occupies thread slots but few issue slots.
__global__ void sleep_for(std::int64_t nanoseconds) {
  const std::int64_t end = nanoseconds_now() + nanoseconds;
  while (nanoseconds_now() < end) __nanosleep(1000);
}

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  throw_on_error(cudaGetDevice(&device));
  throw_on_error(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

}  // namespace

void fill_random_bits(void* memory, std::size_t bytes, std::uint64_t seed, cudaStream_t stream) {
  fill_entropy_bits(memory, bytes, 1, seed, stream);
}

void fill_entropy_bits(void* memory, std::size_t bytes, double entropy, std::uint64_t seed, cudaStream_t stream) {
  draw_bits<<<blocks_for(bytes / 8), block_threads, 0, stream>>>(memory, bytes, draws_for(entropy), seed);
  throw_on_error(cudaGetLastError());
}

template <class T>
void fill_like_cub(T* items, std::size_t count, double entropy, std::uint64_t seed, cudaStream_t stream,
                   std::type_identity_t<T> lowest, std::type_identity_t<T> highest) {
  if (!(lowest <= highest)) throw std::invalid_argument("the range of fill_like_cub ends before it starts");
  const detail::scaled_to_range<T> range{static_cast<double>(lowest), static_cast<double>(highest)};
  draw(items, count, range, seed, stream, draws_for(entropy));
}

template <std::floating_point T>
void fill_whole_numbers(T* items, std::size_t count, std::uint32_t largest, std::uint64_t seed, cudaStream_t stream) {
  draw(items, count, detail::whole_numbers<T>{largest}, seed, stream);
}

template <std::floating_point T>
void fill_exponents(T* items, std::size_t count, int lowest, int highest, std::uint64_t seed, cudaStream_t stream) {
  draw(items, count, detail::spread_exponents<T>{lowest, highest}, seed, stream);
}

template <std::floating_point T>
void fill_normal(T* items, std::size_t count, std::uint64_t seed, cudaStream_t stream) {
  draw(items, count, detail::normal<T>{}, seed, stream);
}

#define LOCKSTEP_FILL_LIKE_CUB(T) \
  template void fill_like_cub<T>(T*, std::size_t, double, std::uint64_t, cudaStream_t, T, T);
LOCKSTEP_FILL_LIKE_CUB(signed char)
LOCKSTEP_FILL_LIKE_CUB(unsigned char)
LOCKSTEP_FILL_LIKE_CUB(short)
LOCKSTEP_FILL_LIKE_CUB(unsigned short)
LOCKSTEP_FILL_LIKE_CUB(int)
LOCKSTEP_FILL_LIKE_CUB(unsigned)
LOCKSTEP_FILL_LIKE_CUB(long)
LOCKSTEP_FILL_LIKE_CUB(unsigned long)
LOCKSTEP_FILL_LIKE_CUB(long long)
LOCKSTEP_FILL_LIKE_CUB(unsigned long long)
LOCKSTEP_FILL_LIKE_CUB(__int128_t)
LOCKSTEP_FILL_LIKE_CUB(__uint128_t)
LOCKSTEP_FILL_LIKE_CUB(float)
LOCKSTEP_FILL_LIKE_CUB(double)

template void fill_whole_numbers(float*, std::size_t, std::uint32_t, std::uint64_t, cudaStream_t);
template void fill_whole_numbers(double*, std::size_t, std::uint32_t, std::uint64_t, cudaStream_t);
template void fill_exponents(float*, std::size_t, int, int, std::uint64_t, cudaStream_t);
template void fill_exponents(double*, std::size_t, int, int, std::uint64_t, cudaStream_t);
template void fill_normal(float*, std::size_t, std::uint64_t, cudaStream_t);
template void fill_normal(double*, std::size_t, std::uint64_t, cudaStream_t);

void occupy_gpu(double share, int kernels, std::chrono::nanoseconds each, cudaStream_t stream) {
  const double threads = share * attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  const int blocks = std::max(1, static_cast<int>(threads / block_threads)) * attribute(cudaDevAttrMultiProcessorCount);
  for (int i = 0; i < kernels; ++i) sleep_for<<<blocks, block_threads, 0, stream>>>(each.count());
  throw_on_error(cudaGetLastError());
}

void occupy_multiprocessors(int count, std::chrono::nanoseconds duration, cudaStream_t stream) {
  const int shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  throw_on_error(cudaFuncSetAttribute(sleep_for, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  sleep_for<<<count, block_threads, shared_bytes, stream>>>(duration.count());
  throw_on_error(cudaGetLastError());
}

}  // namespace lockstep::harness
