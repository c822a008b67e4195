// How a tile learns where its keys go: for each digit, it adds up what the tiles before it have published, back to one
// that already knows its own sum (Merrill and Garland's decoupled look-back; Adinets and Merrill's Onesweep).
//
// The records lie in a ring of fixed size. It stays in L2, and scratch does not grow with the count. Each word carries
// its own state and a tag for its step and lap, so it needs no fence, and the ring is cleared only once.
#pragma once

#include <cstdint>

#include <lockstep/common/numbers.cuh>
#include <lockstep/simt.cuh>
#include <lockstep/sort/digits.cuh>

namespace lockstep::detail {

struct tile_ring {
  static constexpr int slots = 1024;
  static constexpr int count_bits = 47;

  std::uint64_t (*record)[digit_values];
  // For each slot, the tag of the last tile there that has finished looking back.
  std::uint32_t* finished;
};

// By the threads that own a digit.
class look_back {
  // A tile looks no further back than this, so a slot has few readers.
  static constexpr int reach = digit_values - 1;
  static constexpr std::uint64_t inclusive = std::uint64_t{1} << tile_ring::count_bits;

 public:
  __device__ look_back(tile_ring ring, int step, int tile) : ring_(ring), step_(step), tile_(tile) {}

  // The slot's last tile, and each that may read it, must be done: a thread waits for each. Then comes a barrier.
  __device__ void wait_for_slot() const {
    if (tile_ < tile_ring::slots) return;
    const int user = tile_ - tile_ring::slots + static_cast<int>(threadIdx.x);
    while (simt::atomic_load<simt::order::acquire>(&ring_.finished[slot(user)]) != tag(user)) simt::pause();
  }

  __device__ void publish_own(std::uint32_t count) const { publish(count); }
  __device__ void publish_inclusive(std::int64_t sum) const { publish(inclusive | static_cast<std::uint64_t>(sum)); }

  // Not for tile 0. Several records are asked for at once, since each answer takes a trip to L2.
  template <int window>
  [[nodiscard]] __device__ std::int64_t sum_before() const {
    const int furthest = larger(tile_ - reach, 0);
    std::uint64_t sum = 0;
    for (int next = tile_ - 1;; simt::pause()) {
      std::uint64_t seen[window];
#pragma unroll
      for (int i = 0; i < window; ++i) seen[i] = simt::atomic_load(word(larger(next - i, furthest)));
#pragma unroll
      for (const std::uint64_t each : seen) {
        if (each >> (tile_ring::count_bits + 1) != tag(next)) break;
        if ((each & inclusive) != 0) return static_cast<std::int64_t>(sum + each % inclusive);
        if (next == furthest) break;
        sum += each % inclusive;
        --next;
      }
    }
  }

  // By one thread, after a barrier that follows publish_inclusive().
  __device__ void finish() const { simt::atomic_store<simt::order::release>(&ring_.finished[slot(tile_)], tag(tile_)); }

 private:
  __device__ static unsigned slot(int tile) { return static_cast<unsigned>(tile) % tile_ring::slots; }

  // It differs from 0, and from that of the slot's tile before: one of the last lap, or of an earlier step.
  [[nodiscard]] __device__ std::uint32_t tag(int tile) const {
    return static_cast<unsigned>(step_ + 1) * 2 + static_cast<unsigned>(tile) / tile_ring::slots % 2;
  }

  [[nodiscard]] __device__ std::uint64_t* word(int tile) const { return &ring_.record[slot(tile)][threadIdx.x]; }

  __device__ void publish(std::uint64_t content) const {
    simt::atomic_store(word(tile_), std::uint64_t{tag(tile_)} << (tile_ring::count_bits + 1) | content);
  }

  tile_ring ring_;
  int step_, tile_;
};

}  // namespace lockstep::detail
