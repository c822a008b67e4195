// Every __shfl_*_sync in the code that follows becomes cuda::device::warp_shuffle_* with WARP_SHUFFLE defined, and
// inline PTX without. The toolkit's headers that declare shuffles of their own come first, and stay as they are.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/warp>

#include <cstdint>
#include <cstring>

namespace shuffles {

enum class from { lane, below, above, partner };

#ifdef WARP_SHUFFLE
template <from Where, int Width = 32, class T>
__device__ __forceinline__ T move(unsigned mask, T value, int which, int width) {
  if constexpr (Width > 1) {
    if (width < Width) return move<Where, Width / 2>(mask, value, which, width);
  }
  if constexpr (Where == from::lane) return cuda::device::warp_shuffle_idx<Width>(value, which, mask).data;
  if constexpr (Where == from::below) return cuda::device::warp_shuffle_up<Width>(value, which, mask).data;
  if constexpr (Where == from::above) return cuda::device::warp_shuffle_down<Width>(value, which, mask).data;
  if constexpr (Where == from::partner) return cuda::device::warp_shuffle_xor<Width>(value, which, mask).data;
}
#else
template <from Where, class T>
__device__ __forceinline__ T move(unsigned mask, T value, int which, int width) {
  const int bounds = (32 - width) << 8 | (Where == from::below ? 0 : 31);
  std::uint32_t words[(sizeof(T) + 3) / 4];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (std::uint32_t& word : words) {
#define SHUFFLE(mode)                                       \
  asm volatile("shfl.sync." mode ".b32 %0, %1, %2, %3, %4;" \
               : "=r"(word)                                 \
               : "r"(word), "r"(which), "r"(bounds), "r"(mask))
    if constexpr (Where == from::lane) SHUFFLE("idx");
    if constexpr (Where == from::below) SHUFFLE("up");
    if constexpr (Where == from::above) SHUFFLE("down");
    if constexpr (Where == from::partner) SHUFFLE("bfly");
#undef SHUFFLE
  }
  memcpy(&value, words, sizeof(T));
  return value;
}
#endif

// Narrow integers widen, as they do for the intrinsics.
template <from Where, class T>
__device__ __forceinline__ auto shuffle(unsigned mask, T value, int which, int width = 32) {
  return move<Where>(mask, +value, which, width);
}

}  // namespace shuffles

#define __shfl_sync ::shuffles::shuffle<::shuffles::from::lane>
#define __shfl_up_sync ::shuffles::shuffle<::shuffles::from::below>
#define __shfl_down_sync ::shuffles::shuffle<::shuffles::from::above>
#define __shfl_xor_sync ::shuffles::shuffle<::shuffles::from::partner>
