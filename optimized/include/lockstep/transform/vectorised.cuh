// The vectorised variant of transform. A run is the consecutive items that one thread moves in one or a few vector
// accesses. Each thread loads its runs of all inputs, applies the function, and stores the results as runs. The
// unaligned items at both ends are handled singly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/tuple>
#include <type_traits>

#include <lockstep/common/thread_items.cuh>
#include <lockstep/transform/alignment.cuh>
#include <lockstep/transform/plain.cuh>

namespace lockstep::detail {

template <class Range>
concept vector_range = movable_range<Range> && 16 % sizeof(value_t<Range>) == 0;

// One thread's run of one range. This general case is for inputs that cannot be vectorised, whose items are read as
// they are used.
template <class Range, int Length>
struct range_run {
  __device__ void load(Range& /*input*/, std::int64_t /*first*/) {}
  __device__ auto get(Range& input, std::int64_t first, int i) const { return read_item(input, first + i); }
};

template <vector_range Range, int Length>
struct range_run<Range, Length> {
  using item = value_t<Range>;
  thread_items<item, Length> run;

  __device__ void load(Range input, std::int64_t first) {
    run.load(reinterpret_cast<const stored_t<item>*>(input + first));
  }
  __device__ item get(Range /*input*/, std::int64_t /*first*/, int i) const { return run[i]; }

  template <class Result>
  __device__ void set(int i, const Result& result) {
    run.set(i, as_item<item>(result));
  }

  __device__ void store(Range output, std::int64_t first, unsigned selected) const {
    if (selected == (1U << Length) - 1) return run.store(reinterpret_cast<stored_t<item>*>(output + first));
#pragma unroll
    for (int i = 0; i < Length; ++i) {
      if ((selected >> i & 1) != 0)
        reinterpret_cast<stored_t<item>*>(output)[first + i] = from_bits<stored_t<item>>(run[i]);
    }
  }
};

// A run of a misaligned input. It loads the aligned vectors that cover the run, which reach up to 15 bytes beyond it on
// either side, and shifts them in registers. The last vector is also the next lane's first, so it hits in L1.
template <class Range, int Length>
struct shifted_run {
  using item = value_t<Range>;
  static constexpr int step = thread_items<item, Length>::access_bytes / 4, words = Length * sizeof(item) / 4;
  using access = thread_items<std::uint32_t, step>;
  access covering[words / step + 1];

  __device__ static unsigned shift_of(Range input, std::int64_t first) {
    return reinterpret_cast<std::uintptr_t>(input + first) % (4 * step);
  }

  __device__ void load(Range input, std::int64_t first) {
    const unsigned shift = shift_of(input, first);
    const auto* from =
        reinterpret_cast<const stored_t<std::uint32_t>*>(reinterpret_cast<const unsigned char*>(input + first) - shift);
#pragma unroll
    for (int i = 0; i < words / step; ++i) covering[i].load(from + i * step);
    // An aligned input must not read past its run: it may also be an output, which another thread is writing there.
    if (shift != 0) covering[words / step].load(from + words);
  }

  // Registers cannot be indexed at run time, so words are shifted by select instructions. The compiler shares those
  // among the items.
  __device__ item get(Range input, std::int64_t first, int i) const {
    const unsigned shift = shift_of(input, first);
    const auto loaded = [&](int at) { return covering[at / step][at % step]; };
    const auto by_two = [&](int at) { return step > 2 && (shift & 8) != 0 ? loaded(at + 2) : loaded(at); };
    const auto by_words = [&](int at) {
      return step > 1 && sizeof(item) <= 4 && (shift & 4) != 0 ? by_two(at + 1) : by_two(at);
    };
    if constexpr (sizeof(item) < 4) {
      const int at = i * sizeof(item) / 4;
      const std::uint32_t word = __funnelshift_r(by_words(at), by_words(at + 1), 8 * shift);
      return from_bits<item>(static_cast<unsigned_of<sizeof(item)>>(word >> i * sizeof(item) % 4 * 8));
    } else {
      words_of<item> parts;
#pragma unroll
      for (int k = 0; k < parts.count; ++k) parts.word[k] = by_words(i * parts.count + k);
      return parts.value();
    }
  }
};

template <class Range>
concept shiftable_range =
    vector_range<Range> && sizeof(value_t<Range>) < 16 && sizeof(value_t<Range>) == alignof(value_t<Range>);

template <class Ranges, int Length, bool Shifts = false>
struct runs_of;

template <class... Ranges, int Length, bool Shifts>
struct runs_of<cuda::std::tuple<Ranges...>, Length, Shifts> {
  cuda::std::tuple<
      std::conditional_t<Shifts && shiftable_range<Ranges>, shifted_run<Ranges, Length>, range_run<Ranges, Length>>...>
      runs;

  template <std::size_t Index>
  __device__ auto& operator[](range_index<Index> /*which*/) {
    return cuda::std::get<Index>(runs);
  }
};

// Whether an output is stored in vectors. Otherwise it is written item by item.
template <class Job, std::size_t Index>
__device__ constexpr bool stores_runs() {
  return vector_range<cuda::std::tuple_element_t<Index, typename Job::outputs_type>> &&
         Job::template stores_bytes<Index>();
}

template <int Length, class Job, class Loaded>
__device__ void transform_run(Job& job, Loaded& loaded, std::int64_t first) {
  runs_of<typename Job::outputs_type, Length> results;
  unsigned selected = 0;
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    const auto read = [&](auto which) { return loaded[which].get(job.input(which), first, i); };
    const auto write = [&](auto which, const auto& result) {
      if constexpr (stores_runs<Job, decltype(which)::value>()) {
        results[which].set(i, result);
      } else {
        write_item(job.output(which), first + i, result);
      }
    };
    selected |= (job.apply(read, write) ? 1U : 0U) << i;
  }
  for_each_range(typename Job::each_output{}, [&](auto which) {
    if constexpr (stores_runs<Job, decltype(which)::value>()) results[which].store(job.output(which), first, selected);
  });
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <int Threads, int Length, int Rows, bool Shifts, class Job, class Count>
__global__ void __launch_bounds__(Threads) vectorised_transform_kernel(Job job, Count count, std::int64_t head) {
  const std::int64_t n = read_when_ready(count);
  head = smaller(head, n);
  const std::int64_t in_runs = Shifts ? larger<std::int64_t>(n - head - shift_margin, 0) : n - head;
  const auto runs = static_cast<std::int64_t>(static_cast<std::uint64_t>(in_runs) / Length);

  // A thread issues all its loads of a tile before it uses the first.
  for_each_tile(runs, Threads * Rows, [&](std::int64_t first_run, int size) {
    const auto own = static_cast<int>(threadIdx.x);
    const std::int64_t first = head + (first_run + own) * Length;
    runs_of<typename Job::inputs_type, Length, Shifts> loaded[Rows];
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      if (own + row * Threads >= size) break;
      for_each_range(typename Job::each_input{},
                     [&](auto which) { loaded[row][which].load(job.input(which), first + row * Threads * Length); });
    }
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      if (own + row * Threads < size) transform_run<Length>(job, loaded[row], first + row * Threads * Length);
    }
  });

  // The items before and after the runs go to the last blocks, which have the least else to do.
#pragma unroll 1
  for (std::int64_t i = std::int64_t{gridDim.x - 1 - blockIdx.x} * Threads + threadIdx.x; i < n - runs * Length;
       i += std::int64_t{gridDim.x} * Threads) {
    job.apply_at(i < head ? i : i + runs * Length);
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
