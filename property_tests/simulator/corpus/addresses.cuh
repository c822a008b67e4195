// Bugs in where a kernel reads and writes.
#pragma once

#include "case.cuh"

namespace corpus {

__global__ void write_past_end(int* data, bool bug) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (bug ? i <= words : i < words) data[i] = 1;  // fault
}

__global__ void read_before_start(int* data, bool bug) {
  const int i = static_cast<int>(threadIdx.x);
  const int left = bug || i > 0 ? data[i - 1] : 0;  // fault
  __syncthreads();
  data[i] = left + 1;
}

__global__ void vector_load_over_end(int* data, bool bug) {
  const int4 last = reinterpret_cast<const int4*>(data)[words / 4 - (bug ? 0 : 1)];  // fault
  data[0] = last.x + last.y + last.z + last.w + 1;
}

__global__ void shared_index_too_large(int* data, bool bug) {
  int* bins = simt::shared<tile>().item;
  bins[threadIdx.x + (bug ? 1 : 0)] = 1;  // fault
  __syncthreads();
  if (threadIdx.x == 0) data[0] = bins[1];
}

__global__ void misaligned_vector(int* data, bool bug) {
  const int4 four = *reinterpret_cast<const int4*>(data + (bug ? 5 : 4));  // fault
  data[0] = four.x + four.y + four.z + four.w + 1;
}

__global__ void half_aligned_vector(int* data, bool bug) {
  *reinterpret_cast<int4*>(data) = __ldg(reinterpret_cast<const int4*>(data + (bug ? 6 : 4)));  // fault
}

__global__ void misaligned_shared_double(int* data, bool bug) {
  auto* wide = reinterpret_cast<double*>(simt::shared<tile>().item + (bug ? 1 : 2));
  wide[threadIdx.x] = threadIdx.x;  // fault
  __syncthreads();
  if (threadIdx.x == 0) data[0] = static_cast<int>(wide[5]);
}

__global__ void copy_word(int* to, const int* from) {
  *to = *from + 1;  // fault
}

inline void read_after_free(int* data, bool bug) {
  int* other = nullptr;
  require(cudaMalloc(&other, sizeof(int)));
  require(cudaMemset(other, 0, sizeof(int)));
  if (bug) require(cudaFree(other));
  require(simt::launch(copy_word, {}, data, other));
  if (!bug) require(cudaFree(other));
}

inline void read_after_free_in_stream(int* data, bool bug) {
  int* other = nullptr;
  require(cudaMallocAsync(&other, sizeof(int), nullptr));
  require(cudaMemsetAsync(other, 0, sizeof(int)));
  if (bug) require(cudaFreeAsync(other, nullptr));
  require(simt::launch(copy_word, {}, data, other));
  if (!bug) require(cudaFreeAsync(other, nullptr));
}

inline void read_host_memory(int* data, bool bug) {
  const std::vector<int> on_host(1);
  require(simt::launch(copy_word, {}, data, bug ? on_host.data() : data + 1));
  require(cudaDeviceSynchronize());
}

__global__ void histogram_not_cleared(int* data, bool bug) {
  int* bins = simt::shared<tile>().item;
  if (!bug && threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 4], 1);  // fault
  __syncthreads();
  if (threadIdx.x == 0) data[0] = bins[0];
}

__global__ void partial_tile_read_whole(int* data, bool bug) {
  constexpr unsigned valid = 50;
  int* items = simt::shared<tile>().item;
  if (threadIdx.x < valid) items[threadIdx.x] = 1;
  __syncthreads();
  if (bug || threadIdx.x < valid) atomicAdd(data, items[threadIdx.x]);  // fault
}

inline std::vector<bug_case> address_cases() {
  return {
      {"write_past_end", "out of bounds", 1, launching(write_past_end, 3, 96)},
      {"read_before_start", "out of bounds", 1, launching(read_before_start, 1, 64)},
      {"vector_load_over_end", "out of bounds", 1, launching(vector_load_over_end, 1, 1)},
      {"shared_index_too_large", "out of bounds", 1, launching(shared_index_too_large, 1, words)},
      {"read_host_memory", "out of bounds", 1, read_host_memory},
      {"misaligned_vector", "misaligned access", 1, launching(misaligned_vector, 1, 1)},
      {"half_aligned_vector", "misaligned access", 0, launching(half_aligned_vector, 1, 1)},
      {"misaligned_shared_double", "misaligned access", 5, launching(misaligned_shared_double, 1, 32)},
      {"read_after_free", "use after free", 1, read_after_free},
      {"read_after_free_in_stream", "use after free", 1, read_after_free_in_stream},
      {"histogram_not_cleared", "unwritten shared memory", 16, launching(histogram_not_cleared, 1, 64)},
      {"partial_tile_read_whole", "unwritten shared memory", 50, launching(partial_tile_read_whole, 1, 64)},
  };
}

}  // namespace corpus
