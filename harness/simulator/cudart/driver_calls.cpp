// The one function of the driver that has no counterpart in the runtime and that kernels depend on: the encoder of
// tensor maps. A program may link it, or ask the runtime for its address.
#include <cuda.h>

#include <cstring>

#include "cudart/runtime.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/tensor_map.hpp"

namespace lockstep::detail::ptx {
namespace {

std::uint8_t bytes_of_item(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8:
      return 1;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16:
      return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32:
    case CU_TENSOR_MAP_DATA_TYPE_INT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32:
      return 4;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64:
      return 8;
    default:
      refuse("tensor maps that convert or unpack their items");
  }
}

cudaError_t find_entry_point(const char* name, void** function, cudaDriverEntryPointQueryResult* status,
                             const void* site) {
  if (name == nullptr || function == nullptr) return engine::remembered(cudaErrorInvalidValue);
  if (std::strcmp(name, "cuTensorMapEncodeTiled") != 0)
    refuse(std::string("the driver's function ") + name, engine::source_lines(site));
  *function = reinterpret_cast<void*>(&cuTensorMapEncodeTiled);
  if (status != nullptr) *status = cudaDriverEntryPointSuccess;
  return cudaSuccess;
}

}  // namespace
}  // namespace lockstep::detail::ptx

// The limits are those that cuda.h gives for this function.
CUresult cuTensorMapEncodeTiled(CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  using namespace lockstep::detail::ptx;
  using lockstep::detail::engine::number_of;
  if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) refuse("interleaved tensor maps");
  if (swizzle > CU_TENSOR_MAP_SWIZZLE_128B) refuse("tensor maps that swizzle in units of more than 16 bytes");
  tensor_map map{.rank = static_cast<std::uint8_t>(rank),
                 .item_bytes = bytes_of_item(type),
                 .swizzle_bytes = static_cast<std::uint8_t>(swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << swizzle),
                 .fills_with_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                 .address = number_of(address)};
  if (encoded == nullptr || number_of(encoded) % 64 != 0 || rank < 1 || rank > 5 || map.address % 16 != 0 ||
      sizes == nullptr || (strides == nullptr && rank > 1) || box == nullptr || steps == nullptr ||
      (map.fills_with_nan && type < CU_TENSOR_MAP_DATA_TYPE_FLOAT16)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  std::uint64_t box_bytes = map.item_bytes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::uint64_t stride = axis == 0 ? map.item_bytes : strides[axis - 1];
    if (sizes[axis] - 1 >= 1ULL << 32 || box[axis] - 1 >= 256 || steps[axis] - 1 >= 8 || stride >= 1ULL << 40 ||
        (axis != 0 && stride % 16 != 0)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    if (axis == 0 && steps[0] != 1) refuse("a tensor map with a stride between the items of a row");
    map.sizes[axis] = static_cast<std::int64_t>(sizes[axis]);
    map.stride_bytes[axis] = static_cast<std::int64_t>(stride);
    map.steps[axis] = static_cast<std::uint8_t>(steps[axis]);
    map.box[axis] = static_cast<std::uint16_t>((box[axis] + steps[axis] - 1) / steps[axis]);
    box_bytes *= map.box[axis];
  }
  const std::uint32_t row_bytes = box[0] * map.item_bytes;
  if (row_bytes % 16 != 0 || (map.swizzle_bytes != 0 && row_bytes > map.swizzle_bytes) ||
      box_bytes > lockstep::detail::engine::most_shared_bytes) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (row_bytes < map.swizzle_bytes) refuse("a tensor map whose rows are shorter than its swizzle");
  *encoded = {};
  std::memcpy(static_cast<void*>(encoded), &map, sizeof map);
  return CUDA_SUCCESS;
}

extern "C" {

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* status) {
  return lockstep::detail::ptx::find_entry_point(name, function, status, __builtin_return_address(0));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* status) {
  return lockstep::detail::ptx::find_entry_point(name, function, status, __builtin_return_address(0));
}

}  // extern "C"
