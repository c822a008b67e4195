// Ordinary CUDA, with a fault or without: `cases NAME` runs one case and prints the first int of its data.
// A report on a case must name the lines that are marked "// fault: NAME".
#include <atomic>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

constexpr unsigned everyone = 0xffffffffU;

// Addresses.

__device__ short steps[6];
__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total;
int in_host_memory[64];

__device__ __forceinline__ void put(int* place, int value) { *place = value; }  // fault: unawaited_overrun
__global__ void overrun(int* data) {
  put(data + 2048 + threadIdx.x, 1);  // fault: unawaited_overrun
}

__global__ void fill_both(int* data, int stride) {
  __shared__ int first[64], second[64];
  first[threadIdx.x] = 20, second[threadIdx.x] = 3;
  __syncthreads();
  data[threadIdx.x] =
      first[63 - threadIdx.x * stride % 64 + stride - 1] + second[63 - threadIdx.x];  // fault: next_array
}

__global__ void set_steps() { steps[threadIdx.x] = 1; }                            // fault: device_variable
__global__ void weigh(int* data) { data[threadIdx.x] = weights[threadIdx.x]; }     // fault: constant_variable
__global__ void double_each(int* data) { data[threadIdx.x] *= 2; }                 // fault: host_memory after_free
__global__ void misalign(int* data) { *reinterpret_cast<double*>(data + 1) = 1; }  // fault: misaligned

__global__ void past_dynamic(int* data) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = 1;  // fault: dynamic_shared
  __syncthreads();
  data[threadIdx.x] = dynamic[0];
}

__global__ void index_local(int* data, int index) {
  int items[8];
  for (int i = 0; i < 8; ++i) items[i] = data[i];
  *data = items[index];  // fault: local_array
}

struct table {
  int items[4];
};

__global__ void index_parameter(int* data, const __grid_constant__ table given, int index) {
  *data = given.items[index];  // fault: next_parameter previous_parameter
}

// The optimiser loads four floats here.
__global__ void three_of_four(int* data) {
  __shared__ __align__(16) float point[3];
  if (threadIdx.x < 3) point[threadIdx.x] = threadIdx.x + 1;
  __syncthreads();
  data[threadIdx.x] = point[0] + point[1] + point[2];
}

// Only the optimiser aligns these arrays.
__global__ void cast_to_vectors(int* data) {
  __shared__ int before;
  __shared__ int passed[4];
  char tag[1] = {1};
  short halves[8];
  before = data[1] + tag[0];
  for (int i = 0; i < 4; ++i) data[4 + i] = 10 * i + before;
  *reinterpret_cast<int4*>(passed) = *reinterpret_cast<int4*>(data + 4);
  __syncthreads();
  *reinterpret_cast<int4*>(halves) = *reinterpret_cast<int4*>(passed);
  halves[2] += halves[6] + before;
  *data = reinterpret_cast<int2*>(halves)->y;
}

// As libcu++ adds to a byte: with an atomic load and a compare-and-swap of the whole word.
__global__ void add_to_byte(unsigned char* bytes, int index, int* data) {
  auto* whole = reinterpret_cast<unsigned*>(bytes + index / 4 * 4);
  unsigned seen = 0;
  do {
    asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(whole) : "memory");  // fault: byte_beyond
  } while (atomicCAS(whole, seen, seen + (1U << index % 4 * 8)) != seen);
  __syncthreads();
  if (threadIdx.x == 0) *data = bytes[index];
}

// Races.

__global__ void add_to_total() { total += 2; }        // fault: variable_race
__global__ void raise_flag(int* data) { *data = 7; }  // fault: same_value

__global__ void lower_if_needed(int* data) {
  const int mine = -static_cast<int>(threadIdx.x);
  if (mine < *data) atomicMin(data, mine);  // fault: test_then_atomic
}

__global__ void reuse_tile(int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  __syncthreads();
  const int other = tile[63 - threadIdx.x];  // fault: tile_reused
  __syncwarp();
  if (threadIdx.x == 0) tile[0] = other + 1;  // fault: tile_reused
  __syncthreads();
  data[threadIdx.x] = tile[0] + other;
}

__global__ void count_then_read(int* data) {
  atomicAdd(data, 1);               // fault: read_among_atomics
  data[1 + threadIdx.x] = data[0];  // fault: read_among_atomics
}

__global__ void add_by_swapping(int* data) {
  for (int expected = *data, found; (found = atomicCAS(data, expected, expected + 2)) != expected;) expected = found;
}

__global__ void sum_in_step(int* data) {
  __shared__ int storage[48];
  volatile int* partial = storage + threadIdx.x;
  if (threadIdx.x < 16) partial[32] = 0;
  *partial = 1;
  __syncthreads();
  for (int distance = 16; distance > 0; distance >>= 1) *partial = *partial + partial[distance];  // fault: volatile_sum
  if (threadIdx.x == 0) *data = *partial;
}

__global__ void pass_by_flag(int* data, bool fences) {
  volatile int* flag = data + 1;
  if (blockIdx.x == 0) {
    data[2] = 42;  // fault: unfenced_flag
    if (fences) __threadfence();
    *flag = 1;
  } else {
    while (*flag == 0) {
    }
    if (fences) __threadfence();
    data[0] = data[2];  // fault: unfenced_flag
  }
}

// Each thread fences for itself, and the last block makes no fence.
template <class Part>
__global__ void last_block_adds(int* data) {
  __shared__ bool is_last;
  data[2 + blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(data + 1, 1) == gridDim.x - 1;
  __syncthreads();
  Part* parts = data + 2 + threadIdx.x;
  for (int block = 0; is_last && block < gridDim.x; ++block)
    atomicAdd(data, parts[block * blockDim.x]);  // fault: last_block_by_l1
}

// The readers fence, and not the thread that took the ticket. Then one of them resets the counter with a plain store.
__global__ void last_block_resets(int* data, unsigned last_ticket) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    data[2 + blockIdx.x] = 3;
    __threadfence();
    is_last = atomicAdd(data + 1, 1) == last_ticket;  // fault: early_reset
  }
  __syncthreads();
  if (!is_last) return;
  if (threadIdx.x == 33) data[1] = 0;  // fault: early_reset
  if (last_ticket + 1 != gridDim.x) return;
  __threadfence();
  if (threadIdx.x < gridDim.x) atomicAdd(data, data[2 + threadIdx.x]);
}

// The result depends on the race, though an atomic on the same address follows.
template <bool Swaps>
__global__ void keep_racing_read(int* data) {
  const int seen = total;  // fault: kept_before_exchange kept_before_swap
  data[1 + blockIdx.x] = seen;
  if (blockIdx.x == 5) Swaps ? atomicCAS(&total, seen, 1) : atomicExch(&total, 1);
}

__global__ void shift_in_place(volatile int* data) {
  const int next = data[(blockIdx.x + 1) % gridDim.x];  // fault: volatile_data_in_branch
  if (next > 3) data[8 + blockIdx.x] = 1;
  data[blockIdx.x] = next + 1;  // fault: volatile_data_in_branch
}

__global__ void take_turns(int* data) {
  while (atomicCAS(data + 1, 0, 1) != 0) {
  }
  __threadfence();
  ++data[0];
  __threadfence();
  atomicExch(data + 1, 0);
}

// The reader makes no fence, and is in the writer's block.
template <class Item>
__global__ void pass_within_block(Item* item, int* data) {
  if (threadIdx.x == 0) {
    *item = 31;  // fault: plain_within_block
    __threadfence_block();
    atomicExch(data + 1, 1);
  } else if (threadIdx.x == 32) {
    while (atomicAdd(data + 1, 0) == 0) {
    }
    atomicAdd(data, *item);  // fault: plain_within_block
  }
}

__global__ void overwrite_in_turn(volatile int* item, int* data, bool acquires, bool releases) {
  while (atomicCAS(data + 1, 0, 1) != 0) {
  }
  if (acquires) __threadfence();
  *item = blockIdx.x + 1;  // fault: lock_without_acquire lock_without_release
  if (releases) __threadfence();
  atomicExch(data + 1, 0);
}

__global__ void unlock_by_store(int* data) {
  while (atomicCAS(data + 1, blockIdx.x, -1) != blockIdx.x) {
  }
  atomicAdd(data, 2);
  *static_cast<volatile int*>(data + 1) = blockIdx.x + 1;
}

// Undefined values.

__global__ void butterfly(int* data, int distance) {
  int sum = 1;
  for (; distance > 0; distance >>= 1) sum += __shfl_down_sync(everyone, sum, distance);  // fault: absent_lane
  if (threadIdx.x == 0) *data = sum;                                                      // fault: absent_lane
}

__global__ void scan_active_lanes(int* data) {
  int sum = 1;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const int below = __shfl_up_sync(__activemask(), sum, distance);
    sum += threadIdx.x >= distance ? below : 0;
  }
  data[threadIdx.x] = sum;
}

__global__ void append(int* length, int* data) { data[atomicAdd(length, 1)] = 1; }  // fault: uncleared_counter
__global__ void copy_ints(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x]; }  // fault: unwritten_copy

__global__ void mirror_half(int* data) {
  __shared__ int tile[64];
  if (threadIdx.x < 32) tile[threadIdx.x] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x] + 1;  // fault: unwritten_shared
}

// Only the first lane's item is written.
template <bool ByBlock>
__global__ void vote_on(int* fresh, int* data, int first) {
  if (threadIdx.x == 0) *fresh = first;
  const bool is_one = fresh[threadIdx.x] == 1;  // fault: unsettled_vote unsettled_block_vote
  const bool is_found = ByBlock ? __syncthreads_or(is_one) : __any_sync(everyone, is_one);
  if (threadIdx.x == 0) *data = is_found ? 13 : 2;  // fault: unsettled_vote unsettled_block_vote
}

struct padded {
  char tag;
  long long value;
};

__global__ void copy_padded(padded* fresh, int* data) {
  fresh[0].tag = 1, fresh[0].value = 8;
  __syncthreads();
  for (int i = 0; i < 4; ++i) data[4 + i] = reinterpret_cast<volatile int*>(fresh)[i];
  *data = data[6];
}

struct particle {
  float4 place;
  int number;
};

__global__ void make_particle(particle* fresh) { fresh->place = {1, 2, 3, 4}, fresh->number = 6; }
__global__ void copy_particle(const particle* fresh, int* data) {
  reinterpret_cast<particle*>(data)[1] = *fresh;
  *data = fresh->number;
}

struct ray {
  double nearest, unused[3];
  int hits;
  unsigned is_alive : 1, bounces : 3;
};

__global__ void start_ray(ray* fresh) { fresh->hits = 11, fresh->is_alive = 1; }
__global__ void bounce_ray(ray* fresh) { fresh[2].bounces = 5; }
__global__ void copy_ray(ray* fresh, int from) { fresh[1] = fresh[from]; }  // fault: unwritten_struct
__global__ void read_rays(const ray* fresh, int* data, bool measures) {
  *data = fresh[1].hits + fresh[1].is_alive + fresh[2].bounces;
  if (measures) *data = fresh[1].nearest * 2;  // fault: unset_field
}

__global__ void set_bit(int* bits) { *bits |= 4; }  // fault: uncleared_bits

__global__ void sum_from_anything(int* data, int count) {
  int sum;
  for (int i = 0; i < count; ++i) sum += data[i];
  *data = sum;  // fault: unset_scalar
}

__global__ void count_in_bins(int* data, int cleared) {
  int bins[8];
  for (int i = 0; i < cleared; ++i) bins[i] = 1;
  *data = bins[data[1] + 7] + 1;  // fault: unset_array
}

// Each of these variables is unset in some threads, which is no fault.
__global__ void leave_unset(ray* fresh, int* data, int count) {
  int loaded, first;
  ray made;
  made.hits = 3;
  if (threadIdx.x < count) loaded = data[8 + threadIdx.x] + 2;
  if (threadIdx.x == 0) first = 4;
  first = __shfl_sync(everyone, first, 0);
  loaded = loaded > 0 ? loaded : -loaded;
  fresh[threadIdx.x] = made;
  if (threadIdx.x < count) atomicAdd(data, loaded + first + fresh[threadIdx.x].hits);
}

__global__ void read_before_landing(int* data, bool waits) {
  __shared__ __align__(16) int landed[4];
  data[4] = 9;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(landed))),
               "l"(data + 4)
               : "memory");
  if (waits) asm volatile("cp.async.wait_all;" ::: "memory");
  *data = landed[0];  // fault: unawaited_copy
}

__global__ void read_half_before_landing(int* data) {
  __shared__ volatile long long halves;
  halves = 1;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(
                   unsigned(__cvta_generic_to_shared(const_cast<long long*>(&halves))) + 4),
               "l"(data + 4)
               : "memory");
  *reinterpret_cast<long long*>(data) = halves;  // fault: unawaited_half
}

// The optimiser lets all threads load, though the source lets only the first warp.
__global__ void load_by_condition(int* data, unsigned readers) {
  __shared__ int passed;
  if (threadIdx.x == 0) passed = data[64] + 5;
  __syncwarp();
  data[threadIdx.x] = threadIdx.x < readers ? passed + 1 : 3;  // fault: racing_choice
}

// Waiting.

__global__ void count_active(int* data, int items) {
  int seen = 0;
  for (int i = threadIdx.x; i < items; i += 32) seen += __popc(__activemask());
  if (threadIdx.x == 0) *data = seen;
}

__global__ void rotate_often(int* data, int turns) {
  __shared__ int ring[256];
  int mine = 0;
  for (int turn = 0; turn < turns; ++turn) {
    ring[threadIdx.x] = mine + 1;
    __syncthreads();
    mine = ring[(threadIdx.x + 1) % 256];
    __syncthreads();
  }
  if (threadIdx.x == 0) *data = mine;
}

__global__ void part_at_barriers(int* data) {
  if (threadIdx.x < 32) {
    atomicAdd(data, 1);
    __syncthreads();  // fault: divergent_barrier
    atomicOr(data + 1, 1);
  } else {
    __syncthreads();  // fault: divergent_barrier
    atomicMax(data + 2, 5);
  }
}

// wmma's load of 16 by 16 halves, for lanes below `lanes`.
__global__ void load_matrix(int* data, int stride, unsigned lanes) {
  int parts[4] = {};
  if (threadIdx.x < lanes) {
    asm volatile("wmma.load.c.sync.aligned.row.m16n16k16.f16 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
                 : "l"(data), "r"(stride));
  }
  __syncthreads();
  if (threadIdx.x == 0) *data = parts[0] + 2;
}

__global__ void part_within_line(int* data) {
  threadIdx.x < 32 ? (__syncthreads(), atomicOr(data, 1)) : (atomicMax(data, 5), __syncthreads(), 0);
}

__global__ void vote_in_branch(int* data) {
  if (threadIdx.x < 8) data[threadIdx.x] = __ballot_sync(everyone, 1);  // fault: wrong_mask
  __syncthreads();
}

__global__ void wait_for_ever(volatile int* data) {
  while (*data == 0) {  // fault: deadlock
  }
}

__global__ void search_until_found(volatile int* data) {
  unsigned hash = 1;
  for (int tried = 0; *data == 0; ++tried) {
    for (int round = 0; round < 16; ++round) hash = (hash ^ hash >> 15) * 0x2c1b3c6d;
    if (tried == 60'000) data[1] = hash, *data = tried;
  }
}

__global__ void count_naps(volatile int* data) {
  int naps = 0;
  for (; *data == 0; ++naps) __nanosleep(20);
  data[1] = naps;
}

__global__ void wait_for_predecessor(int* data) {
  while (atomicCAS(data, blockIdx.x, blockIdx.x + 1) != blockIdx.x) {
  }
}

__global__ void meet_all(int* data) {
  atomicAdd(data, 1);
  while (atomicAdd(data, 0) != gridDim.x) {
  }
}

// Counts the megabytes that the heap gives, twice over.
__global__ void drain_heap(int* data) {
  void* pieces[16];
  for (int round = 0; round < 2; ++round) {
    int count = 0;
    while (count < 16 && (pieces[count] = malloc(1 << 20)) != nullptr) ++count;
    for (*data += count; count > 0; --count) free(pieces[count - 1]);
  }
}

__global__ void answer_host(volatile int* flag) { *flag = 5; }
__global__ void insist(int* data) { assert(*data == 1); }  // fault: assertion
__global__ void to_int(int* data, float single, double real) {
  *data = real == 0 ? int(single) : __double2int_rd(real);
}
__global__ void compare_bytes(int* data) {
  *data = __vabsdiffu4(data[1] + 0x0105, 0x0302) + __vsads4(data[1] + 0xff01, 0x0107);
}
__global__ void fetch(int* data) { *data = tex1Dfetch<int>(data[1], 0); }  // fault: texture

int main(int count, char** words) {
  const auto is = [&](const char* name) { return count == 2 && std::strcmp(words[1], name) == 0; };
  int *data = nullptr, *fresh = nullptr, first = 0;
  cudaStream_t apart = nullptr;
  cudaMalloc(&data, 1024);
  cudaMalloc(&fresh, 1024);  // fault: after_free
  cudaMemset(data, 0, 1024);
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  cudaDeviceSynchronize();

  if (is("unawaited_overrun")) return overrun<<<1, 4>>>(data), 0;
  if (is("two_arrays")) fill_both<<<1, 64>>>(data, 1);
  if (is("next_array")) fill_both<<<1, 64>>>(data, 2);
  if (is("device_variable")) set_steps<<<1, 7>>>();
  if (is("constant_variable")) weigh<<<1, 5>>>(data);
  if (is("host_memory")) double_each<<<1, 8>>>(in_host_memory);
  if (is("after_free")) cudaFree(fresh), double_each<<<1, 8>>>(fresh);
  if (is("misaligned")) misalign<<<1, 1>>>(data);
  if (is("dynamic_shared")) past_dynamic<<<1, 33, 128>>>(data);
  if (is("local_array")) index_local<<<1, 1>>>(data, 8);
  if (is("last_of_parameter") || is("next_parameter") || is("previous_parameter"))
    index_parameter<<<1, 1>>>(data, {1, 2, 3, 4}, is("last_of_parameter") ? 3 : is("next_parameter") ? 4 : -1);
  if (is("widened_load")) three_of_four<<<1, 32>>>(data);
  if (is("vector_casts")) cast_to_vectors<<<1, 1>>>(data);
  if (is("last_byte") || is("byte_beyond")) {
    unsigned char* bytes = nullptr;
    cudaMalloc(&bytes, 5);
    cudaMemset(bytes, 0, 5);
    add_to_byte<<<1, 9>>>(bytes, is("last_byte") ? 4 : 8, data);
  }
  if (is("managed_after_free")) {
    cudaMallocManaged(&fresh, 64);  // fault: managed_after_free
    cudaFree(fresh);                // fault: managed_after_free
    return *fresh;                  // fault: managed_after_free
  }
  if (is("failed_calls")) {
    cudaMemcpy(data + 1, fresh, 1024, cudaMemcpyDefault);         // fault: failed_calls
    cudaMemcpy(in_host_memory, data, 4, cudaMemcpyHostToDevice);  // fault: failed_calls
    cudaMemcpyToSymbol(steps, in_host_memory, 16);                // fault: failed_calls
    for (int i = 0; i < 3; ++i) cudaFree(fresh);                  // fault: failed_calls
    cudaMalloc(&fresh, 1ULL << 32);                               // fault: failed_calls
    double_each<<<1, 8>>>(data);
  }
  if (is("host_reads_device")) return *static_cast<volatile int*>(data);
  if (is("long_symbol_copy")) return std::puts(cudaGetErrorName(cudaMemcpyToSymbol(steps, in_host_memory, 16))), 0;
  if (is("large_block")) double_each<<<1, 2048>>>(data);  // fault: large_block
  if (is("dead_stream") || is("copy_in_dead_stream")) cudaStreamDestroy(apart);
  if (is("dead_stream")) double_each<<<1, 8, 0, apart>>>(data);  // fault: dead_stream
  if (is("copy_in_dead_stream")) cudaMemcpyAsync(data, in_host_memory, 4, cudaMemcpyDefault, apart);
  if (is("launch_beside_capture")) {
    cudaStreamCreate(&apart);
    cudaStreamBeginCapture(apart, cudaStreamCaptureModeGlobal);
    double_each<<<1, 8>>>(data);  // fault: launch_beside_capture
  }
  if (is("quick_exit")) double_each<<<1, 8>>>(data), std::_Exit(0);
  if (is("small_heap")) cudaDeviceSetLimit(cudaLimitMallocHeapSize, 3 << 20);
  if (is("small_heap") || is("default_heap")) drain_heap<<<1, 1>>>(data);

  if (is("variable_race")) add_to_total<<<4, 1>>>();
  if (is("tile_reused")) reuse_tile<<<1, 64>>>(data);
  if (is("same_value")) raise_flag<<<3, 40>>>(data);
  if (is("test_then_atomic")) lower_if_needed<<<1, 48>>>(data);
  if (is("read_among_atomics")) count_then_read<<<1, 48>>>(data);
  if (is("swap_loop")) add_by_swapping<<<3, 50>>>(data);
  if (is("volatile_sum")) sum_in_step<<<1, 32>>>(data);
  if (is("fenced_flag") || is("unfenced_flag")) pass_by_flag<<<2, 1>>>(data, is("fenced_flag"));
  if (is("last_block")) last_block_adds<volatile int><<<5, 40>>>(data);
  if (is("last_block_by_l1")) last_block_adds<int><<<5, 40>>>(data);
  if (is("counter_reset") || is("early_reset")) last_block_resets<<<5, 40>>>(data, is("counter_reset") ? 4 : 2);
  if (is("kept_before_exchange")) keep_racing_read<false><<<8, 1>>>(data);
  if (is("kept_before_swap")) keep_racing_read<true><<<8, 1>>>(data);
  if (is("volatile_data_in_branch")) shift_in_place<<<4, 1>>>(data);
  if (is("chosen_load") || is("racing_choice")) load_by_condition<<<1, 64>>>(data, is("chosen_load") ? 32 : 33);
  if (is("lock")) take_turns<<<2, 40>>>(data);
  if (is("volatile_within_block")) pass_within_block<volatile int><<<1, 33>>>(data + 2, data);
  if (is("plain_within_block")) pass_within_block<int><<<1, 33>>>(data + 2, data);
  if (is("volatile_in_turn") || is("lock_without_acquire") || is("lock_without_release"))
    overwrite_in_turn<<<2, 1>>>(data + 2, data, !is("lock_without_acquire"), !is("lock_without_release"));
  if (is("unlock_by_store")) unlock_by_store<<<4, 1>>>(data);
  if (is("copy_not_landed")) {
    cudaMemcpy(data, in_host_memory, 256, cudaMemcpyHostToDevice);
    double_each<<<1, 8, 0, apart>>>(data);
  }
  if (is("first_copy_not_landed")) {
    cudaMemcpy(fresh, in_host_memory, 256, cudaMemcpyHostToDevice);
    double_each<<<1, 8, 0, apart>>>(fresh);
  }
  if (is("pool_memory_freed")) {
    cudaMallocAsync(&fresh, 64, apart);
    cudaMemsetAsync(fresh, 0, 64, apart);
    double_each<<<1, 8, 0, apart>>>(fresh);
    cudaFree(fresh);
  }

  if (is("absent_lane")) butterfly<<<1, 20>>>(data, 16);
  if (is("absent_lane_dropped")) butterfly<<<1, 16>>>(data, 8);
  if (is("split_warp")) scan_active_lanes<<<1, 32>>>(data);
  if (is("uncleared_counter")) append<<<1, 8>>>(fresh, data);
  if (is("unwritten_copy")) copy_ints<<<1, 8>>>(fresh, data);
  if (is("unwritten_shared")) mirror_half<<<1, 64>>>(data);
  if (is("settled_vote") || is("unsettled_vote")) vote_on<false><<<1, 32>>>(fresh, data, is("settled_vote"));
  if (is("settled_block_vote") || is("unsettled_block_vote"))
    vote_on<true><<<1, 64>>>(fresh, data, is("settled_block_vote"));
  if (is("padding")) copy_padded<<<1, 1>>>(reinterpret_cast<padded*>(fresh), data);
  if (is("wide_padding")) {
    make_particle<<<1, 1>>>(reinterpret_cast<particle*>(fresh));
    copy_particle<<<1, 1>>>(reinterpret_cast<particle*>(fresh), data);
  }
  auto* const rays = reinterpret_cast<ray*>(fresh);
  if (is("unset_fields") || is("unset_field") || is("unwritten_struct")) {
    start_ray<<<1, 1>>>(rays);
    bounce_ray<<<1, 1>>>(rays);
    copy_ray<<<1, 1>>>(rays, is("unwritten_struct") ? 3 : 0);
    read_rays<<<1, 1>>>(rays, data, is("unset_field"));
  }
  if (is("uncleared_bits")) set_bit<<<1, 1>>>(fresh);
  if (is("unset_scalar")) sum_from_anything<<<1, 1>>>(data, 3);
  if (is("unset_array") || is("set_array")) count_in_bins<<<1, 1>>>(data, is("set_array") ? 8 : 7);
  if (is("unset_and_unused")) leave_unset<<<1, 20>>>(rays, data, 5);
  if (is("awaited_copy") || is("unawaited_copy")) read_before_landing<<<1, 1>>>(data, is("awaited_copy"));
  if (is("unawaited_half")) read_half_before_landing<<<1, 1>>>(data);

  if (is("active_lanes")) count_active<<<1, 32>>>(data, 75);
  if (is("long_loop")) rotate_often<<<1, 256>>>(data, 6000);
  if (is("divergent_barrier")) part_at_barriers<<<1, 64>>>(data);
  if (is("barriers_in_one_line")) part_within_line<<<1, 64>>>(data);
  if (is("wrong_mask")) vote_in_branch<<<1, 32>>>(data);
  if (is("padded_matrix") || is("odd_stride")) load_matrix<<<1, 32>>>(data, is("odd_stride") ? 17 : 24, 32);
  if (is("divergent_matrix")) load_matrix<<<1, 32>>>(data, 16, 16);
  if (is("deadlock")) wait_for_ever<<<1, 1>>>(data);
  if (is("long_search")) search_until_found<<<1, 1>>>(data);
  if (is("counted_naps")) count_naps<<<1, 1>>>(data);
  if (is("chain_of_blocks")) wait_for_predecessor<<<60, 1>>>(data);
  if (is("fixed_grid")) meet_all<<<600, 1>>>(data);
  if (is("fixed_cooperative_grid")) {
    void* arguments[] = {&data};
    cudaLaunchCooperativeKernel(meet_all, 32, 1, arguments);
  }
  if (is("grid_beyond_device")) {
    cudaDeviceGetAttribute(&first, cudaDevAttrMultiProcessorCount, 0);
    meet_all<<<5 * first, 1, 48 << 10>>>(data);
  }
  if (is("assertion")) insist<<<1, 1>>>(data);
  if (is("host_polls")) {
    cudaMallocHost(&fresh, sizeof(int));
    *fresh = 0;
    answer_host<<<1, 1>>>(fresh);
    while (*static_cast<volatile int*>(fresh) == 0) {
    }
    return std::printf("%d\n", *fresh), 0;
  }
  if (is("host_awaits_function")) {
    static std::atomic<int> answer;
    cudaLaunchHostFunc(apart, [](void*) { answer = 5; }, nullptr);
    while (answer == 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return std::printf("%d\n", answer.load()), 0;
  }

  if (is("large_float")) to_int<<<1, 1>>>(data, 1e10F, 0);
  if (is("double_nan")) to_int<<<1, 1>>>(data, 0, NAN);
  if (is("byte_differences")) compare_bytes<<<1, 1>>>(data);
  if (is("texture")) fetch<<<1, 1>>>(data);
  if (is("conditional_node")) cudaGraphConditionalHandleCreate(nullptr, nullptr);
  if (is("repeated")) {
    cudaMemset(data, 1, 1);
    for (int i = 0; i < 10; ++i) double_each<<<1, 32>>>(data);
  }
  if (is("fails")) return 3;

  cudaDeviceSynchronize();
  cudaMemcpy(&first, data, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("%d\n", first);
}
