// Which algorithm a sort takes. The host decides, from the types, the bit range, the capacity and the policy's `path`.
// The first row that applies wins.
//
//   algorithm               items                                          count
//   rank sort               numbers through pointers, not in place         up to 8,192
//   single block            any                                            what fits a block's shared memory
//   counting sort           8- or 16-bit integers, all bits, no values     any, or below 2^31 for 16 bits
//   one-level sample sort   numbers through pointers, of 9 bits or more    up to 2^17, or fewer for few bits
//   sample sort             25 to 128 bits to compare, in narrow items     large enough for the bits, and below 2^32
//   Onesweep                any                                            any
//
// The single-block sort and the 8-bit counting sort are branches of Onesweep's kernel, so that a deferred count can
// reach them too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/one_level/launch.cuh>
#include <lockstep/onesweep/launch.cuh>
#include <lockstep/sort/counting.cuh>
#include <lockstep/sort/rank_sort.cuh>
#include <lockstep/sort/sample_sort.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// A pointer or argsort's indices. The rank sort and the one-level sample sort read items many times, which an iterator
// could make expensive.
template <class Column>
concept plain_column = std::is_same_v<Column, no_column> || std::is_pointer_v<decltype(Column::input)> ||
                       std::is_same_v<decltype(Column::input), index_reader<typename Column::stored>>;

template <sort_policy Policy, class Job, bool HasDoubleBuffers, bool HasBits, class Count>
class sort_paths {
  static constexpr bool is_automatic = Policy.path == sort_path::automatic;
  static constexpr bool has_plain_numbers = requires(Job job) { job.digits.map; } &&
                                            plain_column<decltype(Job::keys)> && plain_column<decltype(Job::values)> &&
                                            Job::value_bytes <= rank_sort::max_value_bytes && !Job::only_counts;
  static constexpr bool may_use_rank_sort = has_plain_numbers && is_automatic;
  static constexpr bool may_use_counting =
      Job::is_keys_only && Job::key_bytes == 2 && (is_automatic || Policy.path == sort_path::counting);
  static constexpr bool may_use_one_level =
      has_plain_numbers &&
      (Policy.path == sort_path::slices || (is_automatic && Job::key_bytes > 1 && !may_use_counting));
  static constexpr bool may_use_sample_sort =
      fits_sample_sort<Job> && !Job::only_counts &&
      (Policy.path == sort_path::partitions ||
       (is_automatic && Job::digits_type::width >= tuning::min_sample_sort_bits));

 public:
  sort_paths(const Job& job, const Count& count, const device_info& device)
      : job_(job), count_(count), capacity_(count.capacity), device_(device) {}

  status plan() { return onesweep_.plan(capacity_, job_.range.passes(), device_); }

  // Whether a double buffer's result is in its alternate array. It follows the parity of Onesweep's passes. Both sample
  // sorts can end in either array, so the answer does not depend on the device.
  [[nodiscard]] bool flips_selector() const { return uses_rank_sort() || job_.range.passes() % 2 == 1; }

  // The size also serves every smaller capacity, which may use another algorithm.
  [[nodiscard]] std::size_t scratch_bytes() const {
    if (onesweep_.takes_one_block()) return 0;
    scratch_layout for_onesweep{nullptr};
    static_cast<void>(with_alternate_buffers(job_, for_onesweep));
    if constexpr (may_use_sample_sort) {
      if (sample_sort_applies()) return larger(for_onesweep.used, sample_sort().scratch_bytes());
    }
    return for_onesweep.used;
  }

  // `job` already has its inputs and outputs, and with double buffers its alternate buffers too.
  status launch(const Job& job, unsigned char* scratch, cudaStream_t stream) const {
    const Count& count = count_;
    if constexpr (may_use_rank_sort) {
      if (uses_rank_sort() && !job.io.input_is_result) return launch_rank_sort(job, count, stream);
    }
    if (onesweep_.takes_one_block()) return onesweep_.launch(job, count, nullptr, stream);
    if constexpr (may_use_counting) {
      if (fits_counting_sort(device_, capacity_)) return launch_counting(job, count, scratch, device_, stream);
    }
    if constexpr (may_use_sample_sort) {
      if (uses_sample_sort()) return sample_sort().launch(job, count, scratch, stream);
    }
    scratch_layout layout{scratch};
    const Job placed = with_alternate_buffers(job, layout);
    if constexpr (may_use_one_level) {
      if (uses_one_level()) return one_level_sort().launch(placed, count, scratch, stream);
    }
    if constexpr (may_use_sample_sort) {
      if (job.range.passes() >= tuning::min_presorted_passes && capacity_ <= radix_shape::max_items)
        return launch_many_passes(placed, scratch, stream);
    }
    return onesweep_.launch(placed, count, scratch, stream);
  }

 private:
  // With this many passes it pays to check for sorted input, and for a deferred count far below its capacity. For that
  // count the one-level sample sort is launched too, and whichever it does not suit exits.
  status launch_many_passes(const Job& job, unsigned char* scratch, cudaStream_t stream) const {
    Count count = count_;
    int skipped_items = 0;
    if constexpr (may_use_one_level) {
      if (count.is_deferred()) skipped_items = one_level_sort().max_items();
      if (skipped_items > 0) {
        LOCKSTEP_DETAIL_TRY(one_level_sort().launch(job, count, scratch, stream));
        count.flag_bytes = 0;  // Those kernels report an overflow, and may still be running.
      }
    }
    return onesweep_.launch(job, count, scratch, stream, presorted_job_for(job), input_of(job), skipped_items);
  }

  [[nodiscard]] bool uses_rank_sort() const { return may_use_rank_sort && capacity_ <= rank_sort::max_items; }

  [[nodiscard]] auto one_level_sort() const { return one_level_launcher<Policy, Job>(job_, capacity_, device_); }

  [[nodiscard]] bool uses_one_level() const {
    if constexpr (may_use_one_level) return !onesweep_.takes_one_block() && capacity_ <= one_level_sort().max_items();
    return false;
  }

  [[nodiscard]] auto sample_sort() const {
    return sample_sorter<Policy, Job, HasDoubleBuffers>(job_, smaller(capacity_, radix_shape::max_items), device_);
  }

  [[nodiscard]] bool sample_sort_applies() const {
    if constexpr (may_use_sample_sort) {
      const int bits = job_.range.end - job_.range.begin;
      const bool pays = bits >= tuning::min_sample_sort_bits &&
                        capacity_ >= tuning::min_sample_sort_items(bits, Job::key_bytes + Job::value_bytes, device_);
      return (pays || !is_automatic) && sample_sort().fits_device();
    }
    return false;
  }

  [[nodiscard]] bool uses_sample_sort() const {
    return !onesweep_.takes_one_block() && capacity_ <= radix_shape::max_items && sample_sort_applies();
  }

  // Lays out the scratch: first the tables of whichever algorithm runs, and then the alternate buffers. argsort has no
  // output for its keys, so they get two buffers.
  [[nodiscard]] Job with_alternate_buffers(Job job, scratch_layout& scratch) const {
    unsigned char* tables = nullptr;
    std::size_t table_bytes = larger(onesweep_.scratch_bytes(), may_use_counting ? sizeof(counting::histogram) : 0);
    if constexpr (may_use_one_level) table_bytes = larger(table_bytes, one_level_sort().scratch_bytes());
    scratch.take(tables, table_bytes);
    const auto items = static_cast<std::size_t>(capacity_);
    if (job.io.has_double_buffers) return job;
    scratch.take(job.keys.alternate, items);
    if (!job.io.keys_are_wanted) scratch.take(job.keys.result, items);
    if constexpr (Job::has_values) scratch.take(job.values.alternate, items);
    return job;
  }

  const Job& job_;
  const Count& count_;
  std::int64_t capacity_;
  const device_info& device_;
  onesweep_launcher<Policy, Job, HasBits> onesweep_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
