// A key with its position as a tie-break. No two are equal, so any correct sort of them is stable, and a splitter can
// divide a run of equal keys.
#pragma once

#include <cstdint>

namespace lockstep::detail {

template <class RadixKey>
struct alignas(sizeof(RadixKey) == 4 ? 8 : 16) positioned_key {
  std::uint32_t position;
  RadixKey bits;

  // Wide keys are compared by subtraction, which compiles to one instruction for each word.
  __device__ bool operator<(const positioned_key& other) const {
    if constexpr (sizeof(RadixKey) == 4) {
      return (std::uint64_t{bits} << 32 | position) < (std::uint64_t{other.bits} << 32 | other.position);
    } else {
      const auto low = [](const positioned_key& key) {
        return __int128_t{static_cast<std::uint64_t>(key.bits)} << 32 | key.position;
      };
      __int128_t difference = low(*this) - low(other);
      if constexpr (sizeof(RadixKey) == 16)
        difference = (difference >> 96) + static_cast<__int128_t>((bits >> 64) - (other.bits >> 64));
      return static_cast<std::int32_t>(difference >> 96) < 0;
    }
  }
};

}  // namespace lockstep::detail
