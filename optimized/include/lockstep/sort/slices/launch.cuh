// From the device and a sort's capacity to the slices' scratch and launch.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/cooperative.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/sort/policy.cuh>
#include <lockstep/sort/slices/kernel.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job>
class slice_launcher {
  using shared_type = slice_shared<typename Job::digits_type::whole>;
  static constexpr std::size_t flag_bytes = most_pivots * sizeof(std::uint32_t);

 public:
  slice_launcher(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job), capacity_(capacity), device_(device), blocks_(smaller(device.multiprocessors, int{most_pivots})) {
    const auto fitting =
        static_cast<int>((device.shared_bytes_per_block - sizeof(shared_type)) / shared_type::bytes_a_key);
    room_ = smaller(fitting, slice_shape::rows * slice_threads);
    // A slice is seldom twice its even share, and next to never four times.
    fitting_items_ = room_ < slice_threads ? 0 : Policy.path == sort_path::slices ? 1 << 17 : blocks_ * room_ / 4;
  }

  // One pass of the stable path takes no longer, and two take longer only for half as many items.
  [[nodiscard]] int most_items() const {
    const int passes = Policy.path == sort_path::slices ? 3 : job_.range.passes();
    return passes >= 3 ? fitting_items_ : passes == 2 ? fitting_items_ / 2 : 0;
  }

  // A deferred count may lie far below a large capacity, and beside such a capacity a launch in vain costs little.
  [[nodiscard]] bool pays(bool is_deferred) const {
    return most_items() > 0 &&
           (capacity_ <= most_items() || (is_deferred && capacity_ >= 16 * std::int64_t{fitting_items_}));
  }

  [[nodiscard]] std::size_t scratch_bytes() const {
    return flag_bytes + aligned_for_scratch(static_cast<std::size_t>(smaller<std::int64_t>(capacity_, fitting_items_)));
  }

  // It may return not_resident.
  template <class Count>
  status launch(const Job& placed, const Count& count, unsigned char* scratch, cudaStream_t stream) const {
    const slice_shape shape{most_items(), room_, Policy.bucket_items != 0 ? smaller(Policy.bucket_items, room_) : room_,
                            next_sample_seed()};
    return launch_together(
        slice_kernel<Job, Count>,
        {.grid = static_cast<unsigned>(smaller<std::int64_t>(divide_up<std::int64_t>(capacity_, 128), blocks_)),
         .block = slice_threads,
         .shared_bytes = sizeof(shared_type) + room_ * shared_type::bytes_a_key,
         .stream = stream},
        device_, placed, count, reader_for(job_), shape,
        {reinterpret_cast<std::uint32_t*>(scratch), reinterpret_cast<uint4*>(scratch + flag_bytes)});
  }

 private:
  const Job& job_;
  std::int64_t capacity_;
  const device_info& device_;
  int blocks_, room_, fitting_items_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
