// Bulk copies, tensor maps, graphs built by hand, and the host's use of memory that it shares with the device.
// As in cases.cu, `asynchronous_cases NAME` runs one case and prints a number. The correct ones also run on a GPU of
// compute capability 9.0.
#include <cuda.h>

#include <cstdio>
#include <cstring>
#include <fstream>

__device__ unsigned shared_address(const void* place) { return static_cast<unsigned>(__cvta_generic_to_shared(place)); }
__device__ void fence_shared() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ void fence_global() { asm volatile("fence.proxy.async.global;" ::: "memory"); }
__device__ void wait_for_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ void expect_bytes(long long* barrier, int bytes) {
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(barrier)) : "memory");
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), "r"(bytes)
               : "memory");
}

__device__ void wait_for_load(long long* barrier) {
  for (int done = 0; done == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(shared_address(barrier))
                 : "memory");
  }
}

// Proxy fences.

enum class fence {
  by_writers,
  by_copier,
  by_another,
  none,
  of_global_memory,
  before_barrier,
  after_barrier,
  then_writes
};

__global__ void store_tile(int* data, fence made) {
  __shared__ __align__(16) int tile[64];
  const bool copies = threadIdx.x == 0;
  if (!copies) tile[threadIdx.x - 1] = 7;  // fault: unfenced_store fence_of_other_space fence_too_early fence_too_late
  if (made == fence::by_writers || made == fence::then_writes || (made == fence::before_barrier && copies))
    fence_shared();
  if (made == fence::of_global_memory) fence_global();
  __syncthreads();
  if ((made == fence::by_copier && copies) || (made == fence::after_barrier && !copies)) fence_shared();
  if (made == fence::by_another && threadIdx.x == 1) fence_shared();
  if (made == fence::by_another) __syncthreads();
  if (!copies) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(data), "r"(shared_address(tile))
               : "memory");
  if (made == fence::then_writes) tile[5] = 8;  // fault: source_overwritten
  wait_for_stores();
}

__global__ void load_after_stores(int* data, bool fences_shared, bool fences_global) {
  __shared__ __align__(16) int tile[4];
  __shared__ long long barrier;
  tile[0] = 1;  // fault: unfenced_target
  data[4] = 9;  // fault: unfenced_source
  if (fences_shared) fence_shared();
  if (fences_global) fence_global();
  expect_bytes(&barrier, 16);
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];" ::"r"(
                   shared_address(tile)),
               "l"(data + 4), "r"(shared_address(&barrier))
               : "memory");
  wait_for_load(&barrier);
  *data = tile[0];
}

// Thread 32 hands the tile back to thread 0, which refills it.
__global__ void refill_tile(int* data, bool fences) {
  __shared__ __align__(16) int tile[4];
  __shared__ long long full, empty;
  if (threadIdx.x == 0) {
    tile[0] = 3;
    expect_bytes(&full, 16);
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&empty)) : "memory");
    fence_shared();
  }
  __syncthreads();
  if (threadIdx.x == 32) {
    *data = tile[0];  // fault: unfenced_refill
    if (fences) fence_shared();
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&empty)) : "memory");
  } else if (threadIdx.x == 0) {
    wait_for_load(&empty);
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];" ::"r"(
                     shared_address(tile)),
                 "l"(data + 4), "r"(shared_address(&full))
                 : "memory");
    wait_for_load(&full);
  }
}

// Tensor maps. The tensor has 2 planes of 12 rows of 38 floats, and a box has 2 planes of 8 rows.

constexpr int columns = 38, pitch = 40, rows = 12, tensor_items = 2 * rows * pitch;

__global__ void number_items(float* tensor) { tensor[threadIdx.x] = threadIdx.x + 1; }

// Loads a box, and stores it at another corner. The digest tells what lay where in shared memory.
__global__ void move_box(const __grid_constant__ CUtensorMap map, int* digest, int items, int x, int y, bool waits,
                         bool multicasts) {
  __shared__ __align__(1024) unsigned box[512];
  __shared__ long long barrier;
  expect_bytes(&barrier, 4 * items);
  fence_shared();
  if (multicasts) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes.multicast::cluster "
        "[%0], [%1, {%2, %3, 0}], [%4], 1;" ::"r"(shared_address(box)),
        "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, 0}], "
        "[%4];" ::"r"(shared_address(box)),
        "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier))
        : "memory");
  }
  if (waits) wait_for_load(&barrier);
  unsigned mixed = *digest;
  for (int i = 0; i < items; ++i) mixed = (mixed ^ mixed >> 15) * 31 + box[i];  // fault: unawaited_box
  *digest = mixed;
  asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.tile.bulk_group [%0, {12, 6, 1}], [%1];" ::"l"(&map),
               "r"(shared_address(box))
               : "memory");
  wait_for_stores();
}

__global__ void digest_tensor(const unsigned* tensor, int* digest) {
  unsigned mixed = *digest;
  for (int i = 0; i < tensor_items; ++i) mixed = (mixed ^ mixed >> 15) * 31 + tensor[i];
  *digest = mixed;
}

struct box_copy {
  unsigned swizzle = 0, step = 1;
  bool fills_with_nan = false, waits = true, multicasts = false;
  int x = 0, y = 0;
  cuuint64_t planes = 2;
};

void copy_box(int* digest, box_copy how) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  float* tensor = nullptr;
  cudaMalloc(&tensor, (how.planes == 2 ? 4 : 2) * tensor_items);
  number_items<<<1, how.planes == 2 ? tensor_items : tensor_items / 2>>>(tensor);
  const cuuint64_t sizes[] = {columns, rows, 2}, strides[] = {4 * pitch, 4 * pitch * rows};
  const cuuint32_t box[] = {how.swizzle == 0 ? 12 : 4U << how.swizzle, 8, 2}, steps[] = {1, how.step, 1};
  CUtensorMap map{};
  reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3, tensor, sizes, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CUtensorMapSwizzle(how.swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(how.fills_with_nan));
  move_box<<<1, 1>>>(map, digest, box[0] * ((8 + how.step - 1) / how.step) * 2, how.x, how.y, how.waits,
                     how.multicasts);
  digest_tensor<<<1, 1>>>(reinterpret_cast<unsigned*>(tensor), digest);
}

// Between blocks.

__device__ void meet_in_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__device__ unsigned in_block(unsigned rank, const void* place) {
  unsigned address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(place)), "r"(rank));
  return address;
}

// Block 0 sends four numbers to blocks 1 and 3, and block 3 sends two to block 2. Each adds what it has got.
__global__ void __cluster_dims__(4, 1, 1) send_in_cluster(const float* numbers, int* data, bool waits) {
  __shared__ __align__(16) float got[4];
  __shared__ long long barrier;
  expect_bytes(&barrier, blockIdx.x == 2 ? 8 : 16);
  meet_in_cluster();
  if (blockIdx.x == 0) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 16, [%2], "
        "10;" ::"r"(shared_address(got)),
        "l"(numbers), "r"(shared_address(&barrier))
        : "memory");
  } else if (blockIdx.x == 3) {
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];" ::"r"(
                     in_block(2, got)),
                 "f"(1.0F), "f"(7.0F), "r"(in_block(2, &barrier))
                 : "memory");
  }
  meet_in_cluster();
  if (blockIdx.x != 0 && (waits || blockIdx.x != 2)) wait_for_load(&barrier);
  if (blockIdx.x != 0) atomicAdd(data, got[1] * (blockIdx.x == 2 ? 100 : blockIdx.x));  // fault: unawaited_store
}

__global__ void add_in_bulk(int* data) {
  __shared__ __align__(16) int tile[4];
  for (int i = 0; i < 4; ++i) tile[i] = 10 * blockIdx.x + i;
  fence_shared();
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 16;" ::"l"(data),
               "r"(shared_address(tile))
               : "memory");
  wait_for_stores();
}

// Graphs.

__global__ void append_digit(int* data, int digit) {
  *data = *data * 10 + digit;  // fault: missing_edge host_reads_early host_writes_late
}

// A fill with 1, the digits 2 and 3 from nodes that are added in the other order, a child that adds 4, and a copy.
void run_graph(int* data, bool has_edge, bool updates) {
  int *number = data + 8, digit = 3;
  void* arguments[] = {&number, &digit};
  const cudaKernelNodeParams append{reinterpret_cast<void*>(append_digit), 1, 1, 0, arguments};
  const cudaMemsetParams one{number, 0, 1, 4, 1, 1};
  cudaGraph_t graph = nullptr, child = nullptr;
  cudaGraphNode_t fill, digits[2], joined, inner, nested, copy;
  cudaGraphCreate(&graph, 0), cudaGraphCreate(&child, 0);
  cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &one);
  cudaGraphAddKernelNode(&digits[1], graph, &fill, 1, &append);
  digit = 2, cudaGraphAddKernelNode(&digits[0], graph, &fill, 1, &append);
  if (has_edge) cudaGraphAddDependencies(graph, &digits[0], &digits[1], nullptr, 1);
  cudaGraphAddEmptyNode(&joined, graph, digits, 2);
  digit = 4, cudaGraphAddKernelNode(&inner, child, nullptr, 0, &append);
  cudaGraphAddChildGraphNode(&nested, graph, &joined, 1, child);
  cudaGraphAddMemcpyNode1D(&copy, graph, &nested, 1, data, number, sizeof(int), cudaMemcpyDefault);
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph, 0);
  if (cudaGraphExecUpdateResultInfo result; updates) {
    digit = 5, cudaGraphKernelNodeSetParams(digits[0], &append);
    cudaGraphExecUpdate(executable, graph, &result);
    cudaKernelNodeParams kept{};
    cudaGraphKernelNodeGetParams(digits[1], &kept);
    *static_cast<int*>(kept.kernelParams[1]) += 3;
    cudaGraphExecKernelNodeSetParams(executable, digits[1], &kept);
    const cudaMemsetParams seven{number, 0, 7, 4, 1, 1};
    cudaGraphExecMemsetNodeSetParams(executable, fill, &seven);
    cudaGraphExecMemcpyNodeSetParams1D(executable, copy, data, number, 1, cudaMemcpyDefault);
  }
  cudaGraphLaunch(executable, nullptr);
  cudaGraphLaunch(executable, nullptr);
}

// The host.

__managed__ int managed_total;
__global__ void count_managed() { atomicAdd(&managed_total, 1); }  // fault: variable_read_early
__global__ void read_after_flag(volatile int* flag, const int* value, int* data) {
  while (*flag == 0) {
  }
  __threadfence_system();
  *data = *value;
}

// One half of a pinned buffer goes to a file and back, while a copy of the other half is pending.
int pass_through_file(int* data, bool overwrites_source) {
  constexpr int half = 8192;
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 8 * half);
  for (int i = 0; i < 2 * half; ++i) pinned[i] = i;
  std::FILE* file = std::tmpfile();
  cudaMemcpyAsync(data, pinned, 4, cudaMemcpyHostToDevice);  // fault: file_read_early
  if (!std::ofstream("/dev/null").write(reinterpret_cast<char*>(pinned), 4 * half)) return -1;
  if (std::fwrite(pinned + half, 4, half, file) != half) return -2;
  std::fseek(file, 4096, SEEK_SET);
  int* const target = pinned + (overwrites_source ? 0 : half);
  if (std::fread(target, 4, half / 2, file) != half / 2) return -3;  // fault: file_read_early
  cudaDeviceSynchronize();
  return pinned[half + 1];
}

int main(int count, char** words) {
  const auto is = [&](const char* name) { return count == 2 && std::strcmp(words[1], name) == 0; };
  int *data = nullptr, *managed = nullptr, *pinned = nullptr, first = 0;
  cudaMalloc(&data, 1024);
  cudaMemset(data, 0, 1024);
  cudaMallocManaged(&managed, 3 * 4096);
  cudaMallocHost(&pinned, 64);
  cudaDeviceSynchronize();
  managed[0] = 4, managed[1] = 0, managed[2048] = 5;

  const char* const stores[] = {"fenced_by_writers",    "fenced_by_copier", "fenced_by_another", "unfenced_store",
                                "fence_of_other_space", "fence_too_early",  "fence_too_late",    "source_overwritten"};
  for (int i = 0; i < 8; ++i) {
    if (is(stores[i])) store_tile<<<1, 65>>>(data, fence(i));
  }
  if (is("fenced_load") || is("unfenced_target") || is("unfenced_source"))
    load_after_stores<<<1, 1>>>(data, !is("unfenced_target"), !is("unfenced_source"));
  if (is("fenced_refill") || is("unfenced_refill")) refill_tile<<<1, 64>>>(data, is("fenced_refill"));

  if (is("box_over_edges")) copy_box(data, {.x = -4, .y = -2}), copy_box(data, {.x = 32, .y = 7});
  if (is("box_with_nans")) copy_box(data, {.fills_with_nan = true, .x = 32, .y = 7});
  if (is("box_of_every_third_row")) copy_box(data, {.step = 3, .y = 1});
  if (is("multicast_box")) copy_box(data, {.step = 3, .multicasts = true, .y = 1});
  for (unsigned swizzle = 1; swizzle <= 3 && is("swizzled_boxes"); ++swizzle)
    copy_box(data, {.swizzle = swizzle, .x = 4});
  if (is("unawaited_box")) copy_box(data, {.waits = false});
  if (is("misaligned_box")) copy_box(data, {.x = 1});
  if (is("tensor_beyond_allocation")) copy_box(data, {.planes = 1});

  if (is("sent_in_cluster") || is("unawaited_store")) {
    number_items<<<1, 4>>>(reinterpret_cast<float*>(data + 4));
    send_in_cluster<<<4, 1>>>(reinterpret_cast<float*>(data + 4), data, is("sent_in_cluster"));
  }
  if (is("added_in_bulk")) add_in_bulk<<<4, 1>>>(data);

  if (is("graph") || is("missing_edge") || is("updated_graph"))
    run_graph(data, !is("missing_edge"), is("updated_graph"));

  if (is("host_reads_early") || is("host_writes_late") || is("host_waits") || is("host_beside_kernel")) {
    append_digit<<<1, 1>>>(managed, 2);
    if (is("host_waits")) cudaStreamSynchronize(nullptr);
    if (is("host_writes_late")) managed[0] = 1;  // fault: host_writes_late
    if (is("host_beside_kernel")) managed[1] = managed[2048], append_digit<<<1, 1>>>(managed + 1, 3);
    if (is("host_reads_early")) return std::printf("%d\n", managed[0]), 0;  // fault: host_reads_early
    if (is("host_beside_kernel") || is("host_writes_late")) cudaDeviceSynchronize();
    return std::printf("%d\n", managed[0] + managed[1]), 0;
  }
  if (is("variable_read_early")) {
    count_managed<<<1, 8>>>();
    return std::printf("%d\n", managed_total), 0;  // fault: variable_read_early
  }
  if (is("pinned_read_early")) {
    cudaMemcpyAsync(pinned, data, 64, cudaMemcpyDeviceToHost);  // fault: pinned_read_early
    return std::printf("%d\n", pinned[3]), 0;                   // fault: pinned_read_early
  }
  if (is("file_beside_copy") || is("file_read_early"))
    return std::printf("%d\n", pass_through_file(data, is("file_read_early"))), 0;
  if (is("host_raises_flag")) {
    pinned[0] = 0;
    read_after_flag<<<1, 1>>>(pinned, pinned + 1, data);
    pinned[1] = 6;
    __atomic_store_n(pinned, 1, __ATOMIC_RELEASE);
  }

  cudaMemcpy(&first, data, sizeof(int), cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError()) return std::puts(cudaGetErrorName(error)), 1;
  std::printf("%d\n", first);
}
