// Which path a sort takes. The first row that applies wins, and a policy may force one.
//
//   path        items                            count                         decided
//   few keys    numbers, not in place            up to 8,192                   on the host, by the capacity
//   one block   any                              up to 8,192, or 2^16 bytes    on the device, by the count
//   counting    whole 8-bit integers alone       any                           by the types
//   counting    whole 16-bit integers alone      below 2^31                    on the host, by the capacity
//   slices      numbers of 9 bits or more        up to 2^17                    on the host, by the capacity
//   prefixes    whole 32- or 64-bit ones alone   millions, below 2^31          on the device, by a few of the keys
//   tally       the same, with many copies       the same                      on the device, by thousands of the keys
//   partitions  wider numbers, or 32-bit pairs   below 2^31                    on the device, by a few of the keys
//   stable      any                              any                           otherwise
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/sort/few_keys.cuh>
#include <lockstep/sort/launch.cuh>
#include <lockstep/sort/partitions/launch.cuh>
#include <lockstep/sort/prefixes/launch.cuh>
#include <lockstep/sort/slices/launch.cuh>
#include <lockstep/sort/wide_counting.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// An iterator might read the output, or be dear to read many times.
template <class Column>
concept plain_column = std::is_same_v<Column, no_column> || std::is_pointer_v<decltype(Column::input)> ||
                       std::is_same_v<decltype(Column::input), index_reader<typename Column::stored>>;

template <class Job>
concept sorts_plain_numbers = requires { typename Job::digits_type::whole; } && plain_column<decltype(Job::keys)> &&
                              plain_column<decltype(Job::values)> && Job::value_bytes <= 32;

template <sort_policy Policy, class Job>
class sort_planner {
  static_assert(Policy.bucket_items == 0 || Policy.bucket_items >= 256,
                "lockstep: sort_policy::bucket_items is at least 256");
  // A policy's other fields describe the stable path, so to set one is to ask for that.
  static constexpr bool is_free = Policy == sort_policy{};
  static constexpr bool may_be_few = sorts_plain_numbers<Job> && !Job::only_counts && is_free;
  static constexpr bool may_count_wide =
      Job::moves_keys_as_entries && Job::key_bytes == 2 && (is_free || Policy.path == sort_path::counting);
  static constexpr bool may_partition =
      sorts_plain_numbers<Job> && (Policy.path == sort_path::partitions ||
                                   (is_free && Job::key_bytes >= 4 && Job::key_bytes + Job::value_bytes > 4));
  static constexpr bool may_slice = sorts_plain_numbers<Job> && (Policy.path == sort_path::slices ||
                                                                 (is_free && Job::key_bytes >= 2 && !may_count_wide));
  static constexpr bool may_take_prefixes =
      sorts_plain_numbers<Job> && has_codes<Job> &&
      (Policy.path == sort_path::prefixes || Policy.path == sort_path::tally || is_free);

 public:
  sort_planner(const Job& job, std::int64_t capacity, const device_info& device)
      : job_(job), capacity_(capacity), device_(device) {}

  status plan() { return stable_.plan(capacity_, device_); }

  // One block needs no scratch, and no spare place for the items.
  [[nodiscard]] bool takes_one_block() const { return stable_.takes_one_block(); }

  // A double buffer's result is where it would be if the stable path skipped no pass. Few keys move only once.
  [[nodiscard]] bool ends_in_alternate() const { return are_few() || job_.range.passes() % 2 == 1; }

  // The other paths share what lies behind the stable path's scratch and one word.
  [[nodiscard]] std::size_t scratch_bytes() const {
    if (takes_one_block()) return 0;
    std::size_t most = may_count_wide ? sizeof(wide_counting::board) : 0;
    if constexpr (may_slice) most = larger(most, slices().scratch_bytes());
    if constexpr (may_take_prefixes) most = larger(most, prefixes().scratch_bytes());
    if constexpr (may_partition) most = larger(most, partitions().scratch_bytes());
    return most > 0 ? others_offset() + aligned_for_scratch(most) : stable_bytes();
  }

  template <class Count>
  status launch(const Job& placed, const Count& given, unsigned char* scratch, cudaStream_t stream) const {
    count_left<Count> count{given};
    if constexpr (may_be_few) {
      if (are_few() && !placed.places.input_is_result) return launch_few_keys(placed, given, stream);
    }
    if (takes_one_block()) return stable_.launch(placed, count, scratch, stream);
    [[maybe_unused]] const auto others = [&] { return scratch + others_offset(); };

    if constexpr (may_count_wide) {
      if (capacity_ <= wide_counting::most_items) {
        const status launched = try_wide_counting(placed, count, others(), device_, stream);
        if (!is_not_resident(launched)) return launched;
      }
    }
    if constexpr (may_slice) {
      if (const auto path = slices(); path.pays(count.is_deferred())) {
        const status launched = path.launch(placed, count, others(), stream);
        if (!is_not_resident(launched) && (!launched.ok() || capacity_ <= path.most_items())) return launched;
        if (launched.ok()) count.taken_up_to = path.most_items(), count.given.flag_bytes = 0;
      }
    }

    // The next two may decline on the device, and leave the work to a later launch.
    bool may_be_sorted = false;
    [[maybe_unused]] auto* verdict = reinterpret_cast<prefix_verdict*>(scratch + stable_bytes());
    [[maybe_unused]] const auto went_first = [&](const status& launched) -> status {
      if (is_not_resident(launched)) return {};
      may_be_sorted = true;
      count.given.flag_bytes = 0;  // The first launch reports an overflow, and may still be running.
      return launched;
    };
    if constexpr (may_take_prefixes) {
      if (const auto path = prefixes(); path.could_pay(count.is_deferred()))
        LOCKSTEP_DETAIL_TRY(went_first(path.launch(placed, count, others(), scratch, verdict, stream)));
    }
    [[maybe_unused]] const bool tried_prefixes = may_be_sorted;
    if constexpr (may_partition) {
      if (const auto path = partitions(); path.could_pay(count.is_deferred())) {
        LOCKSTEP_DETAIL_TRY(
            went_first(path.launch(placed, count, others(), scratch, may_be_sorted ? verdict : nullptr, stream)));
      }
    }
    LOCKSTEP_DETAIL_TRY(
        stable_.launch(placed, count, scratch, stream, may_be_sorted ? stable_turn::after_others : stable_turn::alone));
    if constexpr (may_take_prefixes) {
      if (tried_prefixes) {
        LOCKSTEP_DETAIL_TRY(stable_.launch(prefixes().rest_of(placed), count, scratch, stream, stable_turn::for_rest));
        return prefixes().launch_merge(placed, others(), scratch, stream);
      }
    }
    return {};
  }

 private:
  [[nodiscard]] bool are_few() const { return may_be_few && capacity_ <= few_keys::most; }
  [[nodiscard]] std::size_t stable_bytes() const { return aligned_for_scratch(stable_.scratch_bytes()); }
  [[nodiscard]] std::size_t others_offset() const {
    return stable_bytes() + aligned_for_scratch(sizeof(prefix_verdict));
  }
  [[nodiscard]] auto slices() const { return slice_launcher<Policy, Job>(job_, capacity_, device_); }
  [[nodiscard]] auto prefixes() const { return prefix_launcher<Policy, Job>(job_, capacity_, device_); }
  [[nodiscard]] auto partitions() const { return partition_launcher<Policy, Job>(job_, capacity_, device_); }

  const Job& job_;
  std::int64_t capacity_;
  const device_info& device_;
  sort_launcher<Policy, Job> stable_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
