// Compiled, never run: as many kinds of instruction as a few short kernels can have.
#include <cuda_fp16.h>

namespace {
using word = unsigned long long;
}

__global__ void doubles(double* p, float* f) {
  const double a = p[threadIdx.x], b = p[threadIdx.x + 64];
  p[0] = a / b + sqrt(a) + fmin(a, b) + floor(b) + (a < b) + f[0] + static_cast<double>(static_cast<int>(a));
  f[1] = static_cast<float>(a) / f[2] + fminf(f[3], floorf(f[4])) + __expf(f[5]);
}

__global__ void integers(long long* p, int* q) {
  const long long a = p[threadIdx.x], b = p[threadIdx.x + 64];
  p[0] = a / b + __mul64hi(a, b) + (a >> b) + min(a, b) + __popcll(a) + __clzll(b) + clock64() +
         static_cast<long long>(static_cast<double>(a) * static_cast<float>(b));
  const int x = q[threadIdx.x], y = q[threadIdx.x + 64];
  q[0] = x / y + __dp4a(x, y, x) + __byte_perm(x, y, x) + __vmaxs2(x, y) + __funnelshift_l(x, y, x) + __brev(y);
}

__global__ void halves(__half2* p) {
  const __half2 a = p[threadIdx.x], b = p[threadIdx.x + 64];
  p[0] = __hfma2(a, b, a) + __hmax2(a, b) + __hgt2(a, b) + __float22half2_rn(__half22float2(b));
  if (__hblt2(a, b)) p[1] = a;
}

__global__ void lanes(unsigned* p) {
  const unsigned a = p[threadIdx.x], b = p[threadIdx.x + 64];
  p[0] = __shfl_sync(b, a, b) + __ballot_sync(~0U, a > b) + __match_any_sync(~0U, word{a} * b) +
         __reduce_add_sync(~0U, b) + __any_sync(~0U, a) + __syncthreads_count(a > 3);
  __nanosleep(b);
  __threadfence();
}

__global__ void atomics(word* p, bool in_shared) {
  __shared__ word tile[64];
  const word a = p[threadIdx.x], b = p[threadIdx.x + 64];
  word* generic = in_shared ? tile : p;
  p[0] = atomicAdd(p + 1, a) + atomicCAS(p + 2, a, b) + atomicExch(tile + a, b) + atomicAdd(tile + b, a) +
         atomicAdd(generic + 4, a) + generic[a];
  atomicOr(p + 9, a);
}

__global__ void vectors(float4* p, int n) {
  __shared__ float4 tile[64];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"l"(__cvta_generic_to_shared(tile + n)), "l"(p));
  asm volatile("cp.async.wait_all;");
  float4 own[6];
  for (int i = 0; i < 6; ++i) own[i] = p[i * n];
  tile[threadIdx.x] = own[n];
  __syncthreads();
  p[threadIdx.x] = tile[n];
}

__global__ void matrices(float4* p, unsigned address) {
  uint4 a;
  float4 c = p[threadIdx.x];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a.x), "=r"(a.y), "=r"(a.z), "=r"(a.w)
               : "r"(address));
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%4, %5}, {%0, %1, %2, "
      "%3};"
      : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w));
  p[threadIdx.x] = c;
}

__global__ void jumps(int* p, int choice) {
  switch (choice) {
    case 0:
      p[0] = p[1];
      break;
    case 1:
      p[1] = p[2] * 3;
      break;
    case 2:
      p[2] = p[7] + 1;
      break;
    case 3:
      p[3] = p[9] ^ 4;
      break;
    case 4:
      p[4] = p[3] * p[5];
      break;
    default:
      p[6] = 0;
  }
}

__global__ void __maxnreg__(24) spilling(float* p, int n) {
  float own[24];
#pragma unroll
  for (int i = 0; i < 24; ++i) own[i] = p[i];
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
#pragma unroll
    for (int i = 0; i < 24; ++i) own[i] = own[i] * own[(i + 7) % 24] + p[k];
  }
#pragma unroll
  for (int i = 0; i < 24; ++i) p[i] = own[i];
}
