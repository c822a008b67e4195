// Inputs made on the device, each a function of the seed and the item's index alone, and a load to run beside a row.
// All calls only enqueue.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace lockstep::harness {

// Every bit random. `memory` is aligned to 8 bytes.
void fill_random_bits(void* memory, std::size_t bytes, std::uint64_t seed, cudaStream_t stream);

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

}  // namespace lockstep::harness
