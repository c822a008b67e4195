// Keys that are in order already, or in the opposite order, need one look and one move. By a cooperative launch of
// blocks of 1,024 threads.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include <lockstep/sort/sample.cuh>

namespace lockstep::detail {

// With fewer passes the stable path moves the keys no more often than a look and a copy do, and a look in vain would
// add a large part to its time.
inline constexpr int least_passes_to_look = 2;

// Whether this warp's part of a sample both rises and falls, as that of nearly all keys does.
template <class Whole>
__device__ bool is_jumbled(Whole sampled) {
  const Whole before = warp::from_below(words_of<Whole>::from(sampled), 1).value();
  return __any_sync(all_lanes, before < sampled) && __any_sync(all_lanes, before > sampled);
}

template <class Job, class Reader>
class presorted_keys {
  // Equal keys keep their order, so each looks for the ends of its run. Longer runs are left to a real sort.
  static constexpr std::uint32_t longest_run = 16;

 public:
  __device__ presorted_keys(Job& job, const Reader& read, std::uint32_t n)
      : job_(job), read_(read), n_(n), falls_(key(0) > key(n - 1)) {}

  // `reports` has a word for each block. All blocks get the same answer. Without success no item has been written.
  __device__ bool try_to_sort(std::uint32_t* reports) const {
    const bool objects = block::any(finds_disorder());
    if (threadIdx.x == 0) reports[blockIdx.x] = objects ? 1 : 0;
    cooperative_groups::this_grid().sync();
    bool any_objects = false;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < gridDim.x; i += 1024) any_objects |= reports[i] != 0;
    if (block::any(any_objects)) return false;

    const bool takes_detour = falls_ && job_.places.input_is_result;
    gather_items(job_, takes_detour ? place::spare : place::result, first(), n_, step(),
                 [&](std::uint32_t i) { return falls_ ? mirrored_in_run(n_ - 1 - i) : i; });
    if (takes_detour) {
      cooperative_groups::this_grid().sync();
      copy_back(job_, first(), n_, step());
    }
    return true;
  }

 private:
  __device__ static std::uint32_t first() { return blockIdx.x * 1024 + threadIdx.x; }
  __device__ static std::uint32_t step() { return gridDim.x * 1024; }
  [[nodiscard]] __device__ auto key(std::uint32_t i) const { return read_(job_.keys.input[i]); }

  [[nodiscard]] __device__ bool finds_disorder() const {
    constexpr int batch = Job::key_bytes <= 8 ? 4 : 2;
    bool found = false;
#pragma unroll 1
    for (std::uint32_t next = first(); next + 1 < n_ && !found; next += batch * step()) {
      typename Reader::whole own[batch], after[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::uint32_t i = smaller(next + k * step(), n_ - 2);
        own[k] = key(i), after[k] = key(i + 1);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::uint32_t beyond = next + k * step() + longest_run;
        found |= falls_ ? own[k] < after[k] : own[k] > after[k];
        if (falls_ && own[k] == after[k] && beyond < n_) found |= key(beyond) == own[k];
      }
    }
    return found;
  }

  [[nodiscard]] __device__ std::uint32_t mirrored_in_run(std::uint32_t i) const {
    const auto own = key(i);
    std::uint32_t begin = i, last = i;
    while (begin > 0 && key(begin - 1) == own) --begin;
    while (last + 1 < n_ && key(last + 1) == own) ++last;
    return begin + last - i;
  }

  Job& job_;
  const Reader& read_;
  std::uint32_t n_;
  bool falls_;
};

}  // namespace lockstep::detail
