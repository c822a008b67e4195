// Keys that lead each path down each of its ways, at sizes that the drawn cases seldom reach.
#include <algorithm>
#include <cstring>
#include <span>

#include <lockstep/testing.hpp>

#include "sort/trial.hpp"

namespace lockstep::testing {
namespace {

// A key is the top of a word, in which `one` is its lowest bit.
struct key_place {
  std::uint64_t index, n, one;
  random_bits& random;
};

struct key_shape {
  const char* name;
  std::uint64_t (*word_at)(key_place);
};

constexpr std::uint64_t sign = 1ULL << 63, spreading = 0x9e3779b97f4a7c15U;

constexpr key_shape shapes[] = {
    {"even", [](key_place at) { return at.random(); }},
    {"rough", [](key_place at) { return at.random() & at.random() & at.random(); }},
    {"bell-shaped", [](key_place at) { return at.random() / 4 + at.random() / 4 + at.random() / 4 + at.random() / 4; }},
    {"two narrow clusters", [](key_place at) { return at.random() & (sign | (sign - 1) >> 20); }},
    {"even with copies", [](key_place at) { return at.random.below(3000) * spreading; }},
    {"even with near copies",
     [](key_place at) { return at.random.below(3000) * spreading + at.random.below(4) * at.one; }},
    {"even above and clumped below",
     [](key_place at) { return (at.random() >> 56 << 56) + at.random.below(999) * at.one; }},
    {"even but for outliers",
     [](key_place at) { return at.index % 4001 == 7 ? at.random() : at.random() >> 6 | sign >> 3; }},
    {"even with zeros of both signs",
     [](key_place at) { return at.index % (at.n / 25) == 1 ? at.random() & sign : at.random(); }},
    {"mostly copies, and zeros of both signs",
     [](key_place at) { return at.random() & at.random() & at.random() & at.random() & at.random() & at.random(); }},
    {"a field above a narrower one",
     [](key_place at) { return (at.random.below(40) << 58) + at.random.below(1 << 20) * at.one; }},
    {"at every scale", [](key_place at) { return at.random() >> at.random.below(64); }},
    {"half are one key", [](key_place at) { return at.index % 2 == 0 ? 12345 * at.one : at.random(); }},
    {"sixteen neighbouring keys", [](key_place at) { return at.random.below(16) * at.one; }},
    {"eight neighbouring keys", [](key_place at) { return at.random.below(8) * at.one; }},
    {"the two extremes", [](key_place at) { return sign - at.random.below(2) * at.one; }},
    {"one key, and one other", [](key_place at) { return (at.index == 77 ? 5 : 9) * at.one; }}};

// A sample takes them all for keys in order, or in the opposite order.
constexpr key_shape orders[] = {
    {"rising", [](key_place at) { return at.index * 3 * at.one; }},
    {"rising in short runs", [](key_place at) { return at.index / 5 * at.one; }},
    {"rising with one long run", [](key_place at) { return (at.index - 100 < 40 ? 100 : at.index) * at.one; }},
    {"rising but for one pair", [](key_place at) { return (at.index + (at.index == at.n - 3 ? 2 : 0)) * at.one; }}};

// A wider key's other bytes repeat the first eight.
bytes keys_for(const subject& sort, std::int64_t n, const key_shape& shape) {
  random_bits random(static_cast<std::uint64_t>(n));
  const std::size_t used = std::min<std::size_t>(8, sort.key.size), unused_bits = 64 - 8 * used;
  bytes keys(static_cast<std::size_t>(n) * sort.key.size);
  for (std::size_t i = 0; i < static_cast<std::size_t>(n); ++i) {
    const std::uint64_t word =
        shape.word_at({i, static_cast<std::uint64_t>(n), 1ULL << unused_bits, random}) >> unused_bits;
    for (std::size_t at = 0; at < sort.key.size; at += 8) std::memcpy(&keys[i * sort.key.size + at], &word, used);
  }
  return keys;
}

void check_shape(const subject& sort, std::int64_t n, const key_shape& shape, const trial_settings& settings) {
  try {
    static_cast<void>(sort_trial(sort, keys_for(sort, n, shape), settings).run());
  } catch (const std::exception& failure) {
    require(false, sort.name + ", " + shape.name + ": " + failure.what());
  }
}

// The forms take turns.
void check_shapes(const std::string& name, std::int64_t n, std::span<const key_shape> some = shapes,
                  bool descending = false) {
  const subject& sort = subject_named(name);
  const std::vector<sort_form> forms = forms_of(sort);
  for (std::size_t turn = 0; turn < some.size(); ++turn)
    check_shape(sort, n, some[turn], {.options = {.descending = descending}, .form = forms[turn % forms.size()]});
}

CASE(sort_shapes, in_several_levels) {
  check_shapes("partitioned_pairs", 3001);
  check_shapes("partitioned_argsort", 2001, shapes, true);
}

CASE(sort_shapes, in_buckets_that_overflow) {
  for (const char* name : {"overflowing_pairs", "overflowing_argsort"}) check_shapes(name, 2501);
  for (const char* name : {"pairs_in_huge_buckets", "i128_in_huge_buckets"}) check_shapes(name, 4001);
}

CASE(sort_shapes, in_slices_that_are_taken_in_parts) { check_shapes("sliced_pairs", 1501); }

CASE(sort_shapes, under_default_policies) { check_shapes("i128_keys", 15'011); }

CASE(sort_shapes, in_order_and_in_the_opposite_order) {
  for (const char* name : {"partitioned_pairs", "partitioned_argsort", "partitioned_keys", "sliced_pairs"}) {
    for (const bool descending : {false, true}) check_shapes(name, 1201, orders, descending);
  }
  for (const bool descending : {false, true}) check_shapes("i32_with_4_bytes", 9001, orders, descending);
}

// Only a GPU is quick enough for full tiles and buckets in one level and in two, for more runs than a block reads at
// once, and for every shape in a further level with more tiles than the block has threads.
CASE(sort_shapes, of_millions) {
  needs_gpu_with(std::int64_t{1} << 30);
  for (const char* name : {"partitioned_pairs", "partitioned_argsort", "overflowing_pairs"})
    check_shapes(name, 1'100'011);
  check_shapes("pairs_in_huge_buckets", 600'011);
  for (const char* name : {"i128_keys", "i64_with_16_bytes", "f32_into_i32", "u16_keys"}) {
    check_shapes(name, 1'040'003);
    check_shapes(name, 130'003, orders, true);
  }
  for (const char* name : {"f64_keys", "i32_with_4_bytes"}) check_shapes(name, 4'000'037, shapes, true);
}

}  // namespace
}  // namespace lockstep::testing
