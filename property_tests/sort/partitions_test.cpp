// Keys that lead the partitions down each of their ways, at sizes that the drawn cases seldom reach.
#include <algorithm>
#include <cstring>
#include <functional>

#include "sort/keys.hpp"
#include "sort/trial.hpp"
#include "support/backend.hpp"

namespace lockstep::testing {
namespace {

using key_maker = std::function<std::uint64_t(std::uint64_t index, random_bits& random)>;

const std::pair<const char*, key_maker> shapes[] = {
    {"even", [](auto, random_bits& random) { return random(); }},
    {"rough", [](auto, random_bits& random) { return random() & random() & random(); }},
    {"even with copies", [](auto, random_bits& random) { return random.below(3000) * 0x9e3779b97f4a7c15U; }},
    {"even with near copies",
     [](auto, random_bits& random) { return random.below(3000) * 0x9e3779b97f4a7c15U + random.below(4); }},
    {"even above and clumped below",
     [](auto, random_bits& random) { return random() >> 56 << 56 | random.below(999); }},
    {"even but for outliers",
     [](auto i, random_bits& random) { return i % 4001 == 7 ? random() : random() >> 20 | 1ULL << 50; }},
    {"half are one key", [](auto i, random_bits& random) { return i % 2 == 0 ? 12345 : random(); }},
    {"the two extremes", [](auto, random_bits& random) { return INT64_MAX + random.below(2); }},
    {"rising", [](auto i, auto&) { return i * 0x10203; }},
    {"one key, and one other", [](auto i, auto&) { return i == 77 ? 5U : 9U; }}};

// The key's other bytes repeat the first eight.
bytes keys_for(const subject& sort, std::int64_t n, const key_maker& make) {
  random_bits random(static_cast<std::uint64_t>(n));
  bytes keys(static_cast<std::size_t>(n) * sort.key.size);
  for (std::size_t i = 0; i < static_cast<std::size_t>(n); ++i) {
    const std::uint64_t word = make(i, random);
    for (std::size_t at = 0; at < sort.key.size; at += 8) {
      std::memcpy(&keys[i * sort.key.size + at], &word, std::min<std::size_t>(8, sort.key.size));
    }
  }
  return keys;
}

void check_shapes(const std::string& name, std::int64_t n) {
  const subject& sort = subject_named(name);
  const std::vector<sort_form> forms = forms_of(sort);
  std::size_t turn = 0;
  for (const auto& [shape, make] : shapes) {
    try {
      static_cast<void>(sort_trial(sort, keys_for(sort, n, make), {.form = forms[turn++ % forms.size()]}).run());
    } catch (const std::exception& failure) {
      require(false, name + ", " + shape + ": " + failure.what());
    }
  }
}

CASE(sort_partitions, in_several_rounds) { check_shapes("partitioned_pairs", 6001); }

CASE(sort_partitions, under_default_policies) {
  for (const char* name : {"i64_keys", "i128_keys", "i32_with_4_bytes"}) check_shapes(name, 14'011);
}

// Of wide keys, one block of the stable path takes more than a bucket holds. Here the sample speaks for that path.
CASE(sort_partitions, give_way_to_one_block_in_place) {
  const subject& sort = subject_named("i128_keys");
  const auto n = static_cast<std::int32_t>(tile_of(sort));
  const sort_trial trial(sort, keys_for(sort, n, shapes[1].second), {.form = sort_form::in_place, .spare_capacity = n});
  const buffer<std::int32_t> count(std::vector{n});
  sort_call call = trial.call();
  call.n = narrow_count{count.data(), 2 * std::int64_t{n}};
  check(sort.call(call));
  trial.require_sorted(call);
}

// Only a GPU is quick enough for two rounds of full buckets, and for more segments than one round takes.
CASE(sort_partitions, of_millions) {
  needs_gpu_with(std::int64_t{1} << 30);
  for (const char* name : {"partitioned_pairs", "partitioned_argsort", "i128_keys", "i64_with_16_bytes", "u16_keys"}) {
    check_shapes(name, name[0] == 'p' ? 500'009 : 4'200'007);
  }
}

}  // namespace
}  // namespace lockstep::testing
