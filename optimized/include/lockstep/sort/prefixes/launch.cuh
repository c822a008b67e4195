// From the device and a sort's capacity to the prefixes' scratch and launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <lockstep/call/cooperative.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/sort/policy.cuh>
#include <lockstep/sort/prefixes/kernel.cuh>

namespace lockstep::detail {

inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job>
class prefix_launcher {
  using shared_type = prefix_shared<typename Job::digits_type::whole>;
  static constexpr bool is_forced = Policy.path == sort_path::prefixes;
  static constexpr std::uint32_t most_in_group =
      Policy.bucket_items != 0 ? smaller(Policy.bucket_items, shared_type::most_in_group) : shared_type::most_in_group;

 public:
  prefix_launcher(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job), capacity_(capacity), device_(device) {
    // A count that finds an overflow is wasted. With fewer keys it would add more than 15% to the stable path's time.
    if (!is_forced)
      shape_.least_items = static_cast<std::uint32_t>(device.multiprocessors * (400'000 / Job::key_bytes));
  }

  // Whether the host cannot rule out that prefixes will sort the keys.
  [[nodiscard]] bool could_pay(bool is_deferred) const {
    return takes_scratch() && (is_deferred || capacity_ <= shape_.most_items) && job_.range.begin == 0 &&
           job_.range.end == Job::digits_type::width;
  }

  [[nodiscard]] std::size_t scratch_bytes() const { return takes_scratch() ? lay_out(nullptr).second : 0; }

  // It may return not_resident.
  template <class Count>
  status launch(const Job& placed, const Count& count, unsigned char* scratch, void* stable_board,
                prefix_verdict* verdict, cudaStream_t stream) const {
    const auto coder = coder_for(job_.digits.map);
    return launch_together(prefix_kernel<Job, Count, std::remove_const_t<decltype(coder)>>,
                           {.grid = static_cast<unsigned>(device_.multiprocessors),
                            .block = prefix_threads,
                            .shared_bytes = sizeof(shared_type),
                            .stream = stream},
                           device_, placed, count, coder, shape_, lay_out(scratch).first,
                           static_cast<sort_board<Job::most_passes>*>(stable_board), verdict);
  }

 private:
  // Blocks may count in pairs.
  [[nodiscard]] bool takes_scratch() const {
    return capacity_ >= shape_.least_items && device_.shared_bytes_per_block >= sizeof(shared_type) &&
           device_.multiprocessors >= 2;
  }

  [[nodiscard]] std::pair<prefix_scratch, std::size_t> lay_out(unsigned char* scratch) const {
    // A group and what follows it under the same upper digit would not fit a block together.
    const auto full_groups =
        static_cast<std::size_t>(smaller<std::int64_t>(capacity_, shape_.most_items) / most_in_group);
    scratch_cutter cutter{scratch};
    prefix_scratch parts{};
    cutter.take(parts.board, 1);
    cutter.take(parts.groups, smaller<std::size_t>(2 * full_groups + digit_values, most_prefixes));

    cutter.take(parts.reports, device_.multiprocessors);
    return {parts, cutter.used};
  }

  const Job& job_;
  std::int64_t capacity_;
  const device_info& device_;
  prefix_shape shape_{.most_in_group = most_in_group, .is_forced = is_forced};
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
