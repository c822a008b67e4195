// What the manual's samples use without declaring it. They are never linked. All items are floats, so that the samples
// share their kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cuda/std/functional>
#include <cuda/std/tuple>
#include <vector>

#include <lockstep/status.cuh>

namespace samples {

namespace ls = lockstep;

extern float *in, *out, *a, *b, *x, *y, *first, *second, *total, *value_out;
extern float *keys, *keys_in, *keys_out, *values, *values_in, *values_out;
extern int *count, *count_on_device, *count_out, *source, *overflow, *flags, *index_out, *indices_out;
extern int *offsets, *begins, *ends, *counts, *lengths_out;
extern float* edges;
extern int n, capacity;
extern float init, value;
extern cudaStream_t stream;
extern void* storage;
extern std::size_t bytes;
extern std::vector<float> floats, sorted;

constexpr cuda::std::plus<> op;
constexpr struct negation {
  __host__ __device__ float operator()(float item) const { return -item; }
} f;
constexpr struct exchange {
  __host__ __device__ auto operator()(float left, float right) const { return cuda::std::tuple(right, left); }
} g;
constexpr struct is_positive {
  __host__ __device__ bool operator()(float item) const { return item > 0; }
} predicate;
constexpr struct one {
  __host__ __device__ float operator()() const { return 1; }
} generator;

void check(const ls::status& result);
void use(const float* items);
std::vector<float> expected_on_host(std::int64_t items);

// A page's samples are in a namespace of its name.
namespace sort_md {
struct splat;
extern splat* splats;
}  // namespace sort_md

}  // namespace samples
