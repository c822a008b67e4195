// From a sort's job and policy to the plan, the buffers and the launches of the sample sort in radix/.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/onesweep/job.cuh>
#include <lockstep/radix/launch.cuh>
#include <lockstep/sort/policy.cuh>

namespace lockstep::detail {

template <class Stored>
inline constexpr int registers_for = 0;

// A unit of less than four bytes takes a register too.
template <class Unit, int Count>
inline constexpr int registers_for<units<Unit, Count>> = Count * words_of<Unit>::count;

template <class Job>
inline constexpr int item_registers =
    registers_for<typename decltype(Job::keys)::stored> + registers_for<typename decltype(Job::values)::stored>;

template <class Job>
concept fits_sample_sort = Job::digits_type::width <= 128 && item_registers<Job> <= tuning::max_item_registers;

template <class Column>
bool is_in_place(const Column& given) {
  if constexpr (std::is_pointer_v<decltype(given.input)>) return given.input == given.result;
  return false;
}

template <class Job>
auto input_of(const Job& job) {
  using keys = decltype(job.keys.input);
  if constexpr (Job::has_values) {
    return radix_input<keys, decltype(job.values.input)>{job.keys.input, job.values.input, is_in_place(job.keys),
                                                         is_in_place(job.values)};
  } else {
    return radix_input<keys, no_value>{job.keys.input, {}, is_in_place(job.keys), false};
  }
}

template <class Job>
using value_of_job = std::conditional_t<Job::has_values, typename decltype(Job::values)::stored, no_value>;

template <class Job>
auto presorted_job_for(const Job& job) {
  using digits = typename Job::digits_type;
  const bool sorts_whole_items = !Job::has_values && job.range.end - job.range.begin == digits::width;
  const stability_need stability = sorts_whole_items && is_integer_reader<digits>       ? stability_need::none
                                   : sorts_whole_items && is_plain_float_reader<digits> ? stability_need::zeros
                                                                                        : stability_need::all;
  presorted_job<digits, value_of_job<Job>> made{
      {job.digits, job.range}, {job.keys.result, nullptr}, job.io.keys_are_wanted, stability};
  if constexpr (Job::has_values) made.result.values = job.values.result;
  return made;
}

constexpr radix_tuning tuning_for(const sort_policy& policy) {
  radix_tuning tuned;
  if (policy.threads != 0) tuned.tile_threads = policy.threads;
  if (policy.bucket_items != 0)
    tuned.small_bucket = tuned.large_bucket = smaller(policy.bucket_items, block::radix_sort_shape::max_items);
  if (policy.fan_out != 0) tuned.max_fan_out_bits = std::countr_zero(static_cast<unsigned>(policy.fan_out));
  if (policy.bucket_percent != 0) tuned.bucket_percent = policy.bucket_percent;
  return tuned;
}

// The sample sort's compile-time parameters. A double buffer has separate arrays for keys and values, so it cannot hold
// packed pairs.
template <sort_policy Policy, class Digits, class Value, bool HasDoubleBuffers>
struct radix_setup {
  static constexpr int registers = registers_for<typename Digits::stored> + registers_for<Value>;
  static constexpr bool packs = !HasDoubleBuffers && std::is_same_v<typename Digits::stored, units<std::uint32_t, 1>> &&
                                std::is_same_v<Value, units<std::uint32_t, 1>>;
  using job = radix_job<Digits, Value, packs>;

  static constexpr int resident_threads = larger(tuning::level_resident_threads, Policy.threads);
  static constexpr radix_tuning tuned = tuning_for(Policy);
  static constexpr int max_rows = smaller(tuning::level_rows(registers), run_map::max_items / tuned.tile_threads);
  static constexpr int rows = Policy.items != 0 ? smaller(Policy.items, max_rows) : max_rows;
  static constexpr item_sizes sizes{sizeof(typename Digits::stored), bytes_of<Value>,
                                    sizeof(typename Digits::radix_key), rows};
  static constexpr auto ranking =
      Policy.ranking == sort_ranking::ballot ? block::rank_method::match : block::rank_method::atomic;

  // With double buffers, the caller's alternate buffer is one of the two that the levels ping-pong between. The first
  // level may write to it even if it is the input, because each block overwrites only the tile that it has read.
  static void place_buffers(job& work, job::columns alternate, std::size_t items, scratch_layout& scratch) {
    const auto take = [&](job::buffer& buffer) {
      if constexpr (packs) {
        scratch.take(buffer.words, items);
      } else {
        scratch.take(buffer.keys, items);
        if constexpr (bytes_of<Value> != 0) scratch.take(buffer.values, items);
      }
    };
    take(work.target);
    if constexpr (HasDoubleBuffers) {
      work.source = alternate;
    } else {
      take(work.source);
    }
  }
};

template <class Job>
auto alternate_of(const Job& job) {
  item_columns<typename Job::digits_type::stored, value_of_job<Job>> alternate{job.keys.alternate, nullptr};
  if constexpr (Job::has_values) alternate.values = job.values.alternate;
  return alternate;
}

template <sort_policy Policy>
constexpr void check_sort_policy() {
  static_assert(Policy.bucket_items == 0 || Policy.bucket_items >= radix_shape::min_bucket,
                "lockstep: sort_policy::bucket_items is at least 256");
  static_assert(Policy.fan_out == 0 || (Policy.fan_out >= 4 && Policy.fan_out <= 512 &&
                                        std::has_single_bit(static_cast<unsigned>(Policy.fan_out))),
                "lockstep: sort_policy::fan_out is a power of two, from 4 to 512");
  static_assert(Policy.bucket_percent == 0 || (Policy.bucket_percent >= 10 && Policy.bucket_percent <= 100'000),
                "lockstep: sort_policy::bucket_percent is from 10 to 100,000");
}

inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job, bool HasDoubleBuffers>
class sample_sorter {
  using setup = radix_setup<Policy, typename Job::digits_type, value_of_job<Job>, HasDoubleBuffers>;

 public:
  sample_sorter(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job),
        capacity_(static_cast<std::uint32_t>(capacity)),
        plan_(
            make_radix_plan(item_sizes{setup::sizes}, capacity_, device, radix_tuning{setup::tuned}, setup::ranking)) {}

  [[nodiscard]] bool fits_device() const { return plan_.fits; }

  [[nodiscard]] std::size_t scratch_bytes() const {
    scratch_layout scratch{nullptr};
    static_cast<void>(place(job_, scratch));
    return scratch.used;
  }

  template <class Count>
  status launch(const Job& job, const Count& count, unsigned char* bytes, cudaStream_t stream) const {
    scratch_layout scratch{bytes};
    return launch_sample_sort<setup::rows, setup::resident_threads>(place(job, scratch), plan_, input_of(job), count,
                                                                    stream);
  }

 private:
  [[nodiscard]] setup::job place(const Job& job, scratch_layout& scratch) const {
    typename setup::job placed{presorted_job_for(job)};
    place_tables(placed, plan_, scratch);
    setup::place_buffers(placed, alternate_of(job), capacity_, scratch);
    return placed;
  }

  const Job& job_;
  std::uint32_t capacity_;
  radix_plan plan_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
