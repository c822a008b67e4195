// Keys that lead each path down each of its ways, at sizes that the drawn cases seldom reach.
#include <algorithm>
#include <cstring>
#include <span>

#include "sort/trial.hpp"
#include "support/backend.hpp"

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
    {"half are one key", [](key_place at) { return at.index % 2 == 0 ? 12345 * at.one : at.random(); }},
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

CASE(sort_shapes, in_several_rounds_of_partitions) { check_shapes("partitioned_pairs", 6001); }

CASE(sort_shapes, in_slices_that_are_taken_in_parts) { check_shapes("sliced_pairs", 1501); }

CASE(sort_shapes, by_prefixes) {
  check_shapes("prefixed_floats", 9001);
  check_shapes("prefixed_i64", 9001, shapes, true);
}

// Each block moves several tiles, and the second pass has several segments.
CASE(sort_shapes, by_more_prefixes_than_a_digit_has) {
  check_shape(subject_named("prefixed_floats"), 70'001, shapes[0], {.options = {.descending = true}});
}

CASE(sort_shapes, by_a_tally) {
  check_shapes("tallied_floats", 3001, shapes, true);
  check_shapes("tallied_i64", 3001, std::span(shapes).subspan(6));
}

CASE(sort_shapes, under_default_policies) {
  for (const char* name : {"i64_keys", "i128_keys"}) check_shapes(name, 14'011);
}

CASE(sort_shapes, in_order_and_in_the_opposite_order) {
  for (const char* name : {"partitioned_pairs", "partitioned_argsort", "sliced_pairs", "prefixed_floats"}) {
    for (const bool descending : {false, true}) check_shapes(name, 1201, orders, descending);
  }
}

// Of wide keys, one block of the stable path takes more than a bucket holds. Here the sample speaks for that path.
CASE(sort_shapes, partitions_give_way_to_one_block_in_place) {
  const subject& sort = subject_named("i128_keys");
  const auto n = static_cast<std::int32_t>(tile_of(sort));
  const sort_trial trial(sort, keys_for(sort, n, shapes[1]), {.form = sort_form::in_place, .spare_capacity = n});
  const buffer<std::int32_t> count(std::vector{n});
  sort_call call = trial.call();
  call.n = narrow_count{count.data(), 2 * std::int64_t{n}};
  check(sort.call(call));
  trial.require_sorted(call);
}

// Only a GPU is quick enough for two rounds of full buckets, for more segments than one round takes, for full slices,
// and for more prefixes than a block can tally.
CASE(sort_shapes, of_millions_in_partitions) {
  needs_gpu_with(std::int64_t{1} << 30);
  for (const char* name : {"partitioned_pairs", "partitioned_argsort"}) check_shapes(name, 500'009);
  for (const char* name : {"i128_keys", "i64_with_16_bytes", "u16_keys"}) check_shapes(name, 4'200'007);
}

CASE(sort_shapes, of_the_most_in_slices) {
  needs_gpu_with(std::int64_t{1} << 30);
  for (const char* name : {"u32_keys", "i128_keys", "i64_with_16_bytes", "f32_into_i32", "sliced_pairs"}) {
    check_shapes(name, 130'003);
    check_shapes(name, 130'003, orders, true);
  }
}

CASE(sort_shapes, of_millions_by_prefixes) {
  needs_gpu_with(std::int64_t{1} << 30);
  check_shapes("prefixed_floats", 7'900'003, std::span(shapes).first(7));
}

CASE(sort_shapes, of_millions_by_default) {
  needs_gpu_with(std::int64_t{1} << 30);
  check_shapes("f64_keys", 7'000'003, std::span(shapes).first(7), true);
  check_shapes("u32_keys", 14'000'003, std::span(shapes).first(2));
}

CASE(sort_shapes, of_millions_by_a_tally) {
  needs_gpu_with(std::int64_t{1} << 30);
  check_shapes("f64_keys", 7'000'003, std::span(shapes).subspan(7), true);
  check_shapes("u32_keys", 14'000'003, std::span(shapes).subspan(7, 1));
  check_shapes("tallied_i64", 1'000'003);
}

}  // namespace
}  // namespace lockstep::testing
