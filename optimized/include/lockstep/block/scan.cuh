// An exclusive sum over a block whose size is known only at run time, and helpers for such blocks.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>

namespace lockstep::detail::block {

__device__ inline int thread() { return static_cast<int>(threadIdx.x); }
__device__ inline int threads() { return static_cast<int>(blockDim.x); }
__device__ inline int warps() { return static_cast<int>(blockDim.x / 32); }

// Moves a warp-uniform value into a uniform register, by way of redux.sync. That frees a register in each thread, lets
// shared addresses add it at no cost, and tells the compiler that branches on it do not diverge. Select between values
// before this call, never after it: ptxas 13.0 miscompiles `c ? uniform(x) : y` into a predicated reduction that
// overwrites y even where c is false.
template <class Word>
__device__ Word uniform(Word value) {
  return static_cast<Word>(warp::reduce_or_word(static_cast<unsigned>(value)));
}

struct scan_storage {
  std::uint32_t warp_totals[32];
};

// An exclusive sum in two steps: supply(), a barrier, and then prefix() or total(). Another barrier must come before
// the storage is reused. Warps that have no value and need no result may skip both steps.
class exclusive_sum {
 public:
  __device__ explicit exclusive_sum(scan_storage& storage) : totals_(storage.warp_totals) {}

  // Called by whole warps, which must be the block's first.
  __device__ void supply(std::uint32_t value) {
    const std::uint32_t inclusive_total = warp::inclusive_sum(value);
    if (warp::lane() == 31) totals_[warp::index()] = inclusive_total;
    in_warp_ = inclusive_total - value;
  }

  __device__ void supply_zero() const {
    if (warp::lane() == 0) totals_[warp::index()] = 0;
  }

  // `warps` is how many supplied a value.
  [[nodiscard]] __device__ std::uint32_t prefix(int warps) const {
    return in_warp_ + total(smaller(warps, warp::index()));
  }
  [[nodiscard]] __device__ std::uint32_t total(int warps) const {
    return warp::sum(warp::lane() < warps ? totals_[warp::lane()] : 0);
  }

 private:
  std::uint32_t* totals_;
  std::uint32_t in_warp_ = 0;
};

}  // namespace lockstep::detail::block
