// Which path sorts which keys. Only the simulator can see that.
#include <algorithm>
#include <cstring>

#include <lockstep/sort/tally/table.cuh>

#include "sort/keys.hpp"
#include "sort/launches.hpp"

namespace lockstep::testing {
namespace {

// Of the launches, the one that wrote most.
void require_sorted_by(const char* kernel, const std::vector<simulator::launch_record>& launches) {
  const auto writer =
      std::ranges::max_element(launches, {}, [](const auto& each) { return each.counted.sectors_written; });
  require(writer->kernel.find(kernel) != std::string::npos, writer->kernel + " wrote most, and not " + kernel);
}

// The few 64-bit keys that the sample reads are even, and all others crowd together.
bytes keys_that_fool_the_sample(const subject& sort, std::uint32_t n) {
  const bytes even = random_keys(sort, n);
  bytes keys = even;
  for (std::size_t i = 0; i < n; ++i) keys[8 * i + 7] = keys[8 * i + 6] = 0;
  for (std::uint32_t i = 0; i < 1024; ++i)
    std::copy_n(&even[8 * std::size_t{i}], 8, &keys[8 * std::size_t{detail::sampled_place(n, i)}]);
  return keys;
}

CASE(sort_choices, the_keys_decide_between_partitions_and_passes) {
  const subject& sort = subject_named("i64_keys");
  const std::int64_t n = 30'000;
  random_bits random(1);
  require_sorted_by("partition_kernel", launches_of(sort, random_keys(sort, n), {}));
  require_sorted_by("sort_kernel", launches_of(sort, random_bytes(8 * n, random, 3), {}));
  bytes three_digits = random_keys(sort, n);
  for (std::size_t i = 0; i < three_digits.size(); ++i) three_digits[i] = i % 8 < 3 ? three_digits[i] : 0;
  require_sorted_by("sort_kernel", launches_of(sort, three_digits, {}));
  require_sorted_by("sort_kernel", launches_of(sort, keys_that_fool_the_sample(sort, n), {}));
}

CASE(sort_choices, the_keys_decide_between_prefixes_and_passes) {
  const subject& sort = subject_named("prefixed_i64");
  const std::int64_t n = 30'000;
  random_bits random(1);
  require_sorted_by("prefix_kernel", launches_of(sort, random_keys(sort, n), {}));
  require_sorted_by("sort_kernel", launches_of(sort, random_bytes(8 * n, random, 3), {}));
  require_sorted_by("sort_kernel", launches_of(sort, keys_that_fool_the_sample(sort, n), {}));
}

CASE(sort_choices, many_even_keys_take_prefixes_by_default) {
  simulator::set_device({.multiprocessors = 2});
  const subject& sort = subject_named("i64_keys");
  require_sorted_by("prefix_kernel", launches_of(sort, random_keys(sort, 100'000), {}));
}

CASE(sort_choices, copies_are_tallied_by_default_unless_the_sample_misleads) {
  simulator::set_device({.multiprocessors = 2});
  const subject& sort = subject_named("i64_keys");
  constexpr std::uint32_t n = 100'000;
  bytes keys = random_keys(sort, n);
  const auto make_common = [&](std::size_t i) { std::fill_n(&keys[8 * i], 8, keys[8 * i] % 8); };

  // The calls' seeds follow from their numbers.
  std::uint32_t call = 0;
  for (const std::uint32_t seed = detail::next_sample_seed(); detail::scattered(call++, UINT32_MAX) != seed;) {
  }
  for (std::uint32_t i = 0; i < 1024; ++i) make_common(detail::sampled_place(n, i));
  for (std::uint32_t i = 0; i < 5 * 4096; ++i)
    make_common(detail::tally_sample_place(n, detail::scattered(call, UINT32_MAX), i));
  // Two digits keep the passes short.
  for (std::size_t i = 0; i < n; ++i) std::fill_n(&keys[8 * i + 2], 6, 0);
  const auto misled = launches_of(sort, keys, {});
  require_sorted_by("sort_kernel", misled);
  const std::uint64_t put_aside = misled.front().counted.sectors_written * 4;
  REQUIRE(put_aside > n / 10 && put_aside < n * 6 / 10);

  for (std::size_t i = 0; i < n; ++i) {
    if (i % 20 > 0) make_common(i);
  }
  require_sorted_by("merge_kernel", launches_of(sort, keys, {}));
}

CASE(sort_choices, a_middle_size_takes_slices_even_under_a_large_capacity) {
  simulator::set_device({.multiprocessors = 9});
  const subject& sort = subject_named("u32_keys");
  const bytes keys = random_keys(sort, tile_of(sort) + 1);
  const auto immediate = launches_of(sort, keys, {});
  REQUIRE(immediate.size() == 1);
  require_sorted_by("slice_kernel", immediate);
  require_sorted_by("slice_kernel", launches_of(sort, keys, {.spare_capacity = 1 << 20}, true));
  require_sorted_by("sort_kernel",
                    launches_of(sort, random_keys(sort, 2 * tile_of(sort)), {.spare_capacity = 1 << 20}, true));
}

CASE(sort_choices, keys_in_either_order_are_written_once) {
  const subject& sort = subject_named("i64_keys");
  bytes keys(8 * 20'000);
  for (std::uint64_t i = 0; i < keys.size() / 8; ++i) {
    const std::uint64_t key = i * i * i * i;
    std::memcpy(&keys[8 * i], &key, 8);
  }
  for (const bool descending : {false, true}) {
    const auto launches = launches_of(sort, keys, {.options = {.descending = descending}});
    REQUIRE(simulator::total(launches).sectors_written * 32 < keys.size() * 5 / 4);
  }
}

// A look reads each key twice, as itself and as a neighbour. A sample reads next to nothing.
CASE(sort_choices, one_key_out_of_order_wastes_one_look_at_most) {
  simulator::set_device({.multiprocessors = 2});
  const subject& sort = subject_named("i64_keys");
  constexpr std::size_t n = 100'000;
  const auto looks_at = [&](bytes keys) {
    keys[8 * (n / 3) + 4] = 1;
    auto launches = launches_of(sort, keys, {});
    require_sorted_by("sort_kernel", launches);
    std::erase_if(launches, [](const auto& each) { return each.kernel.find("sort_kernel") != std::string::npos; });
    return simulator::total(launches).sectors_read * 32 / (2 * keys.size());
  };
  bytes keys(8 * n);
  REQUIRE(looks_at(keys) == 0);
  for (std::size_t i = 0; i < n; ++i) std::memcpy(&keys[8 * i], &i, 4);
  REQUIRE(looks_at(keys) == 1);
}

CASE(sort_choices, counting_reads_and_writes_16_bit_keys_in_one_launch) {
  const subject& sort = subject_named("u16_keys");
  const auto launches = launches_of(sort, random_keys(sort, 30'000), {});
  REQUIRE(launches.size() == 1);
  require_sorted_by("wide_counting", launches);
}

}  // namespace
}  // namespace lockstep::testing
