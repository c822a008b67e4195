// The runtime's calls for memory of two and three dimensions.
#include "cudart/runtime.hpp"

namespace lockstep::detail::engine {
namespace {

// One operation for each row, since what lies between the rows is not touched.
cudaError_t copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                      std::size_t height, cudaMemcpyKind kind, cudaStream_t stream, bool wait, const void* site) {
  if (width > to_pitch || width > from_pitch) return remembered(cudaErrorInvalidPitchValue);
  if (width == to_pitch && width == from_pitch) return copy(to, from, width * height, kind, stream, wait, site);
  for (std::size_t y = 0; y < height; ++y) {
    RETURN_IF_FAILED(copy(static_cast<std::byte*>(to) + y * to_pitch,
                          static_cast<const std::byte*>(from) + y * from_pitch, width, kind, stream, wait, site));
  }
  return cudaSuccess;
}

std::byte* start_of_plane(const cudaPitchedPtr& volume, cudaPos corner, std::size_t z) {
  return static_cast<std::byte*>(volume.ptr) + ((corner.z + z) * volume.ysize + corner.y) * volume.pitch + corner.x;
}

// No call here makes an array, so both sides are pitched memory.
cudaError_t copy_planes(const cudaMemcpy3DParms& given, cudaStream_t stream, bool wait, const void* site) {
  for (std::size_t z = 0; z < given.extent.depth; ++z) {
    RETURN_IF_FAILED(copy_rows(start_of_plane(given.dstPtr, given.dstPos, z), given.dstPtr.pitch,
                               start_of_plane(given.srcPtr, given.srcPos, z), given.srcPtr.pitch, given.extent.width,
                               given.extent.height, given.kind, stream, wait, site));
  }
  return cudaSuccess;
}

cudaError_t fill_rows(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                      cudaStream_t stream, bool wait, const void* site) {
  if (width > pitch) return remembered(cudaErrorInvalidValue);
  for (std::size_t y = 0; y < height; ++y)
    RETURN_IF_FAILED(fill(static_cast<std::byte*>(to) + y * pitch, value, width, stream, wait, site));
  return cudaSuccess;
}

cudaError_t fill_planes(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t stream, bool wait,
                        const void* site) {
  for (std::size_t z = 0; z < size.depth; ++z)
    RETURN_IF_FAILED(
        fill_rows(start_of_plane(to, {}, z), to.pitch, value, size.width, size.height, stream, wait, site));
  return cudaSuccess;
}

}  // namespace
}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaMallocPitch(void** address, std::size_t* pitch, std::size_t width, std::size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(address, *pitch * height);
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                         std::size_t height, cudaMemcpyKind kind) {
  return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, nullptr, true, __builtin_return_address(0));
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, stream, false, __builtin_return_address(0));
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* made, cudaExtent size) {
  *made = {nullptr, 0, size.width, size.height};
  return cudaMallocPitch(&made->ptr, &made->pitch, size.width, size.height * size.depth);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* given) {
  return copy_planes(*given, nullptr, true, __builtin_return_address(0));
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t stream) {
  return copy_planes(*given, stream, false, __builtin_return_address(0));
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent size) {
  return fill_planes(to, value, size, nullptr, true, __builtin_return_address(0));
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t stream) {
  return fill_planes(to, value, size, stream, false, __builtin_return_address(0));
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return fill_rows(to, pitch, value, width, height, nullptr, true, __builtin_return_address(0));
}

cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                              cudaStream_t stream) {
  return fill_rows(to, pitch, value, width, height, stream, false, __builtin_return_address(0));
}
