// Finding the keys that are common, from a sample. Every block draws the same sample and settles each contest for a
// slot in the same way, so all get the same table without a word.
#pragma once

#include <cstdint>

#include <lockstep/sort/sample.cuh>

namespace lockstep::detail {

inline constexpr int tally_threads = 1024, most_tally_slots = 16384;

template <class Bits>
struct alignas(16) tally_shared {
  // A slot that no key has won holds 0, which is found only in slot 0.
  alignas(16) Bits keys[most_tally_slots];
  // The bids for each slot, and later the count of its key. One more word takes what is not to be counted.
  alignas(16) std::uint32_t words[most_tally_slots + 1];
  std::uint32_t warp_totals[32];
  std::uint32_t missed, claimed;
};

// The sample is rows of 32 neighbours.
__host__ __device__ inline std::uint32_t tally_sample_place(std::uint32_t n, std::uint32_t seed, std::uint32_t number) {
  return smaller(32 * scattered(seed + number / 32, divide_up(n, 32U)) + number % 32, n - 1);
}

// Each key has one slot. A new key takes it from the one before, unless that has come up again meanwhile.
template <class Bits>
class common_keys {
  static constexpr std::uint32_t settled = ~0U;

 public:
  // `slots` is a multiple of 4.
  __device__ explicit common_keys(int slots) : shared_(simt::shared<tally_shared<Bits>>()), slots_(slots) {}

  // Knuth's multiplicative hash, by the golden ratio.
  [[nodiscard]] __device__ std::uint32_t slot_of(Bits key) const {
    constexpr int below_top_word = 8 * sizeof(Bits) - 32;
    constexpr auto factor = static_cast<Bits>(0x9e3779b97f4a7c15U >> (32 - below_top_word));
    return __umulhi(static_cast<std::uint32_t>(key * factor >> below_top_word), slots_);
  }

  [[nodiscard]] __device__ bool holds(Bits key) const { return shared_.keys[slot_of(key)] == key; }

  // Each thread gives a key. Returns about what share of them repeat an earlier one. It holds barriers.
  __device__ float start(Bits sampled) {
    clear_words(reinterpret_cast<uint4*>(shared_.words), slots_ / 4);
    __syncthreads();
    atomicMax(&shared_.words[slot_of(sampled)], threadIdx.x + 1);
    __syncthreads();
    return static_cast<float>(__syncthreads_count(shared_.words[slot_of(sampled)] != threadIdx.x + 1)) / tally_threads;
  }

  // Returns the share of the last batch that the table held before it saw them. The counts end as zeros, after a
  // barrier.
  __device__ float learn(Bits sampled, const Bits* keys, std::uint32_t n, int batches, std::uint32_t seed) {
    constexpr int rows = 4;
    Bits next[rows];
    const auto draw = [&](int batch) {
#pragma unroll
      for (int k = 0; k < rows; ++k)
        next[k] = keys[tally_sample_place(n, seed, (batch * rows + k) * tally_threads + threadIdx.x)];
    };
    draw(0);
    clear_words(reinterpret_cast<uint4*>(shared_.keys), slots_ * int{sizeof(Bits)} / 16);
    __syncthreads();
    if (shared_.words[slot_of(sampled)] == threadIdx.x + 1) shared_.keys[slot_of(sampled)] = sampled;

    std::uint32_t held = 0;
#pragma unroll 1
    for (int batch = 0; batch < batches; ++batch) {
      Bits own[rows];
#pragma unroll
      for (int k = 0; k < rows; ++k) own[k] = next[k];
      if (batch + 1 < batches) draw(batch + 1);
      held = bid(own, (batch + 1) * rows * tally_threads + threadIdx.x);
    }

    held = warp::sum(held);
    if (warp::lane() == 0) shared_.warp_totals[warp::index()] = held;
    __syncthreads();
    for (int slot = static_cast<int>(threadIdx.x); slot < slots_; slot += tally_threads) {
      if (shared_.words[slot] != settled) shared_.keys[slot] = 0;
      shared_.words[slot] = 0;
    }
    held = warp::sum(shared_.warp_totals[warp::lane()]);
    __syncthreads();
    return static_cast<float>(held) / (rows * tally_threads);
  }

 private:
  // The highest bid wins a slot. Returns how many of the keys had theirs for good. It starts with a barrier.
  template <int Rows>
  __device__ std::uint32_t bid(const Bits (&keys)[Rows], std::uint32_t first_bid) {
    std::uint32_t bids[Rows], held = 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      const bool is_taken = shared_.words[slot_of(keys[k])] == settled, is_there = holds(keys[k]);
      bids[k] = is_taken ? 0 : is_there ? settled : first_bid + k * tally_threads;
      held += is_taken && is_there ? 1 : 0;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      if (bids[k] != 0) atomicMax(&shared_.words[slot_of(keys[k])], bids[k]);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      if (bids[k] != settled && shared_.words[slot_of(keys[k])] == bids[k]) shared_.keys[slot_of(keys[k])] = keys[k];
    }
    return held;
  }

  tally_shared<Bits>& shared_;
  int slots_;
};

}  // namespace lockstep::detail
