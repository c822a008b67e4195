// The one-level sample sort's size limits, scratch and launches.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/scratch.cuh>
#include <lockstep/one_level/kernel.cuh>
#include <lockstep/radix/tuning.cuh>
#include <lockstep/sort/policy.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job>
class one_level_launcher {
  using shared_type = one_level_shared<typename Job::digits_type::radix_key>;
  static constexpr std::size_t flag_bytes = max_pivots * sizeof(std::uint32_t);

 public:
  one_level_launcher(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job),
        capacity_(capacity),
        device_(device),
        blocks_(smaller(tuning::less_spare(device.multiprocessors), int{max_pivots})) {
    const int share = tuning::shared_bytes_for_a_block(device);
    const int fitting = larger(share - static_cast<int>(sizeof(shared_type)), 0) / shared_type::bytes_per_key;
    max_keys_ = smaller(fitting, one_level_shape::rows * one_level_threads);
    // A bucket is seldom twice the mean size, and almost never three and a half times.
    fitting_items_ = max_keys_ < one_level_threads ? 0
                     : Policy.path == sort_path::slices
                         ? 1 << 17
                         : smaller(device.multiprocessors, int{max_pivots}) * max_keys_ / 4;
  }

  [[nodiscard]] int max_items() const {
    if (Policy.path == sort_path::slices) return fitting_items_;
    return tuning::max_one_level_items(fitting_items_, job_.range.passes(),
                                       sizeof(typename Job::digits_type::radix_key));
  }

  [[nodiscard]] std::size_t scratch_bytes() const {
    return flag_bytes + aligned_for_scratch(static_cast<std::size_t>(smaller<std::int64_t>(capacity_, fitting_items_)));
  }

  template <class Count>
  status launch(Job job, const Count& count, unsigned char* scratch, cudaStream_t stream) const {
    const int max_sorted = Policy.bucket_items != 0 ? smaller(Policy.bucket_items, max_keys_) : max_keys_;
    const one_level_shape shape{max_keys_, max_sorted, next_sample_seed(), max_items()};
    const key_reader read(job.digits, job.range);
    const one_level_scratch tables{reinterpret_cast<std::uint32_t*>(scratch),
                                   reinterpret_cast<uint4*>(scratch + flag_bytes)};
    simt::launch_config config{
        .grid = static_cast<unsigned>(smaller<std::int64_t>(divide_up<std::int64_t>(capacity_, 128), blocks_)),
        .block = one_level_threads,
        .shared_bytes = sizeof(shared_type) + max_keys_ * shared_type::bytes_per_key,
        .stream = stream};
    LOCKSTEP_DETAIL_TRY(simt::launch(classify_keys_kernel<Job, Count>, config, job, count, read, shape, tables));
    if (job.io.input_is_result) read_from_alternate(job.keys), read_from_alternate(job.values);
    config.dependent = true;
    return simt::launch(sort_buckets_kernel<Job, Count>, config, job, count, read, shape, tables);
  }

 private:
  template <class Column>
  static void read_from_alternate(Column& items) {
    if constexpr (requires { items.input = items.alternate; }) items.input = items.alternate;
  }

  const Job& job_;
  std::int64_t capacity_;
  const device_info& device_;
  int blocks_, max_keys_, fitting_items_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
