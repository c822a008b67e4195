// Compiled twice, the second time with SECOND defined. program_test.py knows the grade of each kernel.
#include <cstdio>

#ifdef SECOND
#define EITHER(first, second) second
#else
#define EITHER(first, second) first
#endif

__constant__ float weights[4] = {1, 2, 3, EITHER(4, 5)};
__constant__ EITHER(int, int4) padding = { 7 };
__constant__ float steady = 9;
__device__ int initial = EITHER(1, 2);
__managed__ int managed = EITHER(1, 2);
__device__ int left, right;

__global__ void untouched(int* data) { data[threadIdx.x] += 1; }

// In a warp that is known to be converged, __syncwarp is a NOP that takes over part of a stall.
__global__ void stalls(int* data) {
  const int item = data[threadIdx.x];
  EITHER(, __syncwarp());
  data[threadIdx.x + 32] = item;
}

// ptxas hands out registers in the order of the definitions, and schedules in that of the uses.
__global__ void other_registers(float* data) {
  const float a = data[0], b = data[1];
  const float EITHER(x = a * 3, y = b + 5), EITHER(y = b + 5, x = a * 3);
  data[2] = x;
  data[3] = y;
}

__global__ void other_order(const float* in, float* data, int count) {
  float EITHER(a = in[0], b = in[1]), EITHER(b = in[1], a = in[0]);
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    a = a * a;
    b = b + 5;
  }
  data[0] = a;
  data[1] = b;
}

__global__ void other_immediate(int* data) { data[threadIdx.x] ^= EITHER(0x1234, 0x1235); }

__global__ void other_operand_order(const volatile float* in, float* out) {
  const float a = in[0], b = in[1];
  *out = EITHER(a - b, b - a);
}

__global__ void other_addend(const volatile float* in, float* out) {
  const float a = in[0], b = in[1], c = in[2];
  *out = EITHER(fmaf(a, b, c), fmaf(a, c, b));
}

__global__ void other_store_order(volatile int* data, int value) {
  data[EITHER(0, 1)] = value;
  data[EITHER(1, 0)] = value;
}

__global__ void other_nan(float* data) { *data += __int_as_float(EITHER(0x7fc00001, 0x7fc00002)); }
__global__ void other_double(double* data) { *data *= EITHER(1.2345, 1.2346); }
__global__ void reads_constant(float* out) { *out = weights[3]; }
__global__ void indexes_constant(float* out) { *out = weights[threadIdx.x]; }
__global__ void points_at_constant(const float** out) { *out = weights; }
__global__ void reads_moved_constant(float* out) { *out = steady; }
__global__ void reads_initialised(int* out) { *out = initial; }
__global__ void reads_managed(int* out) { *out = managed; }
__global__ void reads_other_variable(int* out) { *out = EITHER(left, right); }
__global__ void prints_the_same() { printf("same\n"); }
__global__ void prints() { printf(EITHER("one\n", "two\n")); }

__global__ void __launch_bounds__(128) more_shared(int* data) {
  __shared__ int tile[EITHER(1024, 10240)];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void second_loop(float* data, int count) {
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < count; ++i) sum = sum * 3 + 1;
#pragma unroll 1
  for (int i = 0; i < count; ++i) sum = EITHER(sum * 5, __sinf(sum * 5));  // the loop that changes
  *data = sum;
}

__global__ void EITHER(old_name, new_name)(unsigned* data) { *data = __brev(*data); }

#ifdef SECOND
__global__ void fresh(short* data) { data[threadIdx.y] = 3; }
#else
__global__ void dropped(long long* data) { *data *= *data; }
#endif

#define VERSION EITHER(v1, v2)
namespace library {
inline namespace VERSION {
__global__ void versioned(int* data) { *data = EITHER(11, 12); }
}  // namespace VERSION
}  // namespace library

namespace v1 {
__device__ int counter;
}
namespace v2 {
__device__ int counter;
}
__global__ void reads_other_version(int* out) { *out = VERSION::counter; }

__global__ void counts_in_other_static(int* out) {
  int* counters[2];
  {
    static int count;
    counters[0] = &count;
  }
  {
    static int count;
    counters[1] = &count;
  }
  *out = atomicAdd(counters[EITHER(0, 1)], 1);
}
