// Which algorithm a sort takes. The host decides, from the types, the bit range, the capacity and the policy's `path`.
// The first row that applies wins.
//
//   algorithm     items                                          count
//   few keys      numbers through pointers, not in place         up to 8,192
//   one block     any                                            what fits a block's shared memory
//   counting      whole 8- or 16-bit integers without values     any, or below 2^31 for 16 bits
//   slices        numbers through pointers, of 9 bits or more    up to 2^17
//   sample sort   25 to 128 bits to compare, in narrow items     large enough for the bits, and below 2^32
//   Onesweep      any                                            any
//
// One block and the 8-bit counting are branches of Onesweep's kernel, so that a deferred count can reach them too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/onesweep/launch.cuh>
#include <lockstep/slices/launch.cuh>
#include <lockstep/sort/counting.cuh>
#include <lockstep/sort/few_keys.cuh>
#include <lockstep/sort/sample_sort.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// An iterator might be dear to read many times.
template <class Column>
concept plain_column = std::is_same_v<Column, no_column> || std::is_pointer_v<decltype(Column::input)> ||
                       std::is_same_v<decltype(Column::input), index_reader<typename Column::stored>>;

template <sort_policy Policy, class Job, bool HasHalves, class Count>
class sort_paths {
  static constexpr bool is_automatic = Policy.path == sort_path::automatic;
  static constexpr bool has_plain_numbers = requires(Job job) { job.digits.map; } &&
                                            plain_column<decltype(Job::keys)> && plain_column<decltype(Job::values)> &&
                                            Job::value_bytes <= few_keys::most_value_bytes && !Job::only_counts;
  static constexpr bool may_be_few = has_plain_numbers && is_automatic;
  static constexpr bool may_count =
      Job::is_anonymous && Job::key_bytes == 2 && (is_automatic || Policy.path == sort_path::counting);
  static constexpr bool may_slice =
      has_plain_numbers && (Policy.path == sort_path::slices || (is_automatic && Job::key_bytes > 1 && !may_count));
  static constexpr bool may_sample = fits_sample_sort<Job> && !Job::only_counts &&
                                     (Policy.path == sort_path::partitions ||
                                      (is_automatic && Job::digits_type::width >= tuning::least_sample_sort_bits));

 public:
  sort_paths(const Job& job, const Count& count, const device_info& device)
      : job_(job), count_(count), capacity_(count.capacity), device_(device) {}

  status plan() { return onesweep_.plan(capacity_, device_); }

  // As Onesweep's passes would. Slices and the sample sort can end in either half, so no device changes it.
  [[nodiscard]] bool ends_in_alternate() const { return are_few() || job_.range.passes() % 2 == 1; }

  // It serves every smaller capacity too, which may take another algorithm.
  [[nodiscard]] std::size_t scratch_bytes() const {
    if (onesweep_.takes_one_block()) return 0;
    scratch_cutter for_onesweep{nullptr};
    static_cast<void>(with_spare_places(job_, for_onesweep));
    if constexpr (may_sample) {
      if (could_sample()) return larger(for_onesweep.used, sample_sort().scratch_bytes());
    }
    return for_onesweep.used;
  }

  // The job has its inputs and outputs, and for double buffers a spare place.
  status launch(const Job& job, unsigned char* scratch, cudaStream_t stream) const {
    const Count& count = count_;
    if constexpr (may_be_few) {
      if (are_few() && !job.places.input_is_result) return launch_few_keys(job, count, stream);
    }
    if (onesweep_.takes_one_block()) return onesweep_.launch(job, count, nullptr, stream);
    if constexpr (may_count) {
      if (counts_on(device_, capacity_)) return launch_counting(job, count, scratch, device_, stream);
    }
    scratch_cutter cutter{scratch};
    if constexpr (may_slice) {
      if (slices()) return slicer().launch(with_spare_places(job, cutter), count, scratch, stream);
    }
    if constexpr (may_sample) {
      if (samples()) return sample_sort().launch(job, count, scratch, stream);
    }
    const Job placed = with_spare_places(job, cutter);
    if constexpr (may_sample) {
      if (job.range.passes() >= tuning::least_presorted_passes && capacity_ <= radix_shape::most_items)
        return onesweep_.launch(placed, count, scratch, stream, presorted_job_for(placed), input_of(placed));
    }
    return onesweep_.launch(placed, count, scratch, stream);
  }

 private:
  [[nodiscard]] bool are_few() const { return may_be_few && capacity_ <= few_keys::most; }

  [[nodiscard]] auto slicer() const { return slice_launcher<Policy, Job>(job_, capacity_, device_); }

  [[nodiscard]] bool slices() const {
    if constexpr (may_slice) return !onesweep_.takes_one_block() && capacity_ <= slicer().most_items();
    return false;
  }

  [[nodiscard]] auto sample_sort() const {
    return sample_sorter<Policy, Job, HasHalves>(job_, smaller(capacity_, radix_shape::most_items), device_);
  }

  [[nodiscard]] bool could_sample() const {
    if constexpr (may_sample) {
      const int bits = job_.range.end - job_.range.begin;
      const bool pays = bits >= tuning::least_sample_sort_bits &&
                        capacity_ >= tuning::least_sample_sort_items(bits, Job::key_bytes + Job::value_bytes, device_);
      return (pays || !is_automatic) && sample_sort().fits_device();
    }
    return false;
  }

  [[nodiscard]] bool samples() const {
    return !onesweep_.takes_one_block() && capacity_ <= radix_shape::most_items && could_sample();
  }

  // Its own tables come first, or those of the counting or the slices. argsort's keys have no output, so they borrow
  // two places.
  [[nodiscard]] Job with_spare_places(Job job, scratch_cutter& scratch) const {
    unsigned char* tables = nullptr;
    std::size_t table_bytes = larger(onesweep_.scratch_bytes(), may_count ? sizeof(counting::histogram) : 0);
    if constexpr (may_slice) table_bytes = larger(table_bytes, slicer().scratch_bytes());
    scratch.take(tables, table_bytes);
    const auto items = static_cast<std::size_t>(capacity_);
    if (job.places.has_two_halves) return job;
    scratch.take(job.keys.spare, items);
    if (!job.places.keys_are_wanted) scratch.take(job.keys.result, items);
    if constexpr (Job::has_values) scratch.take(job.values.spare, items);
    return job;
  }

  const Job& job_;
  const Count& count_;
  std::int64_t capacity_;
  const device_info& device_;
  onesweep_launcher<Policy, Job> onesweep_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
