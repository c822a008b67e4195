// Passing each block's total to one collecting block, through scratch that may hold anything.
//
// A counter would need zeroing by an earlier launch, and a grid barrier costs a fence and three trips to L2. Here each
// 32-bit word of a total travels with its state in one 64-bit atomic, so no fence is needed, and garbage is ruled out
// by the order in which all threads see the writes to one address:
//   - the collector first writes `ready`, so whatever else it reads later is the sender's;
//   - the sender first writes `hello`, so a `ready` that it reads later is the collector's.
// If `hello` came second, the collector answers it with another `ready`. Once the sender has read a `ready`, the
// collector will write no more, and the total is safe there. All this happens while the sender reads its items.
// Each side waits for the other, so it needs a cooperative launch.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

template <class T>
class mailbox {
  static constexpr int words = words_of<T>::count;
  static constexpr std::uint64_t ready = 0, hello = 1, full = std::uint64_t{1} << 32;

 public:
  static constexpr std::size_t bytes = sizeof(std::uint64_t) * words;

  // Reading a partly written sector would wait for the rest to come from memory, so boxes are opened by whole sectors.
  __host__ __device__ static constexpr int to_open(int senders) { return (senders + 3) / 4 * 4; }

  __device__ mailbox(std::uint64_t* scratch, int sender) : word_(scratch + sender * words) {}

  __device__ void say_hello() const { write_all(hello); }
  __device__ void open() const { write_all(ready); }

  // What the box holds. Keeping the loads apart from the questions lets a thread work while they are under way.
  struct contents {
    std::uint64_t word[words];

    [[nodiscard]] __device__ bool is_ready() const {
      std::uint64_t any = ready;
      for (const std::uint64_t each : word) any |= each;
      return any == ready;
    }

    [[nodiscard]] __device__ bool is_full() const {
      std::uint64_t all = full;
      for (const std::uint64_t each : word) all &= each;
      return all == full;
    }

    [[nodiscard]] __device__ T total() const {
      words_of<T> total;
      for (int i = 0; i < words; ++i) total.word[i] = static_cast<std::uint32_t>(word[i]);
      return total.value();
    }
  };

  [[nodiscard]] __device__ contents look() const {
    contents seen;
    for (int i = 0; i < words; ++i) seen.word[i] = simt::atomic_load(word_ + i);
    return seen;
  }

  // Once it is ready, or at any time for a collector in a later launch.
  __device__ void send(const words_of<T>& total) const {
    for (int i = 0; i < words; ++i) simt::atomic_store(word_ + i, full | total.word[i]);
  }

  __device__ void answer_hello(const contents& seen) const {
    for (int i = 0; i < words; ++i) {
      if (seen.word[i] == hello) simt::atomic_store(word_ + i, ready);
    }
  }

 private:
  __device__ void write_all(std::uint64_t state) const {
    for (int i = 0; i < words; ++i) simt::atomic_store(word_ + i, state);
  }

  std::uint64_t* word_;
};

}  // namespace lockstep::detail
