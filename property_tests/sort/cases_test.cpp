// Faults that users of GPU sorts have met. Each runs as written, and then over many tiles against the reference.
#include <cmath>
#include <cstring>

#include <lockstep/testing.hpp>

#include "sort/keys.hpp"
#include "sort/trial.hpp"

namespace lockstep::testing {
namespace {

template <class T>
bytes as_bytes(const std::vector<T>& items) {
  const auto* first = reinterpret_cast<const unsigned char*>(items.data());
  return {first, first + items.size() * sizeof(T)};
}

// The trial also requires each key's own bits, so zeros keep their signs.
template <class Key>
void check_case(const char* name, const std::vector<Key>& keys, const sort_options& options,
                const std::vector<std::int32_t>& values) {
  const sort_trial as_written(subject_named(name), as_bytes(keys), {.options = options}, true);
  as_written.run();
  REQUIRE(as_written.sorted_values() == as_bytes(values));
  // The simulator's usual device takes Onesweep for the first size, and the sample sort for the second.
  for (const std::int64_t n : {100'003, 110'003})
    sort_trial(subject_named(name), as_bytes(repeated(keys, n)), {.options = options}, true).run();
}

CASE(sort_cases, zeros_are_equal) {
  const std::vector<float> keys{0.0F, -0.0F, 1, -0.0F, 0.0F, -1};
  check_case("f32_with_4_bytes", keys, {}, {5, 0, 1, 3, 4, 2});
  check_case("f32_with_4_bytes", keys, {.descending = true}, {2, 0, 1, 3, 4, 5});
}

CASE(sort_cases, zeros_are_equal_under_a_bit_range) {
  check_case<float>("f32_with_4_bytes", {-0.0F, 1, 0.0F, -1, -0.0F}, {.descending = true, .bits = bit_range{23, 31}},
                    {3, 1, 0, 2, 4});
}

CASE(sort_cases, nans_order_by_their_bits_or_come_last) {
  const std::vector<float> keys{1, -NAN, -INFINITY, NAN, INFINITY};
  check_case("f32_with_4_bytes", keys, {}, {1, 2, 0, 4, 3});
  check_case("f32_with_4_bytes", keys, {.nans_last = true}, {2, 0, 4, 1, 3});
}

CASE(sort_cases, descending_is_stable) {
  check_case<std::int32_t>("i32_with_4_bytes", {1, 2, 1, 2}, {.descending = true}, {1, 3, 0, 2});
}

CASE(sort_cases, an_empty_bit_range_changes_nothing) {
  for (const int bit : {0, 32}) {
    check_case<std::int32_t>("i32_with_4_bytes", {3, 1, 2}, {.bits = bit_range{bit, bit}}, {0, 1, 2});
  }
}

// Onesweep carries values in the upper words of 64-bit keys, unless even one key's differs, inside the bit range or
// not.
CASE(sort_cases, keys_that_share_their_upper_word) {
  random_bits random(1);
  for (const char* name : {"packable_pairs", "packable_argsort"}) {
    const subject& sort = subject_named(name);
    for (const sort_form form : forms_of(sort)) {
      for (const int bits : {7, 12, 20, 32}) {
        auto keys = make_items(1300, [&] { return 0xc003'0001ULL << 32 | random() >> (64 - bits); });
        sort_trial(sort, as_bytes(keys), {.form = form}).run();
        if (bits != 12) continue;
        keys[random.below(keys.size())] ^= 1ULL << (32 + random.below(32));
        sort_trial(sort, as_bytes(keys), {.options = {.bits = bit_range{0, bits}}, .form = form}).run();
      }
    }
  }
}

// Keys below 2^8, 2^16 and 2^24 differ in one, two and three bytes.
CASE(sort_cases, in_place_with_odd_and_even_pass_counts) {
  for (const std::uint32_t n : {200, 60'000, 100'003}) {
    std::uint32_t next = n;
    const auto keys = make_items(n, [&] { return --next; });
    sort_trial(subject_named("u32_keys"), as_bytes(keys), {.form = sort_form::in_place}).run();
  }
}

// In every form, since each has its own way to get the result where it belongs.
CASE(sort_cases, every_set_of_constant_digits) {
  const subject& sort = subject_named("atomic_add_pairs");
  random_bits random(1);
  for (std::size_t constant = 0; constant < 16; ++constant) {
    bytes keys = random_bytes(static_cast<std::size_t>(tile_of(sort) + 1) * 4, random);
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = (constant >> i % 4 & 1) == 1 ? 0x5a : keys[i];
    for (const sort_form form : forms_of(sort)) sort_trial(sort, keys, {.form = form}).run();
  }
}

// Whatever the properties happen to draw, each sort meets both sides of its first threshold.
CASE(sort_cases, one_item_more_than_a_block_takes) {
  random_bits random(2);
  for (const subject& sort : all_subjects()) {
    for (const std::int64_t n : {tile_of(sort), tile_of(sort) + 1}) {
      bytes keys = random_bytes(static_cast<std::size_t>(n) * sort.key.size, random);
      tidy_keys(sort, keys);
      const bit_range top{std::max(0, sort.key_bits - 12), sort.key_bits};
      sort_trial(
          sort, keys,
          {.options = {.bits = top}, .form = sort.takes_double_buffers() ? sort_form::in_place : sort_form::copying})
          .run();
    }
  }
}

// Unless they are sorted in place, up to 8,192 numbers are spread over many blocks that each read them all.
CASE(sort_cases, both_sides_of_the_limit_for_few_keys) {
  random_bits random(4);
  const subject& sort = subject_named("i32_with_4_bytes");
  for (const std::size_t n : {8192, 8193}) {
    for (const sort_form form : {sort_form::copying, sort_form::double_buffers}) {
      sort_trial(sort, random_bytes(n * 4, random, 5), {.form = form}).run();
    }
  }
}

// This policy's ring has 64 slots, and their tags tell only odd laps from even ones.
CASE(sort_cases, three_laps_of_the_look_back_ring) {
  random_bits random(5);
  const subject& sort = subject_named("atomic_add_pairs");
  const auto n = static_cast<std::size_t>(tile_of(sort) * std::max(150, 10 * multiprocessors()));
  sort_trial(sort, random_bytes(n * 4, random), {.options = {.bits = bit_range{0, 9}}}).run();
}

CASE(sort_cases, more_blocks_than_the_device_holds) {
  random_bits random(3);
  for (const char* name : {"i32_with_4_bytes", "ballot_pairs", "low_memory_keys"}) {
    const subject& sort = subject_named(name);
    const auto n = static_cast<std::size_t>(std::max(tile_of(sort) * 5 * multiprocessors(), most_bytes() / 16));
    sort_trial(sort, random_bytes(n * sort.key.size, random, 3),
               {.options = {.bits = bit_range{4, 20}}, .form = sort_form::double_buffers})
        .run();
  }
}

// Over several waves, a pass in which a third of the keys share a digit has code of its own. One sort meets both kinds.
CASE(sort_cases, skewed_and_uniform_digits_over_several_waves) {
  random_bits random(6);
  for (const char* name : {"u32_keys", "odd_block_keys"}) {
    const subject& sort = subject_named(name);
    const auto n = static_cast<std::size_t>(tile_of(sort) * 7 * multiprocessors() + 5);
    bytes keys = random_bytes(n * 4, random, 3);
    for (std::size_t i = 1; i < keys.size(); i += 4) keys[i] = static_cast<unsigned char>(random.below(256));
    sort_trial(sort, keys, {.form = sort_form::double_buffers}).run();
  }
}

// The half is chosen on the host, so a graph can be replayed on any data with any count.
PROPERTY(sort_double_buffer, the_half_depends_only_on_types_options_and_size) {
  const subject& sort = subject_named(draw_from("sort", {"ballot_pairs", "odd_block_keys"}));
  const std::int64_t capacity = draw_size({tile_of(sort)}, 2 * tile_of(sort));
  const sort_options options = draw_options(sort);
  const bool is_deferred = draw_bool("deferred");
  const auto flips = [&] {
    const auto n = static_cast<std::int32_t>(is_deferred ? draw("count", 0, capacity) : capacity);
    const int selector = draw_bool("selector");
    const sort_trial trial(sort, draw_keys(sort, n),
                           {options, sort_form::double_buffers, capacity - n, selector, 0, {placement::drawn()}});
    const buffer<std::int32_t> count(std::vector{n});
    sort_call made = trial.call();
    if (is_deferred) made.n = narrow_count{count.data(), capacity};
    check(sort.call(made));
    trial.require_sorted(made);
    return std::pair(made.key_selector ^ selector, made.value_selector);
  };
  REQUIRE(flips() == flips());
}

}  // namespace
}  // namespace lockstep::testing
