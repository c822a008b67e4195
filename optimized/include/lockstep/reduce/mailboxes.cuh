// Passing each block's total to one collecting block, through scratch that may hold anything.
//
// A counter would need zeroing by an earlier launch, and a grid barrier costs a fence and three trips to L2. Here each
// 32-bit word of a total travels with its state in one 64-bit atomic, so no fence is needed, and garbage is ruled out
// by the order in which all threads see the writes to one address:
//   - the collector first writes `empty`, so a `full` that it reads later is the sender's;
//   - the sender writes `full`, so an `empty` or `received` that it reads later is the collector's. On `empty` its word
//     was overwritten, and it sends that again.
// Each side waits for the other, so this needs a cooperative launch.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/common/storage.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

template <class T>
class mailboxes {
  static constexpr int words = words_of<T>::count;
  static constexpr std::uint64_t empty = 0, received = 1, full = std::uint64_t{1} << 32;

 public:
  static constexpr std::size_t bytes_for(int blocks) { return sizeof(std::uint64_t) * words * blocks; }

  __device__ mailboxes(std::uint64_t* storage, int blocks) : storage_(storage), blocks_(blocks) {}

  // By the thread that will collect from this sender.
  __device__ void clear(int sender) const {
    for (int i = 0; i < words; ++i) simt::atomic_store(box(sender, i), empty);
  }

  __device__ void send(int sender, const words_of<T>& total) const {
    for (int i = 0; i < words; ++i) simt::atomic_store(box(sender, i), full | total.word[i]);
  }

  // After send(), unless the box is known to have been cleared before it.
  __device__ void resend_until_received(int sender, const words_of<T>& total) const {
    for (;; simt::pause()) {
      std::uint64_t seen[words];
      for (int i = 0; i < words; ++i) seen[i] = simt::atomic_load(box(sender, i));
      if (seen[0] == received) return;
      for (int i = 0; i < words; ++i) {
        if (seen[i] == empty) simt::atomic_store(box(sender, i), full | total.word[i]);
      }
    }
  }

  [[nodiscard]] __device__ words_of<T> collect(int sender) const {
    words_of<T> total;
    for (;; simt::pause()) {
      std::uint64_t all = full;
      for (int i = 0; i < words; ++i) {
        const std::uint64_t seen = simt::atomic_load(box(sender, i));
        total.word[i] = static_cast<std::uint32_t>(seen);
        all &= seen;
      }
      if (all == full) break;
    }
    simt::atomic_store(box(sender, 0), received);
    return total;
  }

 private:
  // Neighbouring threads of the collector touch neighbouring addresses.
  [[nodiscard]] __device__ std::uint64_t* box(int sender, int word) const { return storage_ + word * blocks_ + sender; }

  std::uint64_t* storage_;
  int blocks_;
};

}  // namespace lockstep::detail
