// From the device and a sort's capacity to the scratch and launches of the prefixes and the tally.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <lockstep/call/cooperative.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/sort/policy.cuh>
#include <lockstep/sort/prefixes/group.cuh>
#include <lockstep/sort/prefixes/kernel.cuh>
#include <lockstep/sort/tally/merging.cuh>

namespace lockstep::detail {

inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job>
class prefix_launcher {
  using code = typename Job::digits_type::whole;
  using coder = decltype(coder_for(std::declval<Job>().digits.map));
  using board_type = sort_board<Job::most_passes>;
  using shared_type = prefix_shared<code>;
  static_assert(larger(sizeof(tally_shared<code>), sizeof(group_shared<code>)) <= sizeof(shared_type) &&
                tally_threads == prefix_threads);
  static constexpr int tally_slots =
      Policy.bucket_items != 0 ? smaller(Policy.bucket_items / 4 * 4, most_tally_slots) : most_tally_slots;
  static constexpr std::uint32_t most_in_group = Policy.bucket_items != 0
                                                     ? smaller(Policy.bucket_items, group_shared<code>::most_in_group)
                                                     : group_shared<code>::most_in_group;

 public:
  prefix_launcher(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job), capacity_(capacity), device_(device) {
    // A count that finds an overflow is wasted. With fewer keys it would add more than 15% to the stable path's time.
    if (Policy.path == sort_path::automatic)
      shape_.least_items = static_cast<std::uint32_t>(device.multiprocessors * (400'000 / Job::key_bytes));
  }

  // Whether the host cannot rule out that prefixes will sort the keys.
  [[nodiscard]] bool could_pay(bool is_deferred) const {
    return takes_scratch() && (is_deferred || capacity_ <= shape_.most_items) && job_.range.begin == 0 &&
           job_.range.end == Job::digits_type::width;
  }

  [[nodiscard]] std::size_t scratch_bytes() const { return takes_scratch() ? lay_out(nullptr).bytes : 0; }

  // It may return not_resident.
  template <class Count>
  status launch(const Job& placed, const Count& count, unsigned char* scratch, void* stable_board,
                prefix_verdict* verdict, cudaStream_t stream) const {
    const parts at = lay_out(scratch);
    auto* board = static_cast<board_type*>(stable_board);
    simt::launch_config config = config_for(sizeof(shared_type), stream);
    LOCKSTEP_DETAIL_TRY(launch_together(
        prefix_kernel<Job, Count, coder>, config, device_, placed, count, coder_for(job_.digits.map), shape_,
        at.prefixes, {tally_slots, next_sample_seed(), Policy.path == sort_path::tally}, at.tally, board, verdict));
    config.dependent = true, config.shared_bytes = sizeof(group_shared<code>);
    config.grid = larger(config.grid.x, divide_up(most_groups(), prefix_threads - 1U));
    return simt::launch(group_kernel<coder, code>, config, &board->outcome, coder_for(job_.digits.map), at.prefixes,
                        reinterpret_cast<code*>(placed.keys.result));
  }

  // The tally's rest is sorted where it lies.
  static Job rest_of(Job placed) {
    placed.keys = {placed.keys.spare, placed.keys.spare, placed.keys.result};
    placed.places = sort_places{.input_is_result = true};
    return placed;
  }

  status launch_merge(const Job& placed, unsigned char* scratch, void* stable_board, cudaStream_t stream) const {
    simt::launch_config config = config_for(sizeof(tally_shared<code>), stream);
    config.dependent = true;
    return simt::launch(merge_kernel<coder, code>, config, &static_cast<board_type*>(stable_board)->outcome,
                        coder_for(job_.digits.map), lay_out(scratch).tally,
                        reinterpret_cast<const code*>(placed.keys.input),
                        reinterpret_cast<const code*>(placed.keys.spare), reinterpret_cast<code*>(placed.keys.result));
  }

 private:
  struct parts {
    prefix_scratch<code> prefixes;
    tally_scratch<code> tally;
    std::size_t bytes;
  };

  [[nodiscard]] simt::launch_config config_for(std::size_t shared_bytes, cudaStream_t stream) const {
    return {.grid = static_cast<unsigned>(device_.multiprocessors),
            .block = prefix_threads,
            .shared_bytes = shared_bytes,
            .stream = stream};
  }

  // Blocks may count in pairs.
  [[nodiscard]] bool takes_scratch() const {
    return capacity_ >= shape_.least_items && device_.shared_bytes_per_block >= sizeof(shared_type) &&
           device_.multiprocessors >= 2;
  }

  // A group and what follows it under the same upper digit would not fit a block together.
  [[nodiscard]] unsigned most_groups() const {
    const std::int64_t full = smaller<std::int64_t>(capacity_, shape_.most_items) / most_in_group;
    return static_cast<unsigned>(smaller<std::int64_t>(2 * full + digit_values, most_prefixes));
  }

  [[nodiscard]] parts lay_out(unsigned char* scratch) const {
    scratch_cutter cutter{scratch};
    parts at{};
    cutter.take(at.prefixes.plan, 1);
    cutter.take(at.prefixes.board, 1);
    cutter.take(at.prefixes.groups, most_groups());
    cutter.take(at.prefixes.zeros.reports, device_.multiprocessors);
    cutter.take(at.prefixes.zeros.places, 32 * device_.multiprocessors);
    at.tally.zeros = at.prefixes.zeros;
    cutter.take(at.tally.board, 1);
    cutter.take(at.tally.list, 1);
    at.bytes = cutter.used;
    return at;
  }

  const Job& job_;
  std::int64_t capacity_;
  const device_info& device_;
  prefix_shape shape_{.most_in_group = most_in_group, .is_forced = Policy.path == sort_path::prefixes};
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
