// The histogram's kernels. Each block counts into a privatised table in shared memory (tables.cuh), and no block waits
// for another. A block repeats three phases for each window of the input:
//   1. Clear the table.
//   2. Count its share of the window.
//   3. Flush the table to the global counts with atomics.
#pragma once

#include <cstdint>

#include <lockstep/common/staging.cuh>
#include <lockstep/histogram/tables.cuh>
#include <lockstep/reduce/input.cuh>

namespace lockstep::detail {

inline constexpr int max_histogram_threads = 1024;

// Counts this thread's share of `size` loads. load(i) returns `Items` items, and item_of(loaded, k) extracts one. Each
// load is reissued as soon as its registers are free, so `Loads` stay in flight while the thread computes. Items that
// the fast path is unsure of are reloaded with read(index), which keeps the long exact path out of the unrolled loop.
template <int Loads, int Items, class Table, class Load, class ItemOf, class Read>
__device__ void count_share(unsigned thread, unsigned threads, unsigned size, Table& table, Load load, ItemOf item_of,
                            Read read) {
  using loaded_type = decltype(load(0U));
  auto&& binner = table.binner();
  words_of<loaded_type> loaded[Loads]{};
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    if (thread + i * threads < size) loaded[i] = words_of<loaded_type>::from(load(thread + i * threads));
  }
#pragma unroll 1
  for (unsigned first = thread; first < size; first += Loads * threads) {
    unsigned unsure = 0;
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      if (first + i * threads >= size) break;
#pragma unroll
      for (int k = 0; k < Items; ++k) {
        const bin_guess guess = guess_bin(binner, item_of(loaded[i].value(), k));
        table.add(guess.is_sure ? guess.bin : no_bin);
        // `unsure` has 32 bits. Only byte_table has more items in flight, and its bins are always sure.
        if (!guess.is_sure) unsure |= 1U << (i * Items + k) % 32;
      }
      if (const unsigned next = first + (Loads + i) * threads; next < size)
        loaded[i] = words_of<loaded_type>::from(load(next));
    }
    while (unsure != 0) {
      const unsigned bit = highest_bit(unsure);
      unsure ^= 1U << bit;
      table.add(binner(read((first + bit / Items * threads) * Items + bit % Items)));
    }
  }
}

// For at most 2^30 items from `first` on.
template <class Input, class Table>
__device__ void count_window(Input& input, std::int64_t first, unsigned size, unsigned thread, unsigned threads,
                             Table& table) {
  using item = value_t<Input>;
  if constexpr (packable<Input> && sizeof(item) == alignof(item)) {
    const vector_span<item> span(input + first, static_cast<int>(size));
    const item* aligned = input + first + span.head;
    count_share<Table::loads, pack<item>::size>(
        thread, threads, span.vectors, table,
        [&](unsigned i) { return pack<item>{reinterpret_cast<const uint4*>(aligned)[i]}; },
        [](const pack<item>& items, int k) { return items[k]; }, [&](unsigned i) { return aligned[i]; });
    if (thread < size - span.vectors * span.per_vector)
      table.add(table.binner()(input[first + span.leftover_item(static_cast<int>(thread))]));
  } else {
    const auto read = [&](unsigned i) { return read_item(input, first + i); };
    count_share<sizeof(item) <= 16 ? 2 * Table::loads : 1, 1>(
        thread, threads, size, table, read, [](const item& loaded, int /*k*/) { return loaded; }, read);
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Counter>
__global__ void clear_counts_kernel(Counter* counts, unsigned bins) {
  simt::let_next_kernel_start();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < bins; i += gridDim.x * blockDim.x) counts[i] = 0;
}

// The grid's y dimension is the slice of the bins. Blocks with the same x read the same items.
template <class Table, class Input, class Count, class Target>
__global__ void __launch_bounds__(max_histogram_threads, 1)
    histogram_kernel(Input input, Count count, int min_block_items, Target target) {
  // Blocks that the real count does not need exit at once. Block 0 always stays and waits for the clearing kernel, so
  // that this kernel never ends before it.
  if (blockIdx.y > 0) count.flag_bytes = 0;  // The first slice reports an overflow.
  const std::int64_t n = count.read();
  unsigned blocks = gridDim.x;
  if (n < std::int64_t{min_block_items} * blocks)
    blocks = larger(divide_up(static_cast<unsigned>(n), min_block_items), 1U);
  if (blockIdx.x >= blocks) return;
  const unsigned threads = blocks * blockDim.x;
  const std::int64_t window = smaller<std::int64_t>(std::int64_t{threads} * Table::window_items, 1 << 30);

  Table table(target);
  for (std::int64_t first = 0;; __syncthreads()) {
    table.clear();
    __syncthreads();
    count_window(input, first, static_cast<unsigned>(smaller(n - first, window)), blockIdx.x * blockDim.x + threadIdx.x,
                 threads, table);
    __syncthreads();
    simt::wait_for_previous_kernel();
    table.flush();
    first += window;
    if (first >= n) return;
  }
}

// For an output that cannot take atomics.
template <class Output>
__global__ void write_counts_kernel(const std::uint64_t* counts, Output output, unsigned bins) {
  simt::wait_for_previous_kernel();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < bins; i += gridDim.x * blockDim.x)
    write_item(output, i, counts[i]);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
