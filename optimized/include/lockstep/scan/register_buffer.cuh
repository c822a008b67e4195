// Holds the contents of a warp's shared-memory buffer in the warp's registers, while the buffer is used for another
// tile.
#pragma once

#include <cstdint>

#include <lockstep/common/block.cuh>

namespace lockstep::detail {

// All lanes call its functions together. The bytes are held as rows of one 16-byte vector for each lane, and the
// remainder as single words.
template <int Bytes>
class register_buffer {
  static_assert(Bytes % 16 == 0, "a buffer holds whole vectors");
  static constexpr int row_bytes = 32 * sizeof(uint4), rows = Bytes / row_bytes, leftover_words = Bytes % row_bytes / 4;

 public:
  // Call this before the first swap, which reads the whole buffer even if a warp tile has filled only part of it.
  __device__ static void clear(unsigned char* buffer) {
    for (int i = warp::lane(); i < Bytes / 16; i += 32) reinterpret_cast<uint4*>(buffer)[i] = uint4{};
    __syncwarp();
  }

  __device__ void swap_with(unsigned char* buffer) {
    const auto swap = [](auto& held, auto& stored) {
      const auto taken = stored;
      stored = held, held = taken;
    };
#pragma unroll
    for (int row = 0; row < rows; ++row) swap(vectors_[row], reinterpret_cast<uint4*>(buffer)[32 * row + warp::lane()]);
    auto* leftover = reinterpret_cast<std::uint32_t*>(buffer + rows * row_bytes);
#pragma unroll
    for (int first = 0; first < leftover_words; first += 32) {
      if (first + warp::lane() < leftover_words) swap(words_[first / 32], leftover[first + warp::lane()]);
    }
    __syncwarp();
  }

 private:
  uint4 vectors_[larger(rows, 1)]{};
  std::uint32_t words_[larger(divide_up(leftover_words, 32), 1)]{};
};

}  // namespace lockstep::detail
