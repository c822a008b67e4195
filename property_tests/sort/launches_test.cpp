// What only the simulator can see: the launches of a sort, and the memory that they move.
#include <algorithm>

#include "sort/launches.hpp"

namespace lockstep::testing {
namespace {

bool has_whole_policy(const subject& sort) { return sort.tuned_threads > 0 && sort.tuned_items > 0; }

// Among them are keys, pairs, argsort and decomposers.
CASE(sort_launches, the_tuned_policy_shapes_the_launch_in_every_form) {
  for (const subject& sort : all_subjects()) {
    if (!has_whole_policy(sort) || sort.name.starts_with("counted") || sort.name.starts_with("sliced")) continue;
    const auto is_tuned = [&](const auto& launch) { return static_cast<int>(launch.block.x) == sort.tuned_threads; };
    for (const sort_form form : forms_of(sort)) {
      for (const bool is_deferred : {false, true}) {
        const trial_settings settings{.options = {.bits = bit_range{0, 8}}, .form = form};
        const auto one = launches_of(sort, random_keys(sort, tile_of(sort)), settings, is_deferred);
        require(one.size() == 1 && one[0].grid.x == 1 && is_tuned(one[0]), sort.name + ", one tile");
        const auto two = launches_of(sort, random_keys(sort, tile_of(sort) + 1), settings, is_deferred);
        require(std::ranges::any_of(two, [&](const auto& launch) { return is_tuned(launch) && launch.grid.x > 1; }),
                sort.name + ", two tiles");
      }
    }
  }
}

// These policies' tiles are smaller than the default's, so they need scratch where it needs none.
CASE(sort_launches, the_tuned_policy_shapes_the_scratch_in_every_form) {
  const auto check_against = [](const char* tuned_name, const char* default_name) {
    const subject &tuned = subject_named(tuned_name), &plain = subject_named(default_name);
    for (const bool double_buffers : {false, tuned.takes_double_buffers()}) {
      for (const std::int64_t n : {tile_of(tuned) + 1, tile_of(plain)}) {
        for (const sort_call& call : {sort_call{.double_buffers = double_buffers, .n = n},
                                      sort_call{.double_buffers = double_buffers, .n = wide_count{nullptr, n}}}) {
          require(scratch_needed(tuned, call) > scratch_needed(plain, call), tuned.name);
        }
      }
    }
  };
  check_against("odd_block_keys", "u32_keys");
  check_against("ballot_pairs", "f32_with_4_bytes");
  check_against("ballot_argsort", "f32_into_i32");
  check_against("float_then_i64_in_small_tiles", "float_then_i64");
}

CASE(sort_launches, a_count_or_capacity_that_fits_a_block_takes_one_launch) {
  for (const subject& sort : all_subjects()) {
    for (const sort_form form : forms_of(sort)) {
      const auto immediate =
          launches_of(sort, random_keys(sort, 33), {.options = {.bits = bit_range{0, 8}}, .form = form});
      const auto deferred =
          launches_of(sort, random_keys(sort, 3),
                      {.options = {.bits = bit_range{0, 8}}, .form = form, .spare_capacity = tile_of(sort) - 3}, true);
      require(immediate.size() == 1 && deferred.size() == 1, sort.name);
    }
    const bool is_wide = sort.key.size + sort.value.size > 128;
    if (!sort.is_tuned && !is_wide) require(tile_of(sort) >= 1024, sort.name + " has too small a block");
  }
}

// A pass reads every key, and so do the counting of the digits and a final copy.
CASE(sort_launches, passes_over_constant_digits_move_no_keys) {
  simulator::set_device({.multiprocessors = 1});  // or the look-back's polling would count too
  const subject& sort = subject_named("low_memory_keys");
  const auto times_read = [&](unsigned varying_bytes, sort_form form) {
    bytes keys = random_keys(sort, 3 * tile_of(sort));
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = (varying_bytes >> i % 4 & 1) == 1 ? keys[i] : 0xc3;
    const std::uint64_t sectors = simulator::total(launches_of(sort, keys, {.form = form})).sectors_read;
    return static_cast<double>(sectors * 32) / static_cast<double>(keys.size());
  };
  REQUIRE(times_read(0xf, sort_form::copying) >= 5);
  for (const sort_form form : forms_of(sort)) {
    REQUIRE(times_read(0x0, form) < 3);
    REQUIRE(times_read(0x4, form) < 4);
    REQUIRE(times_read(0x9, form) < 5);
  }
}

// With one block no look-back has to poll. With lanes in order no tile is written again, but runs start and end inside
// sectors.
CASE(sort_launches, each_pass_reads_with_vectors_and_writes_once) {
  simulator::set_device({.multiprocessors = 1});
  simulator::set_schedule(simulator::schedule::in_order);
  for (const char* name : {"u32_keys", "i32_with_4_bytes"}) {
    const subject& sort = subject_named(name);
    const std::size_t n = 50'000, passes = 2;
    const simulator::counters counted =
        simulator::total(launches_of(sort, random_keys(sort, n), {.options = {.bits = bit_range{0, 8 * passes}}}));
    const std::size_t moved = passes * n * (sort.key.size + sort.value.size), read = moved + n * sort.key.size;
    require(counted.sectors_read * 32 <= read * 21 / 20, sort.name + " reads too much");
    require(counted.global_load_requests * 32 * sizeof(uint4) <= read * 5 / 4, sort.name + " has lost a vector load");
    require(counted.sectors_written * 32 <= moved * 3 / 2, sort.name + " writes too much");
  }
}

CASE(sort_launches, traffic_follows_a_deferred_count_and_not_its_capacity) {
  const subject& sort = subject_named("u32_keys");
  const auto sectors_moved = [&](std::int64_t spare) {
    const simulator::counters counted =
        simulator::total(launches_of(sort, random_keys(sort, tile_of(sort) + 1), {.spare_capacity = spare}, true));
    return counted.sectors_read + counted.sectors_written;
  };
  REQUIRE(sectors_moved(1 << 23) < 2 * sectors_moved(0));
}

// Three blocks share a ring of 64 slots. The others lap the starved one, and a step's last tiles share their slots with
// the next step's first.
CASE(sort_launches, a_starved_block_keeps_its_records_in_the_look_back_ring) {
  simulator::set_device({.multiprocessors = 1});
  simulator::set_schedule(simulator::schedule::starved);
  const subject& sort = subject_named("atomic_add_pairs");
  for (int round = 0; round < 12; ++round) {
    launches_of(sort, random_keys(sort, tile_of(sort) * (65 + round % 2)), {.options = {.bits = bit_range{0, 24}}});
  }
}

// A tile then wants a slot while its last user is still at work. No block may get two laps ahead, where tags repeat.
CASE(sort_launches, the_device_holds_more_blocks_than_the_look_back_ring_has_slots) {
  simulator::set_device({.multiprocessors = 70});
  const subject& sort = subject_named("atomic_add_pairs");
  for (int round = 0; round < 3; ++round) {
    const bytes keys = random_keys(sort, tile_of(sort) * 330);
    REQUIRE(launches_of(sort, keys, {.options = {.bits = bit_range{0, 8}}}).back().grid.x == 64);
  }
}

// Some blocks come too late for the histogram, and the items are tiled for the others. Near one full wave of the grid,
// that gives more tiles than were planned, and their look-back slots must be clear too.
CASE(sort_launches, tiling_for_fewer_blocks_finds_its_look_back_slots_clear) {
  simulator::device small{.multiprocessors = 24};
  small.shared_bytes_per_block = 63 << 10;
  simulator::set_device(small);
  const subject& sort = subject_named("low_memory_keys");
  for (std::int64_t each = 4608; each <= 6144; each += 256)
    launches_of(sort, random_keys(sort, each * small.multiprocessors), {.options = {.bits = bit_range{0, 8}}});
}

// Three waves or more start and end with small tiles.
CASE(sort_launches, staggered_tiles_sort_in_every_form) {
  simulator::device small{.multiprocessors = 3};
  small.shared_bytes_per_block = 63 << 10;
  simulator::set_device(small);
  for (const char* name : {"low_memory_keys", "i32_with_4_bytes"}) {
    const subject& sort = subject_named(name);
    std::int64_t n = 40'001;
    for (const sort_form form : forms_of(sort))
      launches_of(sort, random_keys(sort, n += 1111), {.options = {.bits = bit_range{0, 24}}, .form = form});
  }
}

// Both methods count with an atomic for each key. To place a row of keys, ballots need only one for each digit in it.
CASE(sort_launches, the_ranking_method_shows_in_the_atomics) {
  const auto atomics_per_key = [](const char* name) {
    const subject& sort = subject_named(name);
    bytes keys = random_keys(sort, tile_of(sort));
    for (unsigned char& byte : keys) byte &= 3;
    const auto launches = launches_of(sort, keys, {.options = {.bits = bit_range{0, 8}}});
    return static_cast<double>(simulator::total(launches).shared_atomics) / static_cast<double>(tile_of(sort));
  };
  REQUIRE(atomics_per_key("ballot_pairs") < 1.25);
  REQUIRE(atomics_per_key("atomic_add_pairs") > 1.5);
}

CASE(sort_launches, a_policy_that_does_not_fit_the_device_is_refused) {
  simulator::device cramped;
  cramped.shared_bytes_per_block = 2048;
  simulator::set_device(cramped);
  const subject& sort = subject_named("largest_block_keys");
  for (const std::int64_t n : {std::int64_t{10}, 2 * tile_of(sort)}) {
    for (const sort_form form : forms_of(sort)) {
      const sort_trial trial(sort, random_keys(sort, n), {.form = form});
      sort_call call = trial.call();
      check_refused(sort.call(call), "shared memory");
      REQUIRE(call.key_selector == 0);
      trial.require_untouched();
    }
  }
}

}  // namespace
}  // namespace lockstep::testing
