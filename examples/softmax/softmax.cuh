// Two kernels for the softmax of each row of a matrix. A block takes one row.
#pragma once

#include <cfloat>
#include <cmath>

// `lockstep tune` searches these two.
#ifndef BLOCK
#define BLOCK 256  // threads; a power of two
#endif
#ifndef UNROLL
#define UNROLL 1  // iterations of a loop over the row that are unrolled, so that their loads overlap
#endif

constexpr int unroll = UNROLL;

// Reduces the block's values with `op`, and gives every thread the result.
template <class Op>
__device__ float block_reduce(float value, float (&shared)[BLOCK], Op op) {
  shared[threadIdx.x] = value;
  for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) shared[threadIdx.x] = op(shared[threadIdx.x], shared[threadIdx.x + half]);
  }
  __syncthreads();
  const float result = shared[0];
  __syncthreads();  // before the next call overwrites it
  return result;
}

template <class Visit>
__device__ void for_own_columns(int columns, Visit visit) {
#pragma unroll unroll
  for (int column = static_cast<int>(threadIdx.x); column < columns; column += BLOCK) visit(column);
}

// Reads the row three times: for its maximum, for the sum, and to scale it.
__global__ void softmax_three_pass(const float* __restrict__ input, float* __restrict__ output, int columns) {
  __shared__ float shared[BLOCK];
  input += static_cast<size_t>(blockIdx.x) * columns;
  output += static_cast<size_t>(blockIdx.x) * columns;

  float top = -INFINITY;
  for_own_columns(columns, [&](int column) { top = fmaxf(top, input[column]); });
  top = block_reduce(top, shared, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
  for_own_columns(columns, [&](int column) { sum += __expf(input[column] - top); });
  const float scale = 1 / block_reduce(sum, shared, [](float a, float b) { return a + b; });

  for_own_columns(columns, [&](int column) { output[column] = __expf(input[column] - top) * scale; });
}

// Reads it twice: the sum is rescaled whenever the maximum grows (Milakov and Gimelshein's online softmax).
__global__ void softmax_online(const float* __restrict__ input, float* __restrict__ output, int columns) {
  __shared__ float shared[BLOCK];
  input += static_cast<size_t>(blockIdx.x) * columns;
  output += static_cast<size_t>(blockIdx.x) * columns;

  float own_top = -FLT_MAX;  // finite, since a masked item is minus infinity and the difference of two would be NaN
  float sum = 0;
  for_own_columns(columns, [&](int column) {
    const float item = input[column];
    const float new_top = fmaxf(own_top, item);
    sum = sum * __expf(own_top - new_top) + __expf(item - new_top);
    own_top = new_top;
  });
  const float top = block_reduce(own_top, shared, [](float a, float b) { return fmaxf(a, b); });
  const float scale = 1 / block_reduce(sum * __expf(own_top - top), shared, [](float a, float b) { return a + b; });

  for_own_columns(columns, [&](int column) { output[column] = __expf(input[column] - top) * scale; });
}
