// The privatised tables in which a block counts, in shared memory. A table has:
//   bytes_for(bins)    its size, for a block with this many bins
//   window_items       the most items that a thread may add between two flushes
//   loads              the loads that each thread keeps in flight
//   binner()           maps an item to the argument of add()
//   clear(), add(bin), flush(), with a barrier between each and the next
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/histogram/bins.cuh>

namespace lockstep::detail {

template <class Binner, class Counter>
struct histogram_target {
  Binner binner;
  Counter* counts;
  unsigned bins;
  unsigned slice_bins;  // the bins of one block, if it has a counter for each
  bool is_cleared;      // if not, there is a single block, which stores every count

  __device__ void add(unsigned bin, unsigned count) const { simt::atomic_add(counts + bin, count); }
};

__device__ inline unsigned* shared_counters() { return &simt::shared<unsigned>(); }

// In effect no limit: the kernel flushes after 2^30 items in any case, so no counter overflows.
inline constexpr int unlimited_window = 1 << 30;

// A counter for each bin of the block's slice, and one more for all other items. Hopper merges the increments of lanes
// that hit the same counter, so a hot bin is no slower than others.
template <class Target>
class bin_table {
 public:
  static constexpr int window_items = unlimited_window, loads = 4;
  static constexpr std::size_t bytes_for(unsigned bins) { return (bins + std::size_t{1}) * sizeof(unsigned); }

  __device__ explicit bin_table(Target& target)
      : target_(target),
        first_(blockIdx.y * target.slice_bins),
        size_(smaller(target.slice_bins, target.bins - first_)) {}

  __device__ void clear() const {
    for (unsigned i = threadIdx.x; i <= size_; i += blockDim.x) shared_counters()[i] = 0;
  }

  [[nodiscard]] __device__ auto& binner() const { return target_.binner; }
  __device__ void add(unsigned bin) const { atomicAdd(shared_counters() + smaller(bin - first_, size_), 1U); }

  // Blocks start at different bins, so that their atomics do not contend for the same cache lines.
  __device__ void flush() const {
    const unsigned start = blockIdx.x * 32 * 5 % size_ / 32 * 32;
#pragma unroll 4
    for (unsigned step = threadIdx.x; step < size_; step += blockDim.x) {
      const unsigned i = start + step - (start + step >= size_ ? size_ : 0), count = shared_counters()[i];
      if (!target_.is_cleared) {
        target_.counts[i] = count;
      } else if (count != 0) {
        target_.add(first_ + i, count);
      }
    }
  }

 private:
  Target& target_;
  unsigned first_, size_;
};

// A direct-mapped cache of counters, for more bins than shared memory holds. The first bin to hash to a slot keeps it
// until the next flush, and the others use global atomics. A hot bin, whose global atomics would contend, nearly always
// gets there first.
template <class Target>
class bin_cache {
  static constexpr unsigned slot_bits = 11, slots = 1U << slot_bits;

 public:
  static constexpr int window_items = 256, loads = 2;
  static constexpr std::size_t bytes_for(unsigned /*bins*/) { return std::size_t{2} * slots * sizeof(unsigned); }

  __device__ explicit bin_cache(Target& target) : target_(target) {}

  __device__ void clear() const {
    for (unsigned i = threadIdx.x; i < slots; i += blockDim.x) owners()[i] = no_bin, shared_counters()[i] = 0;
    simt::wait_for_previous_kernel();
  }

  [[nodiscard]] __device__ auto& binner() const { return target_.binner; }

  __device__ void add(unsigned bin) const {
    if (bin >= target_.bins) return;
    const unsigned slot = bin * 0x9e3779b1U >> (32 - slot_bits);
    unsigned owner = simt::atomic_load<simt::order::relaxed, simt::scope::block>(owners() + slot);
    if (owner == no_bin) owner = atomicCAS(owners() + slot, no_bin, bin);
    if (owner == bin || owner == no_bin) {
      atomicAdd(shared_counters() + slot, 1U);
    } else {
      target_.add(bin, 1);
    }
  }

  __device__ void flush() const {
    for (unsigned i = threadIdx.x; i < slots; i += blockDim.x) {
      if (owners()[i] != no_bin) target_.add(owners()[i], shared_counters()[i]);
    }
  }

 private:
  __device__ static unsigned* owners() { return shared_counters() + slots; }

  Target& target_;
};

// For one-byte items. It counts each of the 256 values, and maps them to bins only in the flush. Bytes arrive at four
// times the rate of floats, so each counter is replicated to reduce bank conflicts.
template <class Target, class Item>
class byte_table {
  static constexpr unsigned values = 256, copies = 16;

 public:
  static constexpr int window_items = unlimited_window, loads = 4;
  static constexpr std::size_t bytes_for(unsigned /*bins*/) { return std::size_t{values} * copies * sizeof(unsigned); }

  __device__ explicit byte_table(Target& target) : target_(target) {}

  __device__ void clear() const {
    for (unsigned i = threadIdx.x; i < values * copies; i += blockDim.x) shared_counters()[i] = 0;
  }

  struct value_of_byte {
    __device__ unsigned operator()(const Item& item) const { return from_bits<std::uint8_t>(item); }
  };
  __device__ static value_of_byte binner() { return {}; }
  __device__ static void add(unsigned value) {
    atomicAdd(shared_counters() + threadIdx.x % copies + value * copies, 1U);
  }

  __device__ void flush() const {
    for (unsigned value = threadIdx.x; value < values; value += blockDim.x) {
      unsigned count = 0;
#pragma unroll
      for (unsigned i = 0; i < copies; ++i) count += shared_counters()[value * copies + (value / 2 + i) % copies];
      if (count == 0) continue;
      const unsigned bin = target_.binner(from_bits<Item>(static_cast<std::uint8_t>(value)));
      if (bin < target_.bins) target_.add(bin, count);
    }
  }

 private:
  Target& target_;
};

}  // namespace lockstep::detail
