// Which path a sort takes. The first row that applies wins, and a policy may force one.
//
//   path        items                            count                         decided
//   few keys    numbers, not in place            up to 8,192                   on the host, by the capacity
//   one block   any                              up to 8,192, or 2^16 bytes    on the device, by the count
//   counting    whole 8-bit integers alone       any                           by the types
//   counting    whole 16-bit integers alone      below 2^31                    on the host, by the capacity
//   partitions  numbers of 32 bits or more       below 2^31                    on the device, by a few of the keys
//   stable      any                              any                           otherwise
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/sort/few_keys.cuh>
#include <lockstep/sort/launch.cuh>
#include <lockstep/sort/partitions/launch.cuh>
#include <lockstep/sort/wide_counting.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job>
class sort_planner {
  // A policy's other fields describe the stable path, so to set one is to ask for that.
  static constexpr bool is_free = Policy == sort_policy{};
  static constexpr bool may_be_few = sorts_plain_numbers<Job> && !Job::only_counts && is_free;
  static constexpr bool may_count_wide =
      Job::moves_keys_as_entries && Job::key_bytes == 2 && (is_free || Policy.path == sort_path::counting);
  static constexpr bool may_partition =
      sorts_plain_numbers<Job> && (Policy.path == sort_path::partitions || (is_free && Job::key_bytes >= 4));

 public:
  sort_planner(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job), capacity_(capacity), device_(device) {}

  status plan() { return stable_.plan(capacity_, device_); }

  // One block needs no scratch, and no spare place for the items.
  [[nodiscard]] bool takes_one_block() const { return stable_.takes_one_block(); }

  // A double buffer's result is where it would be if the stable path skipped no pass. Few keys move only once.
  [[nodiscard]] bool ends_in_alternate() const { return are_few() || job_.range.passes() % 2 == 1; }

  [[nodiscard]] std::size_t scratch_bytes() const {
    if constexpr (may_partition) {
      if (!takes_one_block()) return stable_bytes() + partitions().scratch_bytes();
    }
    return stable_bytes() +
           (may_count_wide && !takes_one_block() ? aligned_for_scratch(sizeof(wide_counting::board)) : 0);
  }

  template <class Count>
  status launch(const Job& placed, Count count, unsigned char* scratch, cudaStream_t stream) const {
    if constexpr (may_be_few) {
      if (are_few() && !placed.places.input_is_result) return launch_few_keys(placed, count, stream);
    }

    if constexpr (may_count_wide) {
      if (!takes_one_block() && capacity_ <= wide_counting::most_items) {
        const status launched = try_wide_counting(placed, count, scratch + stable_bytes(), device_, stream);
        if (!is_not_resident(launched)) return launched;
      }
    }

    if constexpr (may_partition) {
      if (const auto first = partitions(); !takes_one_block() && first.could_pay(count.is_deferred())) {
        const status launched = first.launch(placed, count, scratch + stable_bytes(), scratch, stream);
        if (!is_not_resident(launched)) {
          LOCKSTEP_DETAIL_TRY(launched);
          count.flag_bytes = 0;  // The first launch reports an overflow, and may still be running.
          return stable_.launch(placed, count, scratch, stream, true);
        }
      }
    }
    return stable_.launch(placed, count, scratch, stream);
  }

 private:
  [[nodiscard]] bool are_few() const { return may_be_few && capacity_ <= few_keys::most; }
  [[nodiscard]] std::size_t stable_bytes() const { return aligned_for_scratch(stable_.scratch_bytes()); }
  [[nodiscard]] auto partitions() const { return partition_launcher<Policy, Job>(job_, capacity_, device_); }

  const Job& job_;
  std::int64_t capacity_;
  const device_info& device_;
  sort_launcher<Policy, Job> stable_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
