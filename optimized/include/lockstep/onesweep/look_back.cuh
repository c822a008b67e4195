// Onesweep's decoupled look-back (Merrill and Garland; Adinets and Merrill). For each digit, a tile sums the counts
// that earlier tiles have published, back to the nearest inclusive prefix.
//
// Each step back is a round trip to L2, and a whole wave may start at once. So tiles form groups of eight, and the last
// tile of each is its leader, which publishes the group's total. A tile reads the earlier tiles of its own group, and
// then the earlier groups' leaders, up to eight at a time.
//
// The look-back slots form a ring of fixed size, so they stay in L2 and scratch does not grow with the count. Each word
// holds its own status, and a tag for its step and its lap of the ring. So it needs no fence, and the ring is cleared
// only once.
#pragma once

#include <cstdint>

#include <lockstep/common/numbers.cuh>
#include <lockstep/radix/key_bits.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

struct look_back_ring {
  static constexpr int max_slots = 1024;
  static constexpr int count_bits = 47;

  std::uint64_t (*record)[digit_values];
  // For each slot, the tag of the last tile there that has finished looking back.
  std::uint32_t* finished;
};

// Used by the threads that own a digit.
template <int Slots>
class look_back {
  static constexpr int group = 8;
  // A tile looks back fewer tiles than this, which bounds the readers of a slot.
  static constexpr int reach = smaller(Slots / 2, int{digit_values});
  static constexpr int tag_shift = look_back_ring::count_bits + 1;
  static constexpr std::uint64_t inclusive = std::uint64_t{1} << look_back_ring::count_bits;

 public:
  __device__ look_back(look_back_ring ring, int step, int tile)
      : ring_(ring), step_(step), tile_(tile), first_in_group_(tile / group * group) {}

  // Waits until the slot's previous tile, and every tile that may read it, has finished looking back. Each thread waits
  // for one of them, and a barrier must follow.
  __device__ void wait_for_slot() const {
    if (tile_ < Slots || (reach < digit_values && threadIdx.x >= reach)) return;
    const int user = tile_ - Slots + static_cast<int>(threadIdx.x);
    while (simt::atomic_load<simt::order::acquire>(&ring_.finished[slot(user)]) != tag(user)) simt::pause();
  }

  __device__ void publish_count(std::uint32_t count) const {
    if (!is_group_leader()) publish(count);
  }

  // The number of keys with this thread's digit in all earlier tiles. `count` is the number in this tile.
  [[nodiscard]] __device__ std::int64_t exclusive_sum(std::uint32_t count) const {
    std::uint64_t sum = sum_within_group();
    if (first_in_group_ > 0) {
      if (is_group_leader()) publish(sum + count);
      sum += sum_of_earlier_groups();
    }
    if (is_group_leader()) publish(inclusive | (sum + count));
    return static_cast<std::int64_t>(sum);
  }

  // Called by one thread, after a barrier that follows exclusive_sum().
  __device__ void finish() const { simt::atomic_store<simt::order::release>(&ring_.finished[slot(tile_)], tag(tile_)); }

 private:
  [[nodiscard]] __device__ bool is_group_leader() const { return tile_ == first_in_group_ + group - 1; }

  [[nodiscard]] __device__ std::uint32_t sum_within_group() const {
    for (;; simt::pause()) {
      std::uint64_t seen[group - 1];
#pragma unroll
      for (int i = 0; i < group - 1; ++i) {
        seen[i] = first_in_group_ + i < tile_ ? simt::atomic_load(word(first_in_group_ + i)) : tagged(0);
      }
      std::uint64_t differences = 0;
      std::uint32_t sum = 0;
#pragma unroll
      for (const std::uint64_t each : seen) {
        differences |= each ^ tagged(0);
        sum += static_cast<std::uint32_t>(each);
      }
      if (differences >> tag_shift == 0) return sum;
    }
  }

  [[nodiscard]] __device__ std::uint64_t sum_of_earlier_groups() const {
    int next = first_in_group_ - 1;
    const int furthest = larger(next - (reach - 2 * group), group - 1);
    // After the first wave the tiles are spread out in time, and an inclusive sum is near.
    constexpr int widest = 8;
    const int window = tile_ < static_cast<int>(gridDim.x) ? widest : 3;
    for (std::uint64_t sum = 0;; simt::pause()) {
      std::uint64_t seen[widest];
#pragma unroll
      for (int i = 0; i < widest; ++i) {
        seen[i] = i < window && next - i * group >= furthest ? simt::atomic_load(word(next - i * group)) : 0;
      }
#pragma unroll
      for (const std::uint64_t each : seen) {
        if (each >> tag_shift != tag(next)) break;
        if ((each & inclusive) != 0) return sum + each % inclusive;
        if (next == furthest) break;
        sum += each % inclusive;
        next -= group;
      }
    }
  }

  __device__ static unsigned slot(int tile) { return static_cast<unsigned>(tile) % Slots; }

  // The tag is never 0, and differs from that of the slot's previous tile, which is from the previous lap or an earlier
  // step.
  [[nodiscard]] __device__ std::uint32_t tag(int tile) const {
    return static_cast<unsigned>(step_ + 1) * 2 + static_cast<unsigned>(tile) / Slots % 2;
  }

  [[nodiscard]] __device__ std::uint64_t tagged(std::uint64_t content) const {
    return std::uint64_t{tag(tile_)} << tag_shift | content;
  }

  [[nodiscard]] __device__ std::uint64_t* word(int tile) const { return &ring_.record[slot(tile)][threadIdx.x]; }
  __device__ void publish(std::uint64_t content) const { simt::atomic_store(word(tile_), tagged(content)); }

  look_back_ring ring_;
  int step_, tile_, first_in_group_;
};

}  // namespace lockstep::detail
