// How much scratch a sort asks for. Only queries, so sizes far beyond memory cost nothing.
#include <algorithm>

#include "sort/keys.hpp"
#include "sort/trial.hpp"

namespace lockstep::testing {
namespace {

constexpr std::int64_t largest = std::int64_t{1} << 33;
constexpr double four_mebibytes = 4 << 20;

std::int64_t draw_any_size(const subject& sort) {
  return draw_size({tile_of(sort), 1 << 20, 1 << 28, 1 << 30, largest / 4, largest / 2},
                   std::min(largest, sort.most_items));
}

sort_call draw_query(const subject& sort, std::int64_t n) {
  sort_call call{.double_buffers = sort.takes_double_buffers() && draw_bool("double buffers"),
                 .options = draw_options(sort),
                 .n = n};
  if (draw_bool("deferred")) call.n = wide_count{nullptr, n};
  return call;
}

void set_size(sort_call& call, std::int64_t n) {
  if (auto* count = std::get_if<wide_count>(&call.n)) {
    count->capacity = n;
  } else {
    call.n = n;
  }
}

void require_within(const subject& sort, const sort_call& call, std::int64_t n, double bytes_per_item) {
  const std::size_t needed = scratch_needed(sort, call);
  require(static_cast<double>(needed) <= static_cast<double>(n) * bytes_per_item + four_mebibytes,
          sort.name + " asks for " + std::to_string(needed) + " bytes for " + std::to_string(n) + " items");
}

// Two copies of the items, or one beside double buffers, and tables: a tenth of a copy and two bytes an item.
PROPERTY(sort_scratch, stays_within_its_limit_under_default_policies) {
  for (const subject& sort : all_subjects()) {
    if (sort.is_tuned) continue;
    const std::int64_t n = draw_any_size(sort);
    const sort_call call = draw_query(sort, n);
    require_within(sort, call, n,
                   static_cast<double>(sort.key.size + sort.value.size) * (call.double_buffers ? 1.1 : 2.1) + 2);
  }
}

PROPERTY(sort_scratch, low_memory_needs_one_copy_or_5_percent_beside_double_buffers) {
  for (const subject& sort : all_subjects()) {
    if (!sort.name.starts_with("low_memory")) continue;
    const std::int64_t n = draw_any_size(sort);
    const sort_call call = draw_query(sort, n);
    require_within(sort, call, n,
                   static_cast<double>(sort.key.size + sort.value.size) * (call.double_buffers ? 0.05 : 1));
  }
}

// Beside double buffers there are only the ring, at 2 KiB a slot, and a few KiB of counters.
CASE(sort_scratch, has_as_many_ring_slots_as_the_policy_says) {
  const sort_call call{.double_buffers = true, .n = 1 << 28};
  REQUIRE(scratch_needed(subject_named("atomic_add_pairs"), call) / 2048 / 64 == 1);
  REQUIRE(scratch_needed(subject_named("ballot_pairs"), call) / 2048 / 64 == 1024 / 64);
}

PROPERTY(sort_scratch, is_never_0_and_serves_every_smaller_size) {
  for (const subject& sort : all_subjects()) {
    const std::int64_t n = draw_any_size(sort);
    sort_call call = draw_query(sort, n);
    const std::size_t needed = scratch_needed(sort, call);
    for (const std::int64_t fewer : {std::int64_t{0}, n / 2, std::max<std::int64_t>(n - 1, 0), draw("fewer", 0, n)}) {
      set_size(call, fewer);
      const std::size_t for_fewer = scratch_needed(sort, call);
      require(for_fewer > 0 && for_fewer <= needed,
              sort.name + ": " + std::to_string(fewer) + " items against " + std::to_string(n));
    }
  }
}

PROPERTY(sort_scratch, depends_on_no_address_and_a_query_changes_nothing) {
  const subject& sort = all_subjects()[draw("sort", 0, std::ssize(all_subjects()) - 1)];
  const sort_options options = draw_options(sort);
  const std::int64_t n = draw_any_size(sort);
  for (const sort_form form : forms_of(sort)) {
    const sort_trial trial(sort, draw_keys(sort, 3),
                           {options, form, 0, draw_bool("selector"), 1, {placement::drawn(), placement::drawn()}});
    std::size_t needed = 0;
    sort_call call = trial.call();
    call.n = n;
    call.ask(query_scratch{&needed});
    check(sort.call(call));
    REQUIRE(needed == scratch_needed(sort, {.double_buffers = call.double_buffers, .options = options, .n = n}));
    REQUIRE(call.key_selector == trial.call().key_selector && call.value_selector == trial.call().value_selector);
    trial.require_untouched();
  }
}

// What a larger sort of other keys left behind is the likeliest garbage to pass for this one's own counters.
PROPERTY(sort_scratch, may_be_left_over_from_another_sort) {
  const subject& sort = subject_named(draw_from("sort", {"ballot_pairs", "odd_block_keys", "partitioned_pairs"}));
  const std::int64_t most = 3 * tile_of(sort);
  const buffer<unsigned char> storage(static_cast<std::int64_t>(scratch_needed(sort, {.n = most})));
  for (const std::int64_t n : {most, draw("size", 0, most)}) {
    const sort_trial trial(sort, draw_keys(sort, n), {.options = {.descending = draw_bool("descending")}});
    sort_call call = trial.call();
    call.give(scratch{storage.data(), storage.bytes()});
    check(sort.call(call));
    trial.require_sorted(call);
  }
  storage.check_guards();
}

}  // namespace
}  // namespace lockstep::testing
