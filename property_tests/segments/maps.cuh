// Items whose operator does not commute, so that a scan shows any item out of its place.
#pragma once

#include <cuda_runtime_api.h>

namespace lockstep::testing {

// x -> a * x + b on 16 bits, with a and b in one word. The factor is made odd, so that it forgets nothing.
struct compose_maps {
  __host__ __device__ unsigned operator()(unsigned f, unsigned g) const {
    const unsigned factor = g >> 16 | 1;
    return factor * (f >> 16 | 1) << 16 | ((factor * (f & 0xffff) + g) & 0xffff);
  }
};

inline constexpr unsigned some_map = 0x12357777;

}  // namespace lockstep::testing
