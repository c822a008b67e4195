// From the device and a sort's capacity to the partitions' sizes, scratch and launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <lockstep/call/cooperative.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/sort/partitions/kernel.cuh>
#include <lockstep/sort/policy.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job>
class partition_launcher {
  using whole = typename Job::digits_type::whole;
  using shared_type = partition_shared<whole>;
  static constexpr int item_bytes = Job::key_bytes + Job::value_bytes;
  // Shared memory: a fixed part, and so much for each item.
  static constexpr int fixed_bytes = shared_type::fixed_bytes() + 3 * 128;
  static constexpr int in_bucket = larger(sizeof(std::uint64_t) + Job::key_bytes, Job::value_bytes),
                       in_tile = sizeof(tile_entry) + 1 + item_bytes;

 public:
  partition_launcher(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job), capacity_(capacity), device_(device) {
    const auto fitting = [&](int each, int most) {
      if (Policy.bucket_items != 0) most = smaller(most, Policy.bucket_items);
      return smaller((static_cast<int>(device.shared_bytes_per_block) - fixed_bytes) / each, most) / 128 * 128;
    };
    shape_ = partition_shape{.bucket = fitting(in_bucket, bucket_arrays<whole>::most_a_thread * partition_threads),
                             .tile = fitting(in_tile, INT32_MAX),
                             .is_forced = Policy.path == sort_path::partitions};
    shape_.ways = smaller(shape_.bucket / 8, int{most_ways});
    if (!device.cooperative_launch || smaller(shape_.bucket, shape_.tile) < digit_values) return;

    // A byte of scratch for each item's bucket is too much beside narrow items, once it is no longer a fixed amount.
    const std::int64_t most_items =
        item_bytes >= 7 || shape_.is_forced ? top_bit - (1 << 24) : smaller(shape_.one_round(), 1U << 21);
    shape_.most_items = static_cast<std::uint32_t>(smaller(capacity, most_items));
    shape_.queue_slots = shape_.most_items / shape_.bucket + 1;
  }

  // Whether the host cannot rule out that partitions will sort the items.
  [[nodiscard]] bool could_pay(bool is_deferred) const {
    if (shape_.most_items == 0 || job_.range.passes() == 0 || (!is_deferred && capacity_ > shape_.most_items))
      return false;
    // At best the keys are in order, but to look costs too much beside two passes.
    return shape_.is_forced || job_.range.passes() >= 3;
  }

  [[nodiscard]] std::size_t scratch_bytes() const { return shape_.most_items > 0 ? lay_out(nullptr).second : 0; }

  // It may return not_resident.
  template <class Count>
  status launch(const Job& placed, const Count& count, unsigned char* scratch, void* stable_board,
                const prefix_verdict* verdict, cudaStream_t stream) const {
    partition_scratch parts = lay_out(scratch).first;
    parts.verdict = verdict;
    const std::size_t shared_bytes = fixed_bytes + larger(shape_.bucket * in_bucket, shape_.tile * in_tile);
    return launch_together(partition_kernel<Job, Count>,
                           {.grid = static_cast<unsigned>(device_.multiprocessors),
                            .block = partition_threads,
                            .shared_bytes = shared_bytes,
                            .stream = stream},
                           device_, placed, count, reader_for(job_), shape_, parts,
                           static_cast<sort_board<Job::most_passes>*>(stable_board));
  }

 private:
  [[nodiscard]] std::pair<partition_scratch, std::size_t> lay_out(unsigned char* scratch) const {
    scratch_cutter cutter{scratch};
    // No segment but the first makes more than twice the buckets it needs, or three.
    const std::size_t segments = smaller<std::size_t>(shape_.queue_slots, most_ways);
    const std::size_t buckets = 2 * shape_.buckets_needed(shape_.most_items) + 3 * segments + most_ways;
    partition_scratch parts{};
    cutter.take(parts.board, 1);
    cutter.take(parts.counts, device_.multiprocessors + segments);
    cutter.take(parts.queue, shape_.queue_slots);
    cutter.take(parts.list, smaller<std::size_t>(buckets, most_ways * most_ways));
    cutter.take(parts.reports, device_.multiprocessors);
    cutter.take(parts.digits, shape_.most_items);
    return {parts, cutter.used};
  }

  const Job& job_;
  std::int64_t capacity_;
  const device_info& device_;
  partition_shape shape_{};
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
