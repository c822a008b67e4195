// The parts of CUDA that need no edit to be simulated. Each kernel is correct, and the host checks what it computes.
// It also runs on a GPU of compute capability 9.0.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include <cstdio>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace groups = cooperative_groups;

constexpr int items = 256;
__managed__ int out[items];
__device__ __align__(16) int ramp[items];
__device__ int primes[] = {2, 3, 5, 7};
__device__ int* third_prime = primes + 2;
__constant__ float scale;

__global__ void start() { ramp[threadIdx.x] = threadIdx.x, out[threadIdx.x] = 0; }

__global__ void variables() { out[threadIdx.x] = *third_prime * scale + threadIdx.x; }

// The atomic on a word's first byte swaps the whole word, while another thread stores its second.
__global__ void share_words() {
  auto* const bytes = reinterpret_cast<unsigned char*>(out + threadIdx.x % items);
  if (threadIdx.x < items) cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(bytes[0]).fetch_add(5);
  if (threadIdx.x >= items) bytes[1] = 7;
}

__global__ void tiles_and_grid() {
  __shared__ int unused;
  const auto tile = groups::tiled_partition<8>(groups::this_thread_block());
  const auto grid = groups::this_grid();
  const int rank = grid.thread_rank();
  ramp[rank] = groups::reduce(tile, rank, groups::plus<int>()) + (__isShared(&unused) ? 0 : 1);
  grid.sync();
  out[rank] = ramp[items - 1 - rank];
}

__global__ void tiles_of_two_warps() {
  const auto tile = groups::tiled_partition<64>(groups::this_thread_block());
  out[threadIdx.x] = groups::reduce(tile, static_cast<int>(threadIdx.x), groups::greater<int>());
}

__global__ void message() {
  cuda::atomic_ref<int, cuda::thread_scope_device> turn(ramp[0]);
  while (turn.load(cuda::memory_order_acquire) != blockIdx.x) {
  }
  out[blockIdx.x] = blockIdx.x == 0 ? 0 : out[blockIdx.x - 1] + 2;
  turn.store(blockIdx.x + 1, cuda::memory_order_release);
}

template <int Alignment>
__global__ void copy_with_barrier() {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ __align__(16) int tile[items];
  const auto block = groups::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, items);
  block.sync();
  cuda::memcpy_async(block, tile, ramp, cuda::aligned_size_t<Alignment>(sizeof(tile)), barrier);
  barrier.arrive_and_wait();
  out[threadIdx.x] = tile[items - 1 - threadIdx.x];
}

__global__ void copy_with_pipeline() {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ int stages[2][64];
  const auto block = groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int step = 0, fetched = 0; step < 4; ++step) {
    for (; fetched < min(4, step + 2); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], ramp + 64 * fetched, sizeof(stages[0]), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[items - 64 * (step + 1) + threadIdx.x] = stages[step % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
}

__global__ void producer_and_consumer() {
  __shared__ int parcel[32];
  for (int round = 0; round < 8; ++round) {
    if (threadIdx.x < 32) {
      if (round > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      parcel[31 - threadIdx.x] = items - 1 - (round * 32 + 31 - threadIdx.x);
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[round * 32 + threadIdx.x - 32] = parcel[threadIdx.x - 32];
      if (round < 7) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

__global__ void __cluster_dims__(4, 1, 1) across_cluster() {
  __shared__ int own[32];
  const auto cluster = groups::this_cluster();
  own[threadIdx.x] = blockIdx.x * 32 + threadIdx.x;
  cluster.sync();
  out[(blockIdx.x ^ 4) * 32 + threadIdx.x] = cluster.map_shared_rank(own, 3 - cluster.block_rank())[31 - threadIdx.x];
  cluster.sync();
}

__global__ void alone_in_cluster() {
  __shared__ int own[items];
  own[threadIdx.x] = threadIdx.x;
  groups::this_cluster().sync();
  out[threadIdx.x] = own[items - 1 - threadIdx.x];
}

// Each warp holds the numbers 0 to 63 as a matrix of 8 by 8.
__global__ void transpose() {
  const unsigned lane = threadIdx.x % 32;
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(out[threadIdx.x]) : "r"(2 * lane | (2 * lane + 1) << 16));
}

__global__ void votes() {
  const int odd = __syncthreads_count(threadIdx.x % 2), peers = __popc(__match_any_sync(~0U, threadIdx.x % 4));
  out[threadIdx.x] = odd + peers + __reduce_max_sync(~0U, threadIdx.x) + __syncthreads_and(threadIdx.x < 255);
}

__global__ void narrow_floats() {
  const __half2 pair = __hfma2(__floats2half2_rn(threadIdx.x, 1), __float2half2_rn(8), __floats2half2_rn(1, 2));
  out[threadIdx.x] =
      __low2float(pair) + __high2float(pair) + __bfloat162float(__float2bfloat16(257) * __nv_bfloat16(2));
}

__host__ __device__ int left_at(int row, int k) { return (row * 3 + k) % 7 - 2; }
__host__ __device__ int right_at(int k, int column) { return (k * 5 + column * 2) % 9 - 3; }

template <bool ByFragments>
__global__ void multiply() {
  __shared__ __align__(32) __half left[16][16], right[16][16];  // the second is transposed
  __shared__ __align__(32) float product[16][16];
  const int lane = threadIdx.x;
  for (int i = lane; i < 256; i += 32)
    left[i / 16][i % 16] = left_at(i / 16, i % 16), right[i / 16][i % 16] = right_at(i % 16, i / 16);
  __syncwarp();
  if constexpr (ByFragments) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, left[0], 16);
    load_matrix_sync(b, right[0], 16);
    mma_sync(c, a, b, c);
    store_matrix_sync(product[0], c, 16, mem_row_major);
  } else {
    unsigned a[4], b[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "l"(&left[lane % 16][lane / 16 * 8]));
    for (int first = 0; first < 16; first += 8) {
      float *upper = &product[lane / 4][first + lane % 4 * 2], *lower = upper + 8 * 16;
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {%0, %1}, [%2];"
                   : "=r"(b[0]), "=r"(b[1])
                   : "l"(&right[first + lane % 8][lane / 8 % 2 * 8]));
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %10, "
          "%10, %10};"
          : "=f"(upper[0]), "=f"(upper[1]), "=f"(lower[0]), "=f"(lower[1])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "f"(0.0F));
    }
  }
  __syncwarp();
  for (int i = lane; i < 256; i += 32) out[i] = product[i / 16][i % 16];
}

struct shape {
  __device__ virtual int corners(int depth) const {
    return depth < 2 ? depth : corners(depth - 1) + corners(depth - 2);
  }
};

struct square : shape {
  __device__ int corners(int) const override { return 4; }
};

__global__ void calls() {
  shape* made = threadIdx.x % 2 == 0 ? new shape : new square;
  out[threadIdx.x] = made->corners(threadIdx.x % 8);
  free(made);
}

__global__ void mathematics() {
  const double angle = threadIdx.x * 1000.5;
  const float small = threadIdx.x + 1;
  out[threadIdx.x] =
      fabs(pow(sin(angle), 2) + pow(cos(angle), 2) - 1) < 1e-14 && fabsf(logf(expf(small / 8)) * 8 - small) < 1e-3F &&
      fabs(cbrt(angle) * cbrt(angle) * cbrt(angle) - angle) < 1e-9 && fabsf(rsqrtf(small) * sqrtf(small) - 1) < 1e-6F;
}

__host__ __device__ int wide_quotient(int i) {
  const __int128 dividend = (static_cast<__int128>(0x123456789abcdef) * (i - 100) << 40) + i;
  const __int128 divisor = (static_cast<__int128>(1000003) << i % 80) + i;
  return static_cast<int>(dividend / divisor ^ dividend % divisor);
}

__global__ void divide_widely() { out[threadIdx.x] = wide_quotient(threadIdx.x); }

__global__ void greet(const char* word) {
  printf("%s %5.2f|%-3d|%lld|%c|%x%%\n", word == nullptr ? "printed" : word, 2.5, -1, 1LL << 40, 'z', 255);
}

// The second half of the ramp goes to the first two of four planes.
void copy_through_volume() {
  constexpr std::size_t row = 8 * sizeof(int);
  cudaPitchedPtr volume{}, whole_ramp{nullptr, row, row, 8};
  cudaGetSymbolAddress(&whole_ramp.ptr, ramp);
  cudaMalloc3D(&volume, {row, 8, 4});
  cudaMemset3D(volume, 1, {row, 8, 4});
  cudaMemcpy3DParms planes{};
  planes.srcPtr = whole_ramp, planes.srcPos.z = 2, planes.dstPtr = volume;
  planes.extent = cudaExtent{row, 8, 2}, planes.kind = cudaMemcpyDefault;
  cudaMemcpy3D(&planes);
  cudaMemcpy2D(out, row, volume.ptr, volume.pitch, row, 32, cudaMemcpyDefault);
  cudaFree(volume.ptr);
}

__global__ void reverse(const int* from) { out[threadIdx.x] = from[items - 1 - threadIdx.x]; }

void copy_through_registered_memory() {
  int on_host[items], *on_device = nullptr;
  cudaHostRegister(on_host, sizeof(on_host), cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&on_device, on_host, 0);
  cudaMemcpyFromSymbol(on_host, ramp, sizeof(on_host));
  reverse<<<1, items>>>(on_device);
  cudaDeviceSynchronize();
  cudaHostUnregister(on_host);
}

// Launches only if each answer makes sense.
void ask_before_launching() {
  int size = 0, clusters = 0, alignment = 0, device = 1;
  std::size_t bytes = 0;
  char bus[16] = {};
  const cudaLaunchConfig_t config{8, 32};
  const cudaDeviceProp any{};
  cudaChooseDevice(&device, &any);
  cudaInitDevice(device, 0, 0);
  cudaDeviceGetPCIBusId(bus, sizeof(bus), device);
  cudaDeviceGetAttribute(&alignment, cudaDevAttrTextureAlignment, device);
  cudaOccupancyMaxPotentialClusterSize(&size, across_cluster, &config);
  cudaOccupancyMaxActiveClusters(&clusters, across_cluster, &config);
  cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, across_cluster, 2, 32);
  if (size >= 4 && clusters > 0 && alignment == 512 && bus[4] == ':' && bytes > 1024)
    across_cluster<<<8, 32, bytes>>>();
}

int failures = 0;

template <class Launch, class Expected>
void check(const char* name, Launch launch, Expected expected) {
  start<<<1, items>>>();
  launch();
  int wrong = cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess ? 0 : items;
  for (int i = 0; i < items; ++i) wrong += out[i] != expected(i);
  std::printf("%s: %s\n", name, wrong == 0 ? "right" : "wrong");
  failures += wrong;
}

int main() {
  const auto reversed = [](int i) { return items - 1 - i; };
  const auto product = [](int i) {
    int sum = 0;
    for (int k = 0; k < 16; ++k) sum += left_at(i / 16, k) * right_at(k, i % 16);
    return sum;
  };
  const float three = 3;
  cudaMemcpyToSymbol(scale, &three, sizeof(three));
  check("variables", [] { variables<<<1, items>>>(); }, [](int i) { return 15 + i; });
  check(
      "groups", [] { cudaLaunchCooperativeKernel(tiles_and_grid, 4, 64, nullptr); },
      [](int i) { return (items - 1 - i) / 8 * 64 + 28; });
  check("large tiles", [] { tiles_of_two_warps<<<1, items>>>(); }, [](int i) { return i | 63; });
  check("atomics", [] { message<<<8, 1>>>(); }, [](int i) { return i < 8 ? 2 * i : 0; });
  check("small atomics", [] { share_words<<<1, 2 * items>>>(); }, [](int) { return 0x705; });
  check("small copies", [] { copy_with_barrier<4><<<1, items>>>(); }, reversed);
  check("bulk copy", [] { copy_with_barrier<16><<<1, items>>>(); }, reversed);
  check("pipeline", [] { copy_with_pipeline<<<1, 64>>>(); }, reversed);
  check("named barriers", [] { producer_and_consumer<<<1, 64>>>(); }, reversed);
  check("clusters", [] { across_cluster<<<8, 32>>>(); }, reversed);
  check("no clusters", [] { alone_in_cluster<<<1, items>>>(); }, reversed);
  check("queries", ask_before_launching, reversed);
  check(
      "movmatrix", [] { transpose<<<1, items>>>(); },
      [](int i) { return (i % 4 * 16 + i % 32 / 4) * 0x10001 + (8 << 16); });
  check("votes", [] { votes<<<1, items>>>(); }, [](int i) { return 128 + 8 + (i | 31); });
  check("half and bfloat16", [] { narrow_floats<<<1, items>>>(); }, [](int i) { return 8 * i + 1 + 10 + 512; });
  check("wmma", [] { multiply<true><<<1, 32>>>(); }, product);
  check("mma", [] { multiply<false><<<1, 32>>>(); }, product);
  check("calls", [] { calls<<<1, items>>>(); }, [](int i) { return i % 2 == 1 ? 4 : "\0\1\3\10"[i % 8 / 2]; });
  check("mathematics", [] { mathematics<<<1, items>>>(); }, [](int) { return 1; });
  check("128 bits", [] { divide_widely<<<1, items>>>(); }, wide_quotient);
  check("pitched copies", copy_through_volume, [](int i) { return i / 64 < 2 ? i + 128 : 0x01010101; });
  check("registered memory", copy_through_registered_memory, reversed);
  greet<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
  return failures != 0;
}
