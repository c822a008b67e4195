// Records the boxes that tensor maps load and store.
#pragma once

#include <cuda.h>

#include "copy_layouts.cuh"

constexpr int box_words = 2048;

struct corner {
  int at[5];
};

// Block 0 loads a box for both blocks, or for itself alone. Then it stores the box into the other tensor.
__global__ void __cluster_dims__(2, 1, 1)
    move_box(const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to, int rank, corner loaded,
             corner stored, unsigned offset, unsigned bytes, bool multicasts, std::uint32_t* result) {
  __shared__ __align__(1024) std::uint32_t tile[box_words];
  __shared__ std::uint64_t storage;
  const unsigned barrier = shared_address(&storage), box = shared_address(tile) + offset;
  result += blockIdx.x * box_words;
  copy_words(tile, result, box_words);
  if (threadIdx.x == 0) expect_bytes(barrier, blockIdx.x == 0 || multicasts ? bytes : 0);
  fence_and_meet();
#define WITH(map, place, code)                                                                                 \
  asm volatile(code ::"r"(box), "l"(&map), "r"(barrier), "r"(place.at[0]), "r"(place.at[1]), "r"(place.at[2]), \
               "r"(place.at[3]), "r"(place.at[4])                                                              \
               : "memory")
#define LOAD(number) "cp.async.bulk.tensor." #number "d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define MOVE(number, axes)                                                                                       \
  if (rank == number && blockIdx.x == 0 && threadIdx.x == 0) {                                                   \
    if (multicasts) WITH(from, loaded, LOAD(number) ".multicast::cluster [%0], [%1, {" axes "}], [%2], 3;");     \
    if (!multicasts) WITH(from, loaded, LOAD(number) " [%0], [%1, {" axes "}], [%2];");                          \
    wait_for_phase(barrier);                                                                                     \
    WITH(to, stored, "cp.async.bulk.tensor." #number "d.global.shared::cta.bulk_group [%1, {" axes "}], [%0];"); \
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");                        \
  }
  MOVE(1, "%3")
  MOVE(2, "%3, %4")
  MOVE(3, "%3, %4, %5")
  MOVE(4, "%3, %4, %5, %6")
  MOVE(5, "%3, %4, %5, %6, %7")
#undef MOVE
#undef LOAD
#undef WITH
  wait_for_phase(barrier);
  fence_and_meet();
  copy_words(result, tile, box_words);
}

// A random tensor and box. The box often hangs over the tensor's edges.
inline void record_box(int rank, CUtensorMapDataType type, unsigned item_bytes, unsigned swizzle) {
  const std::string name = "cp.async.bulk.tensor." + std::to_string(rank) + "d,type=" + std::to_string(type) +
                           ",swizzle=" + std::to_string(swizzle);
  std::mt19937 random = generator_for(name);
  const unsigned per_piece = 16 / item_bytes, pieces = swizzle == 0 ? 1 + random() % 5 : 1 << swizzle;
  cuuint64_t sizes[5] = {pieces * per_piece + random() % (2 * per_piece)}, strides[5] = {16 * (pieces + 3)};
  cuuint32_t box[5] = {pieces * per_piece}, steps[5] = {1};
  corner loaded{{(static_cast<int>(random() % 4) - 1) * static_cast<int>(per_piece)}};
  corner stored{{static_cast<int>(random() % 2 * per_piece)}};
  unsigned bytes = 16 * pieces;
  for (int axis = 1; axis < rank; ++axis) {
    const unsigned most = rank == 2 ? 24 : rank == 3 ? 6 : 2;
    box[axis] = 1 + most / 2 + random() % (most / 2), steps[axis] = random() % 4 == 0 ? 2 : 1;
    sizes[axis] = box[axis] + random() % 2, strides[axis] = strides[axis - 1] * sizes[axis];
    loaded.at[axis] = static_cast<int>(random() % 3) - 1, stored.at[axis] = static_cast<int>(random() % 2);
    bytes *= (box[axis] + steps[axis] - 1) / steps[axis];
  }
  const device_words source(random_words(random, strides[rank - 1] / 4));
  const device_words result(words(2 * box_words + source.count, 1));
  const auto fill = CUtensorMapFloatOOBfill(type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  const auto map_of = [&](void* tensor) {
    CUtensorMap map{};
    if (reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
            &map, type, rank, tensor, sizes, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
            CUtensorMapSwizzle(swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE, fill) != CUDA_SUCCESS) {
      std::fprintf(stderr, "%s: the tensor map is refused\n", name.c_str());
      std::exit(1);
    }
    return map;
  };
  const unsigned offset = random() % 8 * 128;
  move_box<<<2, 32>>>(map_of(source.data), map_of(result.data + 2 * box_words), rank, loaded, stored, offset, bytes,
                      random() % 2 == 0, result.data);
  record(name, result);
}

inline void record_boxes() {
  constexpr std::pair<CUtensorMapDataType, unsigned> types[] = {
      {CU_TENSOR_MAP_DATA_TYPE_UINT8, 1}, {CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2}, {CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2},
      {CU_TENSOR_MAP_DATA_TYPE_INT32, 4}, {CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4}, {CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8}};
  for (int rank = 5; rank >= 1; --rank) {
    for (const auto& [type, item_bytes] : types) {
      for (unsigned swizzle = 0; swizzle < 4; ++swizzle) record_box(rank, type, item_bytes, swizzle);
    }
  }
}
