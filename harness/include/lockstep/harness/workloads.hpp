// Inputs made on the device, each a function of the seed and the item's index alone, and a load to run beside a row.
// All calls only enqueue.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace lockstep::harness {

// Every bit random. `memory` is aligned to 8 bytes.
void fill_random_bits(void* memory, std::size_t bytes, std::uint64_t seed, cudaStream_t stream);

// The next two take the entropy of a bit, as on the Entropy axis of CUB's benchmarks. 1, 0.811, 0.544, 0.337 and 0.201
// are the bitwise AND of one to five random draws, and 0 repeats one draw. Any other throws std::invalid_argument.

// Each draw is random bits. `memory` is aligned to 8 bytes.
void fill_entropy_bits(void* memory, std::size_t bytes, double entropy, std::uint64_t seed, cudaStream_t stream);

// Each draw is made as in CUB's benchmarks: a uniform double, scaled to the range. So a wide integer's low bits are 0,
// and by default a float is positive and huge. T is float, double or an integer type of 8 to 128 bits.
template <class T>
void fill_like_cub(T* items, std::size_t count, double entropy, std::uint64_t seed, cudaStream_t stream,
                   std::type_identity_t<T> lowest = std::numeric_limits<T>::min(),
                   std::type_identity_t<T> highest = std::numeric_limits<T>::max());

// The next three are there for float and double.

// Whole numbers from 1 to `largest`, of either sign.
template <std::floating_point T>
void fill_whole_numbers(T* items, std::size_t count, std::uint32_t largest, std::uint64_t seed, cudaStream_t stream);

// A random sign and significand, times 2^e with e uniform from `lowest` to `highest`.
template <std::floating_point T>
void fill_exponents(T* items, std::size_t count, int lowest, int highest, std::uint64_t seed, cudaStream_t stream);

// Mean 0 and deviation 1. No magnitude reaches 16.
template <std::floating_point T>
void fill_normal(T* items, std::size_t count, std::uint64_t seed, cudaStream_t stream);

// Kernels in a row, each of which holds a share of every multiprocessor's threads and touches no memory.
void occupy_gpu(double share, int kernels, std::chrono::nanoseconds each, cudaStream_t stream);

// One kernel that holds all the shared memory of `count` multiprocessors, as a collective does. It touches no memory.
void occupy_multiprocessors(int count, std::chrono::nanoseconds duration, cudaStream_t stream);

}  // namespace lockstep::harness
