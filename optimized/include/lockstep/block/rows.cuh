// The warp-striped arrangement of a block's items: each warp takes `Rows` consecutive rows of 32.
#pragma once

#include <lockstep/block/scan.cuh>

namespace lockstep::detail::block {

// Hides a value from the optimiser. Otherwise it reassociates sums and recomputes them for each row, or hoists every
// row's position out of the loop over tiles and then spills them.
template <class Word>
__device__ __forceinline__ Word opaque(Word value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Rows are processed in branch-free batches of `Batch`, for instruction-level parallelism. Positions past the end of
// the last batch are padding, which goes through the same steps as real items.
template <int Rows, int Batch>
struct warp_rows {
  static constexpr int per_warp = 32 * Rows, per_batch = 32 * Batch;
  static_assert(Rows % Batch == 0);
  int size;
  int warp_number;
  int lane;
  int first;  // this thread's first position

  // Called by whole warps. `items` must be warp-uniform.
  __device__ explicit warp_rows(int items)
      : size(uniform(items)),
        warp_number(uniform(warp::index())),
        lane(warp::lane()),
        first(opaque(first_of_warp() + lane)) {}

  [[nodiscard]] __device__ int first_of_warp() const { return warp_number * per_warp; }
  [[nodiscard]] __device__ int position(int row) const { return first + 32 * row; }
  [[nodiscard]] __device__ bool has(int row) const { return 32 * row < size - position(0); }
  [[nodiscard]] __device__ bool warp_has(int row) const { return 32 * row < size - first_of_warp(); }
  [[nodiscard]] __device__ bool warp_is_full() const { return first_of_warp() + per_warp <= size; }
  [[nodiscard]] __device__ int active_warps() const { return static_cast<int>((size + per_warp - 1U) / per_warp); }
  [[nodiscard]] __device__ int padded_size() const {
    return static_cast<int>((size + per_batch - 1U) / per_batch * per_batch);
  }

  // Calls visit(first row) for each batch that the warp has, unrolled.
  template <class Visit>
  __device__ __forceinline__ void for_each_batch(Visit visit) const {
#pragma unroll
    for (int row = 0; row < Rows; row += Batch) {
      if (!warp_has(row)) break;
      visit(row);
    }
  }

  // Calls visit(row) for each row of those batches.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    for_each_batch([&](int row) {
#pragma unroll
      for (int k = 0; k < Batch; ++k) visit(row + k);
    });
  }
};

}  // namespace lockstep::detail::block
