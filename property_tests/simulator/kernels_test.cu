// What kernels may rely on. These tests also run on a GPU, which is what shows that their expectations are CUDA's.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/atomic>
#include <numeric>

#include "support.cuh"

namespace {

// A kernel keeps the first line at which it finds something untrue.
#define CLAIM(...) \
  if (!(__VA_ARGS__)) atomicCAS(false_at_line, 0, __LINE__)

// Turns of a waiting loop, after which it gives up rather than hang a GPU.
constexpr int patience = 1'000'000;

void expect_claims(void (*kernel)(int*), const simt::launch_config& config) {
  EXPECT_EQ(result_of(kernel, config, 1024).front(), 0) << "is the line of a false claim";
}

__global__ void shuffles(int* false_at_line) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  CLAIM(__shfl_sync(all_lanes, lane, 37) == 5);
  CLAIM(__shfl_sync(all_lanes, lane, -1, 8) == lane / 8 * 8 + 7);
  CLAIM(__shfl_up_sync(all_lanes, lane, 3) == (lane < 3 ? lane : lane - 3));
  CLAIM(__shfl_up_sync(all_lanes, lane, 3, 8) == (lane % 8 < 3 ? lane : lane - 3));
  CLAIM(__shfl_down_sync(all_lanes, lane, 5, 16) == (lane % 16 > 10 ? lane : lane + 5));
  CLAIM(__shfl_xor_sync(all_lanes, lane, 6) == (lane ^ 6));
  CLAIM(__shfl_xor_sync(all_lanes, lane, 8, 8) == (lane & ~8));  // an earlier group can be read, a later one not
  CLAIM(__shfl_sync(all_lanes, lane + 0.5, 2) == 2.5);
  CLAIM(__shfl_sync(all_lanes, -(1LL << 40) * lane, 2) == -(1LL << 41));
  CLAIM(__half2float(__shfl_sync(all_lanes, __int2half_rn(lane), 9)) == 9);
  CLAIM(__shfl_sync(lane % 2 == 0 ? 0x55555555 : 0xaaaaaaaa, lane, 30 + lane % 2) == 30 + lane % 2);
}

__global__ void votes(int* false_at_line) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  CLAIM(__ballot_sync(all_lanes, lane % 4) == 0xeeeeeeee);
  CLAIM(__all_sync(all_lanes, lane + 1) == 1);
  CLAIM(__all_sync(all_lanes, lane) == 0);
  CLAIM(__any_sync(all_lanes, lane == 31) == 1);
  CLAIM(__any_sync(all_lanes, 0) == 0);
  CLAIM(__uni_sync(all_lanes, 0) == 1);
  CLAIM(__uni_sync(all_lanes, lane) == 0);
  CLAIM(__match_any_sync(all_lanes, lane % 4) == 0x11111111U << lane % 4);
  CLAIM(__match_any_sync(all_lanes, static_cast<long long>(lane / 16) << 40) == (lane < 16 ? 0xffff : 0xffff0000));
  int equal = 7;
  CLAIM(__match_all_sync(all_lanes, 3, &equal) == all_lanes && equal == 1);
  CLAIM(__match_all_sync(all_lanes, lane / 31, &equal) == 0 && equal == 0);
  CLAIM(__reduce_add_sync(all_lanes, -lane) == -496);
  CLAIM(__reduce_min_sync(all_lanes, lane - 3) == -3);
  CLAIM(__reduce_max_sync(all_lanes, static_cast<unsigned>(lane - 3)) == ~0U);
  CLAIM(__reduce_and_sync(all_lanes, 64U + lane) == 64);
  CLAIM(__reduce_or_sync(all_lanes, 64U + lane) == 95);
  CLAIM(__reduce_xor_sync(all_lanes, 1U + lane) == 32);
  const unsigned active = __activemask();
  CLAIM((active >> lane & 1) == 1);
  CLAIM(__ballot_sync(active, 1) == active);
  if (lane >= 20) return;
  CLAIM(__ballot_sync(all_lanes, 1) == 0xfffff);
}

__global__ void barriers(int* false_at_line) {
  const unsigned rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  CLAIM(__shfl_sync(rank < 64 ? all_lanes : 0x3f, rank, 0) == rank / 32 * 32);
  CLAIM(__syncthreads_count(rank % 2) == 35);
  CLAIM(__syncthreads_or(rank == 69) != 0);
  CLAIM(__syncthreads_and(rank != 69) == 0);
  CLAIM(__syncthreads_and(1) != 0);
  auto& message = simt::shared<unsigned>();
  if (rank >= 20) return;  // lanes and whole warps may leave before a barrier
  if (rank == 19) message = blockIdx.y;
  cooperative_groups::this_thread_block().sync();
  CLAIM(message == blockIdx.y);
}

// `one` is read from memory, so that nvcc cannot fold these at compile time.
__global__ void arithmetic(int* false_at_line) {
  const unsigned one = 1 + false_at_line[1];
  const int minus = -static_cast<int>(one);
  CLAIM(__popc(0xf0f0 * one) == 8 && __popcll(~0ULL * one) == 64);
  CLAIM(__clz(one - 1) == 32 && __clz(one) == 31 && __clzll(one) == 63 && __clzll(minus) == 0);
  CLAIM(__ffs(one - 1) == 0 && __ffs(8 * one) == 4 && __ffsll((1LL << 40) * one) == 41);
  CLAIM(__brev(0x1234 * one) == 0x2c480000 && __brevll(3 * one) == 0xc000000000000000);
  CLAIM(__byte_perm(0x33221100 * one, 0x77665544, 0x7f40 * one) == 0x77774400);
  CLAIM(__funnelshift_l(0x89abcdef, 0x01234567, 40 * one) == 0x23456789);
  CLAIM(__funnelshift_lc(0x89abcdef, 0x01234567, 40 * one) == 0x89abcdef);
  CLAIM(__funnelshift_r(0x89abcdef, 0x01234567, 40 * one) == 0x6789abcd);
  CLAIM(__funnelshift_rc(0x89abcdef, 0x01234567, 40 * one) == 0x01234567);
  CLAIM(__fns(0xaaaaaaaa * one, 3, 2) == 5 && __fns(0xaaaaaaaa * one, 2, -1) == 1 && __fns(one, 1, 1) == ~0U);
  CLAIM(__dp4a(0xff020304 * one, 0x02010101U, 10U) == 529 && __dp4a(minus, 0x02010101, 10) == 5);
  CLAIM(__dp2a_lo(0xffff0002 * one, 0x04030201U, 0U) == 131072 && __dp2a_hi(-65534 * -minus, 0x04030201, 0) == 2);
  CLAIM(__umulhi(~0U * one, 16) == 15 && __mulhi(minus, 16) == -1);
  CLAIM(__umul64hi(~0ULL * one, 16) == 15 && __mul64hi(minus, 16) == -1);
  CLAIM(__mul24(0xffffff * -minus, 3) == -3 && __umul24(0x1000002 * one, 3) == 6);
  CLAIM(__sad(minus, 4, 1) == 6 && __usad(one, 4, 1) == 4);
  CLAIM(__float_as_uint(static_cast<float>(one)) == 0x3f800000 && __uint_as_float(0xc0000000 * one) == -2);
  CLAIM(__double2hiint(one) == 0x3ff00000 && __hiloint2double(0x40000000 * -minus, 0) == 2);
  const auto real = static_cast<float>(one);
  CLAIM(__float2int_rn(2.5F * real) == 2 && __float2int_rd(-0.5F * real) == -1 && __float2uint_rz(-real) == 0);
  CLAIM(__float2int_ru(1e20F * real) == 0x7fffffff && __saturatef(3 * real) == 1);
  CLAIM(min(minus, one) == 1 && max(minus, 0) == 0 && min(__uint_as_float(0x7fc00000 * one), 2.0F) == 2);
  CLAIM(__bfloat162float(__float2bfloat16(257 * real)) == 256 &&
        __half2float(__float2half(real) + __float2half(2)) == 3);
}

template <class T>
__device__ T* cleared(int* memory) {
  *reinterpret_cast<T*>(memory) = T{};
  return reinterpret_cast<T*>(memory);
}

__global__ void atomics(int* false_at_line) {
  for (int* memory : {false_at_line + 2, simt::shared<int[2]>() + 0}) {
    int* word = cleared<int>(memory);
    CLAIM(atomicAdd(word, 5) == 0 && atomicSub(word, 7) == 5 && atomicMin(word, 1) == -2 && atomicMax(word, 6) == -2);
    CLAIM(atomicAnd(word, 3) == 6 && atomicOr(word, 8) == 2 && atomicXor(word, 9) == 10 && atomicExch(word, -1) == 3);
    CLAIM(atomicCAS(word, 0, 4) == -1 && atomicCAS_block(word, -1, 4) == -1 && atomicAdd_system(word, 0) == 4);
    auto* counter = cleared<unsigned>(memory);
    CLAIM(atomicInc(counter, 1) == 0 && atomicInc(counter, 1) == 1 && atomicDec(counter, 9) == 0);
    CLAIM(atomicDec(counter, 3) == 9 && atomicMax(counter, ~0U) == 3 && *counter == ~0U);
    auto* real = cleared<double>(memory);
    CLAIM(atomicAdd(real, 0.5) == 0 && atomicAdd(real, 2) == 0.5 && *real == 2.5);
    auto* half = cleared<__half>(memory);
    atomicAdd(half, __float2half(1.5F));
    CLAIM(__half2float(*half) == 1.5F);
    auto* wide = cleared<long long>(memory);
    CLAIM(simt::atomic_add(wide, -1) == 0 && simt::atomic_and(wide, 6) == -1 && simt::atomic_or(wide, 1) == 6);
    CLAIM(simt::atomic_exchange(wide, -9) == 7 && simt::atomic_compare_exchange(wide, -9, 2) == -9);
    CLAIM(simt::atomic_load(wide) == 2);
  }
}

struct padded {
  char tag;
  double value;
  short tail;
};

__global__ void structs_with_padding(int* false_at_line) {
  auto& items = simt::shared<padded[2][32]>();
  padded& mine = items[0][threadIdx.x];
  mine.tag = 1;
  mine.value = threadIdx.x;
  mine.tail = 2;
  __syncwarp();
  items[1][threadIdx.x] = items[0][threadIdx.x ^ 1];
  __syncwarp();
  padded copy;
  memcpy(&copy, &items[1][threadIdx.x ^ 1], sizeof(padded));
  CLAIM(copy.tag == 1 && copy.value == threadIdx.x && copy.tail == 2);
}

// Lane 0 hands a word to lane 2 through lane 1, by two __syncwarps of two lanes each.
__global__ void partial_syncs_chain(int* false_at_line) {
  int& message = simt::shared<int>();
  if (threadIdx.x == 0) message = 5;
  if (threadIdx.x < 2) __syncwarp(0b011);
  if (threadIdx.x > 0) __syncwarp(0b110);
  if (threadIdx.x == 2) CLAIM(message == 5);
}

// Each block takes a ticket, waits for its predecessor's words, and passes on its own.
template <bool Fences>
__global__ void relay(int* false_at_line) {
  int *tickets = false_at_line + 1, *done = false_at_line + 2, *words = false_at_line + 32;
  int& ticket = simt::shared<int>();
  if (threadIdx.x == 0) {
    ticket = atomicAdd(tickets, 1);
    if constexpr (Fences) {
      for (int turn = 0; turn < patience && *static_cast<volatile int*>(done) != ticket; ++turn) {
      }
      __threadfence();
    } else {
      const cuda::atomic_ref<int, cuda::thread_scope_device> flag(*done);
      for (int turn = 0; turn < patience && flag.load(cuda::memory_order_acquire) != ticket; ++turn) {
      }
    }
  }
  __syncthreads();
  CLAIM(words[(threadIdx.x + ticket) % blockDim.x]++ == ticket);
  __syncthreads();
  if (threadIdx.x != 40) return;
  if constexpr (Fences) {
    __threadfence();
    atomicAdd(done, 1);
  } else {
    simt::atomic_store<simt::order::release>(done, ticket + 1);
  }
}

// One lane of each warp. On a GPU, a lane that got the lock may wait after the loop for those of its warp that did not.
__global__ void lock_in_shared_memory(int* false_at_line) {
  auto& [lock, count] = simt::shared<int[2]>();
  if (threadIdx.x == 0) lock = count = 0;
  __syncthreads();
  if (threadIdx.x % 32 != 0) return;
  for (int turn = 0; turn < patience; ++turn, simt::pause()) {
    if (simt::atomic_exchange<simt::order::acquire, simt::scope::block>(&lock, 1) == 0) break;
  }
  ++count;
  simt::atomic_store<simt::order::release, simt::scope::block>(&lock, 0);
  __syncthreads();
  CLAIM(count == static_cast<int>(blockDim.x / 32));
}

__global__ void rotate_through_grid(int* false_at_line) {
  const auto grid = cooperative_groups::this_grid();
  int* items = false_at_line + 1;
  for (int round = 0; round < 3; ++round) {
    CLAIM(items[(grid.thread_rank() + 50 * round) % grid.size()]++ == round);
    grid.sync();
  }
}

__constant__ int factor;
__device__ int total;

__global__ void add_factor(int* /*unused*/) { atomicAdd(&total, factor); }

TEST(kernels, shuffle) { expect_claims(shuffles, {.block = 64}); }
TEST(kernels, vote_match_and_reduce) { expect_claims(votes, {.block = 64}); }
TEST(kernels, meet_at_barriers) { expect_claims(barriers, {.grid = {2, 3, 4}, .block = {5, 7, 2}, .shared_bytes = 4}); }
TEST(kernels, compute) { expect_claims(arithmetic, {}); }
TEST(kernels, update_atomically) { expect_claims(atomics, {.shared_bytes = 8}); }
TEST(kernels, copy_padding) { expect_claims(structs_with_padding, {.block = 32, .shared_bytes = 64 * sizeof(padded)}); }
TEST(kernels, chain_partial_syncs) { expect_claims(partial_syncs_chain, {.block = 3, .shared_bytes = 4}); }
TEST(kernels, relay_by_fences) { expect_claims(relay<true>, {.grid = 100, .block = 64, .shared_bytes = 4}); }
TEST(kernels, relay_by_release) { expect_claims(relay<false>, {.grid = 100, .block = 64, .shared_bytes = 4}); }
TEST(kernels, take_a_lock) { expect_claims(lock_in_shared_memory, {.grid = 2, .block = 512, .shared_bytes = 8}); }
TEST(kernels, sync_the_grid) { expect_claims(rotate_through_grid, {.grid = 5, .block = 48, .cooperative = true}); }

TEST(kernels, use_device_variables) {
  int value = 3;
  require(cudaMemcpyToSymbol(factor, &value, sizeof(int)));
  require(cudaMemcpyToSymbol(total, &value, sizeof(int)));
  expect_claims(add_factor, {.grid = 2, .block = 10});
  require(cudaMemcpyFromSymbol(&value, total, sizeof(int)));
  EXPECT_EQ(value, 63);
}

}  // namespace
