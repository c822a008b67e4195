// Detects input that is already sorted, or sorted in reverse, which needs only a copy. This runs in a sort's first
// kernel, beside its other work. Each block copies its share to the result speculatively, and stops at the first keys
// that are out of order. In that case the later kernels overwrite whatever was copied.
#pragma once

#include <cstdint>

#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

template <class Job, class Input>
class presorted_check {
  using radix_key = typename Job::radix_key;
  using item = typename Job::columns::item;

 public:
  __device__ presorted_check(const Job& job, Input& input, std::uint32_t n) : job_(job), input_(input), n_(n) {}

  // Called by block `number` of job.presorted_blocks.
  __device__ void run(std::uint32_t number) const {
    const direction found = probe();
    if (number == 0 && block::thread() == 0) job_.reports->is_likely = found != direction::none;
    if (found == direction::none) return;
    const bool has_disorder = block::any(!copy_share(number, found == direction::falling));
    if (block::thread() == 0) job_.reports->found_disorder[number] = has_disorder;
  }

 private:
  enum class direction : std::uint8_t { none, rising, falling };

  [[nodiscard]] __device__ radix_key key(std::uint32_t i) const { return job_.key_of(input_.keys[std::int64_t{i}]); }

  // Tests 32 evenly spaced keys. Every warp reads the same ones, so all agree. Nearly all unsorted input is rejected
  // here.
  [[nodiscard]] __device__ direction probe() const {
    if (n_ == 0) return direction::none;
    const radix_key own = key(static_cast<std::uint32_t>(std::uint64_t{n_ - 1} * warp::lane() / 31));
    const radix_key before = warp::shuffle_up(words_of<radix_key>::from(own), 1).value();
    if (!__any_sync(all_lanes, before > own)) return direction::rising;
    const bool is_in_place = input_.keys_are_result || input_.values_are_result;
    return __any_sync(all_lanes, before < own) || is_in_place ? direction::none : direction::falling;
  }

  // Returns whether all that this warp saw was in order.
  [[nodiscard]] __device__ bool copy_share(std::uint32_t number, bool is_reversed) const {
    constexpr int batch = sizeof(item) <= 16 ? 4 : 2;
    const std::uint32_t per_block = batch * blockDim.x, chunks = divide_up(n_, per_block);
    const auto source_of = [&](std::uint32_t place) { return is_reversed ? n_ - 1 - place : place; };
#pragma unroll 1
    for (std::uint32_t chunk = number; chunk < chunks; chunk += job_.presorted_blocks) {
      const std::uint32_t first = chunk * per_block + threadIdx.x;
      item items[batch];
      radix_key before[batch], after[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::uint32_t place = smaller(first + k * blockDim.x, n_ - 1);
        items[k] = input_.template load<item>(source_of(place));
        after[k] = key(source_of(smaller(place + 1, n_ - 1)));
        before[k] = is_reversed ? key(source_of(larger(place, 1U) - 1)) : 0;
      }
      bool is_in_order = true;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::uint32_t place = first + k * blockDim.x;
        if (place >= n_) break;
        const radix_key own = job_.key_of(items[k].key);
        is_in_order &= own <= after[k];
        if (is_reversed && job_.stability != stability_need::none && (own == before[k] || own == after[k]))
          is_in_order &= load_mirrored(source_of(place), own, items[k]);
        if (job_.keys_are_wanted && !input_.keys_are_result) job_.result.keys[place] = items[k].key;
        if constexpr (Job::columns::has_values) {
          if (!input_.values_are_result) job_.result.values[place] = items[k].value;
        }
      }
      if (__any_sync(all_lanes, !is_in_order)) return false;
    }
    return true;
  }

  // Reversing the input would reverse equal keys too, so each run of them is mirrored back for stability. Returns false
  // if the run is too long.
  __device__ bool load_mirrored(std::uint32_t i, radix_key own, item& mirrored) const {
    std::uint32_t first = i, last = i;
    while (first > 0 && last - first < tuning::longest_reversed_run && key(first - 1) == own) --first;
    while (last + 1 < n_ && last - first < tuning::longest_reversed_run && key(last + 1) == own) ++last;
    mirrored = input_.template load<item>(first + (last - i));
    return last - first < tuning::longest_reversed_run;
  }

  const Job& job_;
  Input& input_;
  std::uint32_t n_;
};

inline int presorted_blocks_for(std::int64_t capacity, int multiprocessors) {
  const int most = smaller(2 * multiprocessors - 1, int{presorted_reports::max_blocks});
  return static_cast<int>(smaller<std::int64_t>(capacity / tuning::min_presorted_share + 1, most));
}

// Called by each block of the next kernel. Combines the reports of `blocks` checking blocks. It may contain a barrier.
__device__ inline bool was_presorted(const presorted_reports& reports, int blocks) {
  if (!reports.is_likely) return false;
  bool has_disorder = false;
#pragma unroll 1
  for (int i = block::thread(); i < blocks; i += block::threads()) has_disorder |= reports.found_disorder[i];
  return !block::any(has_disorder);
}

}  // namespace lockstep::detail
