// Which algorithm sorts which keys, and how often it moves them. Only the simulator can see that.
#include <algorithm>
#include <cstring>

#include "sort/keys.hpp"
#include "sort/launches.hpp"

namespace lockstep::testing {
namespace {

using launch_records = std::vector<simulator::launch_record>;

bool is_of(const simulator::launch_record& launch, const char* kernel) {
  return launch.kernel.find(kernel) != std::string::npos;
}

bool has_launch(const launch_records& launches, const char* kernel) {
  return std::ranges::any_of(launches, [&](const auto& each) { return is_of(each, kernel); });
}

simulator::counters total_of(const char* kernel, launch_records launches) {
  std::erase_if(launches, [&](const auto& each) { return !is_of(each, kernel); });
  return simulator::total(launches);
}

// How many times a kernel's launches wrote `bytes`, to the nearest.
std::uint64_t copies_by(const char* kernel, const launch_records& launches, std::size_t bytes) {
  return (total_of(kernel, launches).sectors_written * 32 + bytes / 2) / bytes;
}

bytes keys_from(std::size_t n, auto key_at) {
  bytes keys(8 * n);
  for (std::uint64_t i = 0; i < n; ++i) {
    const std::uint64_t key = key_at(i);
    std::memcpy(&keys[8 * i], &key, 8);
  }
  return keys;
}

CASE(sort_choices, the_bits_and_the_count_decide_between_the_sample_sort_and_onesweep) {
  simulator::set_device({.multiprocessors = 1});
  const subject& sort = subject_named("i32_with_4_bytes");
  const bytes keys = random_keys(sort, 40'000);
  REQUIRE(has_launch(launches_of(sort, keys, {.options = {.bits = bit_range{3, 27}}}), "onesweep_kernel"));
  REQUIRE(has_launch(launches_of(sort, keys, {.options = {.bits = bit_range{3, 32}}}), "sort_tiles_kernel"));
  REQUIRE(has_launch(launches_of(sort, random_keys(sort, 9000), {}), "onesweep_kernel"));
}

CASE(sort_choices, a_double_buffer_ends_in_the_same_half_whichever_algorithm_the_device_takes) {
  const subject& sort = subject_named("i32_with_4_bytes");
  const bytes keys = random_keys(sort, 40'000);
  for (const int multiprocessors : {1, 2, 32}) {
    simulator::set_device({.multiprocessors = multiprocessors});
    const sort_trial trial(sort, keys, {.form = sort_form::double_buffers});
    sort_call made = trial.call();
    check(sort.call(made));
    trial.require_sorted(made);
    REQUIRE(made.key_selector == trial.call().key_selector);
  }
}

CASE(sort_choices, a_middle_size_takes_the_one_level_sample_sort) {
  simulator::set_device({.multiprocessors = 9});
  const subject& sort = subject_named("u32_keys");
  REQUIRE(has_launch(launches_of(sort, random_keys(sort, tile_of(sort) + 1), {}), "sort_buckets_kernel"));
}

CASE(sort_choices, wide_keys_with_few_bits_to_compare_leave_the_one_level_sample_sort_sooner) {
  simulator::set_device({.multiprocessors = 16});
  const auto takes_one_level = [](const char* name, int end) {
    const subject& sort = subject_named(name);
    const trial_settings settings{.options = {.bits = bit_range{0, end}}};
    return has_launch(launches_of(sort, random_keys(sort, 9000), settings), "sort_buckets_kernel");
  };
  REQUIRE(takes_one_level("i32_with_4_bytes", 20) && !takes_one_level("i32_with_4_bytes", 13));
  REQUIRE(takes_one_level("ids_with_4_bytes", 46) && !takes_one_level("ids_with_4_bytes", 20));
}

CASE(sort_choices, a_deferred_count_takes_the_one_level_sample_sort_or_onesweep_and_never_both) {
  simulator::set_device({.multiprocessors = 9});
  const subject& sort = subject_named("i32_with_4_bytes");
  const std::vector<sort_form> forms = forms_of(sort);
  std::size_t turn = 0;
  for (const auto& [end, limit] : {std::pair{32, 9216}, {24, 6144}}) {
    for (const int n : {40, limit, limit + 1}) {
      const trial_settings settings{
          .options = {.bits = bit_range{0, end}}, .form = forms[turn++ % forms.size()], .spare_capacity = 20'000};
      const launch_records launches = launches_of(sort, random_keys(sort, n), settings, true);
      REQUIRE((copies_by("sort_buckets_kernel", launches, 32) > 0) == (n <= limit));
      REQUIRE((copies_by("onesweep_kernel", launches, 32) > 0) == (n > limit));
    }
  }
}

// Four kernels read that count, and they overlap.
CASE(sort_choices, a_count_that_either_algorithm_could_get_reports_its_overflow) {
  const subject& sort = subject_named("i32_with_4_bytes");
  const std::int32_t capacity = 9000;
  for (const std::int32_t given : {-3, capacity + 1}) {
    const std::int32_t n = std::clamp(given, 0, capacity);
    const sort_trial trial(sort, random_keys(sort, n), {.spare_capacity = capacity - n});
    const buffer<std::int32_t> count(std::vector{given});
    const buffer<short> flag(std::vector<short>{0});
    sort_call made = trial.call();
    made.n = narrow_count{count.data(), capacity, flag.data()};
    check(sort.call(made));
    trial.require_sorted(made);
    REQUIRE(flag.value() == 1);
  }
}

// The two zeros are equal, so their order counts only in the tiles that have both. More of them would be ranked by a
// ballot, which is always stable.
CASE(sort_choices, floats_without_values_keep_the_order_of_their_zeros_in_the_sample_sort) {
  simulator::set_device({.multiprocessors = 1});
  const subject& sort = subject_named("f64_keys");
  random_bits random(1);
  const bytes keys = keys_from(30'000, [&](std::uint64_t i) {
    return i % 10 > 0 ? random() : i / 10'000 == 1 ? random() << 63 : 0;
  });
  REQUIRE(has_launch(launches_of(sort, keys, {}), "sort_tiles_kernel"));
  // With a bit range, other keys are equal too.
  const bytes close = keys_from(30'000, [&](std::uint64_t) { return random() >> 58 << 58 >> 1 | random() >> 40; });
  REQUIRE(has_launch(launches_of(sort, close, {.options = {.bits = bit_range{32, 64}}}), "sort_tiles_kernel"));
}

CASE(sort_choices, decomposers_and_iterators_take_the_sample_sort_too) {
  simulator::set_device({.multiprocessors = 1});
  for (const char* name : {"float_then_i64", "u32_with_8_bytes_through_iterators"}) {
    const subject& sort = subject_named(name);
    require(has_launch(launches_of(sort, random_keys(sort, 40'000), {}), "sort_tiles_kernel"), name);
  }
}

CASE(sort_choices, keys_of_16_bits_are_counted) {
  const subject& sort = subject_named("u16_keys");
  REQUIRE(has_launch(launches_of(sort, random_keys(sort, 30'000), {}), "count_values_kernel"));
}

// Such a grid would wait for other streams' kernels to end. The capacities reach each algorithm in turn.
CASE(sort_choices, no_sort_makes_a_cooperative_launch) {
  simulator::set_device({.multiprocessors = 9});
  for (const char* name : {"char_keys", "u16_keys", "u32_keys", "i64_keys", "f32_into_i32"}) {
    const subject& sort = subject_named(name);
    for (const std::int64_t spare : {0, 9000, 20'000, 300'000}) {
      for (const auto& launch : launches_of(sort, random_keys(sort, 40), {.spare_capacity = spare}, true))
        require(!launch.cooperative, sort.name + ": " + launch.kernel);
    }
  }
}

CASE(sort_choices, keys_in_either_order_are_written_once) {
  simulator::set_device({.multiprocessors = 1});
  const subject& sort = subject_named("i64_keys");
  for (const auto& [n, kernel] : {std::pair{13'000, "onesweep_kernel"}, {20'000, "sort_tiles_kernel"}}) {
    const bytes keys = keys_from(n, [](std::uint64_t i) { return i * i * i * i; });
    for (const bool descending : {false, true}) {
      const launch_records launches = launches_of(sort, keys, {.options = {.descending = descending}});
      REQUIRE(has_launch(launches, kernel) && copies_by("", launches, keys.size()) == 1);
    }
  }
}

// With lanes in order no check fails, so nothing is done twice.
CASE(sort_choices, nothing_is_done_twice_and_a_frequent_key_leaves_early) {
  simulator::set_schedule(simulator::schedule::in_order);
  const subject& sort = subject_named("partitioned_argsort");
  const std::int64_t n = 3800;
  const std::size_t indices = 4 * n;
  const launch_records distinct = launches_of(sort, random_keys(sort, n), {});
  // A try at a tile makes two shared atomics for each item. A second would add another.
  for (const auto& launch : distinct) {
    if (is_of(launch, "sort_tiles_kernel")) REQUIRE(launch.counted.shared_atomics < 3 * static_cast<std::uint64_t>(n));
  }
  REQUIRE(copies_by("finish_buckets_kernel", distinct, indices) == 1);

  bytes mostly_one = random_keys(sort, n);
  for (std::size_t i = 0; i < mostly_one.size(); ++i) mostly_one[i] = i % 40 < 4 ? mostly_one[i] : 7;
  REQUIRE(copies_by("finish_buckets_kernel", launches_of(sort, mostly_one, {}), indices) == 0);
}

// A bucket that overflows is written twice: by its further level, and to the result.
CASE(sort_choices, no_kind_of_keys_overflows_the_buckets_unless_the_policy_overfills_them) {
  simulator::set_schedule(simulator::schedule::in_order);
  random_bits random(1);
  const auto sectors_of_finish = [](const char* name, const bytes& keys) {
    return copies_by("finish_buckets_kernel", launches_of(subject_named(name), keys, {}), 32);
  };
  const bytes uniform = keys_from(5000, [&](std::uint64_t) { return random(); });
  const std::uint64_t once = sectors_of_finish("partitioned_pairs", uniform);
  const bytes clumps = keys_from(5000, [&](std::uint64_t) { return random() >> random.below(64); });
  const bytes periodic = keys_from(5000, [&](std::uint64_t i) { return i % 8 == 0 ? random() : random() >> 40; });
  for (const bytes& keys : {clumps, periodic}) REQUIRE(sectors_of_finish("partitioned_pairs", keys) < once * 5 / 4);
  REQUIRE(sectors_of_finish("overflowing_pairs", uniform) > once * 3 / 2);
}

// Four buckets take all the keys. A block that took their tiles pair by pair would need 16 times the steps.
CASE(sort_choices, a_further_level_takes_few_steps_for_each_tile) {
  const subject& sort = subject_named("pairs_in_huge_buckets");
  const auto barriers_of_finish = [&](std::int64_t n) {
    return total_of("finish_buckets_kernel", launches_of(sort, random_keys(sort, n), {})).barriers;
  };
  // The larger has more tiles in a bucket than the block has threads.
  REQUIRE(barriers_of_finish(280'000) < 6 * barriers_of_finish(70'000));
}

// With little shared memory, a block reads 512 runs at a time. The few keys that differ form buckets that have a run in
// tiles all over the input.
CASE(sort_choices, buckets_with_more_runs_than_a_block_reads_at_once) {
  simulator::set_device({.shared_bytes_per_block = 32 << 10});
  random_bits random(1);
  const bytes keys = keys_from(140'000, [&](std::uint64_t i) { return i % 500 == 499 ? random() : 7; });
  REQUIRE(has_launch(launches_of(subject_named("partitioned_keys"), keys, {}), "sort_tiles_kernel"));
}

CASE(sort_choices, a_small_deferred_count_skips_the_levels_that_its_capacity_would_need) {
  const subject& sort = subject_named("partitioned_pairs");
  const launch_records launches = launches_of(sort, random_keys(sort, 700), {.spare_capacity = 40'000}, true);
  const auto is_level = [](const auto& each) { return is_of(each, "sort_tiles_kernel"); };
  const auto works = [&](const auto& each) { return is_level(each) && each.counted.sectors_written > 0; };
  REQUIRE(std::ranges::count_if(launches, is_level) == 3 && std::ranges::count_if(launches, works) == 1);
}

}  // namespace
}  // namespace lockstep::testing
