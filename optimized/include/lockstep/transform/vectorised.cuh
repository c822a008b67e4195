// The vectorised variant of transform: each thread takes runs of consecutive items, and moves a run of each range in
// one access, or a few.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/tuple>

#include <lockstep/common/item_run.cuh>
#include <lockstep/transform/plain.cuh>

namespace lockstep::detail {

template <class Range>
concept vector_range = movable_range<Range> && 16 % sizeof(value_t<Range>) == 0;

// One thread's run of one range. Where vectors cannot serve, items come and go as they are used.
template <class Range, int Length>
struct range_run {
  __device__ void load(Range& /*input*/, std::int64_t /*first*/) {}
  __device__ auto get(Range& input, std::int64_t first, int i) const { return read_item(input, first + i); }

  template <class Result>
  __device__ void set(Range& output, std::int64_t first, int i, const Result& result) {
    write_item(output, first + i, result);
  }
  __device__ void store(Range& /*output*/, std::int64_t /*first*/, unsigned /*selected*/) const {}
};

template <vector_range Range, int Length>
struct range_run<Range, Length> {
  using item = value_t<Range>;
  item_run<item, Length> run;

  __device__ void load(Range input, std::int64_t first) {
    run.load(reinterpret_cast<const stored_t<item>*>(input + first));
  }
  __device__ item get(Range /*input*/, std::int64_t /*first*/, int i) const { return run[i]; }

  template <class Result>
  __device__ void set(Range /*output*/, std::int64_t /*first*/, int i, const Result& result) {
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

template <class Ranges, int Length>
struct runs_of;

template <class... Ranges, int Length>
struct runs_of<cuda::std::tuple<Ranges...>, Length> {
  cuda::std::tuple<range_run<Ranges, Length>...> runs;

  template <std::size_t Index>
  __device__ auto& operator[](range_index<Index> /*which*/) {
    return cuda::std::get<Index>(runs);
  }
};

// Runs start after `head` items. If no head aligns all the pointers, it is the largest count, and there are no runs.
inline constexpr std::int64_t no_common_head = INT64_MAX;

template <int Length, class Job, class Loaded>
__device__ void transform_run(Job& job, Loaded& loaded, std::int64_t first) {
  runs_of<typename Job::outputs_type, Length> results;
  unsigned selected = 0;
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    const bool is_selected =
        job.apply([&](auto which) { return loaded[which].get(job.input(which), first, i); },
                  [&](auto which, const auto& result) { results[which].set(job.output(which), first, i, result); });
    selected |= (is_selected ? 1U : 0U) << i;
  }
  for_each_range(typename Job::each_output{},
                 [&](auto which) { results[which].store(job.output(which), first, selected); });
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <int Threads, int Length, int Rows, class Job, class Count>
__global__ void __launch_bounds__(Threads) vectorised_transform_kernel(Job job, Count count, std::int64_t head) {
  const std::int64_t n = count.read();
  head = smaller(head, n);
  const auto runs = static_cast<std::int64_t>(static_cast<std::uint64_t>(n - head) / Length);

  // A thread issues all its loads of a tile before it uses the first.
  for_each_tile<Threads * Rows>(runs, [&](std::int64_t first_run, int size) {
    const auto own = static_cast<int>(threadIdx.x);
    const std::int64_t first = head + (first_run + own) * Length;
    runs_of<typename Job::inputs_type, Length> loaded[Rows];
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
