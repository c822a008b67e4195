// -0 and +0 are equal keys, so they must come out in the order in which they went in. Where the input has both, they
// are copied from it again. Each warp of a grid of 1,024-thread blocks copies those of one stretch.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>

namespace lockstep::detail {

__device__ inline std::uint32_t warp_in_grid() { return blockIdx.x * 32 + warp::index(); }

template <class Bits>
struct warp_stretch {
  static constexpr int rows = 64 / sizeof(Bits);
  std::uint32_t length, begin, end;  // all warps have the same length, which the end of the keys may cut short

  __device__ explicit warp_stretch(std::uint32_t n)
      : length(divide_up(n, gridDim.x * 1024) * 32),
        begin(smaller(warp_in_grid() * length, n)),
        end(smaller(begin + length, n)) {}

  // How many of a batch's rows have a key for this lane, after `done` keys.
  [[nodiscard]] __device__ int rows_from(std::uint32_t done) const {
    const int left = static_cast<int>(end - begin - done) - warp::lane();
    return smaller(larger(left + 31, 0) / 32, int{rows});
  }

  __device__ void prefetch(const Bits* keys, std::uint32_t done) const {
    const int size = smaller(static_cast<int>(end - begin - done), 32 * rows);
    if (size > 0) prefetch_to_l2(keys + begin + done, size * int{sizeof(Bits)}, warp::lane(), 32);
  }

  __device__ void load(const Bits* keys, std::uint32_t done, Bits filler, Bits (&batch)[rows]) const {
    const int valid = rows_from(done);
    const Bits* own = keys + (begin + done + warp::lane());
    if (begin + done + 32 * rows <= end) {
#pragma unroll
      for (int k = 0; k < rows; ++k) batch[k] = own[32 * k];
    } else {
#pragma unroll
      for (int k = 0; k < rows; ++k) batch[k] = k < valid ? own[32 * k] : filler;
    }
  }
};

// In scratch, and zeroed first.
struct zero_board {
  std::uint32_t signs, keys_below;

  [[nodiscard]] __device__ bool are_mixed() const { return signs == 3; }
};

struct zero_scratch {
  std::uint32_t* reports;  // a word for each block
  std::uint32_t* places;   // for each warp, where its first zero goes
};

// Notes which zeros a thread has seen, without a branch.
template <class Code>
struct zero_watch {
  static constexpr Code sign = ~(~Code{0} >> 1);
  Code nearest[2]{1, 1};

  __device__ void see(Code raw) { nearest[0] = smaller(nearest[0], raw), nearest[1] = smaller(nearest[1], raw ^ sign); }

  // By whole warps.
  __device__ void report(zero_board& board) const {
    const std::uint32_t signs = warp::any_bits((nearest[0] == 0 ? 1U : 0) + (nearest[1] == 0 ? 2U : 0));
    if (warp::lane() == 0 && signs != 0) simt::atomic_or(&board.signs, signs);
  }
};

inline constexpr std::uint32_t no_zeros = ~0U;

// Of the keys of a warp's stretch.
template <class Coder>
class zero_count {
  using code = typename Coder::code;

 public:
  __device__ void see(const Coder& coder, code raw) {
    zeros_ += raw << 1 == 0 ? 1 : 0, below_ += coder.encode(raw) < ~code{0} >> 1 ? 1 : 0;
  }

  // It holds a barrier.
  __device__ void report(zero_board& board, const zero_scratch& scratch, std::uint32_t (&warp_totals)[32]) {
    in_block_ = block::sum_before(zeros_, warp_totals);
    if (threadIdx.x == 1023) scratch.reports[blockIdx.x] = in_block_ + zeros_;
    below_ = warp::sum(below_);
    if (warp::lane() == 0) simt::atomic_add(&board.keys_below, below_);
  }

  // After all blocks have reported and met.
  __device__ void note_place(const zero_board& board, const zero_scratch& scratch) const {
    std::uint32_t earlier = 0;
    for (std::uint32_t i = warp::lane(); i < blockIdx.x; i += 32) earlier += scratch.reports[i];
    const std::uint32_t place = __shfl_sync(all_lanes, in_block_, 0) + warp::sum(earlier) + board.keys_below;
    const bool has_zeros = warp::sum(zeros_) > 0;
    if (warp::lane() == 0) scratch.places[warp_in_grid()] = has_zeros ? place : no_zeros;
  }

 private:
  std::uint32_t zeros_ = 0, below_ = 0, in_block_ = 0;
};

template <class Bits, class Visit>
__device__ void for_each_key_of_warp(const Bits* input, std::uint32_t n, Bits filler, Visit visit) {
  const warp_stretch<Bits> own(n);
#pragma unroll 1
  for (std::uint32_t done = 0; own.begin + done < own.end; done += 32 * own.rows) {
    Bits keys[warp_stretch<Bits>::rows];
    own.load(input, done, filler, keys);
#pragma unroll
    for (const Bits key : keys) visit(key);
  }
}

template <class Bits>
__device__ void copy_zeros(const Bits* input, Bits* result, std::uint32_t n, const zero_scratch& scratch) {
  std::uint32_t next = scratch.places[warp_in_grid()];
  if (next == no_zeros) return;
  for_each_key_of_warp(input, n, Bits{1}, [&](Bits key) {
    const unsigned peers = __ballot_sync(all_lanes, key << 1 == 0);
    if (key << 1 == 0) result[next + __popc(peers & ((1U << warp::lane()) - 1))] = key;
    next += __popc(peers);
  });
}

}  // namespace lockstep::detail
