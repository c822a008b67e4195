// Integer keys of which few bits vary, as ids and indices do. Onesweep rebuilds such keys, and does not move them
// whole.
#include <algorithm>
#include <cstring>

#include "sort/launches.hpp"

namespace lockstep::testing {
namespace {

// The keys vary in `range`, where the low digits are the most frequent. Their other bits are all alike, unless there is
// an `outlier`: a bit that the last key but one has flipped.
bytes keys_varying_in(bit_range range, const subject& sort, std::int64_t n, std::optional<int> outlier = {}) {
  random_bits random(static_cast<std::uint64_t>(n));
  const std::uint64_t mask = ((1ULL << (range.end - range.begin)) - 1) << range.begin, shared = random() & ~mask;
  bytes keys(static_cast<std::size_t>(n) * sort.key.size);
  for (std::int64_t i = 0; i < n; ++i) {
    std::uint64_t key = shared | (random() >> random.below(4) * 20 >> 3 << range.begin & mask);
    if (outlier && i == n - 2) key ^= 1ULL << *outlier;
    std::memcpy(&keys[static_cast<std::size_t>(i) * sort.key.size], &key, sort.key.size);
  }
  return keys;
}

// More than four waves of the smallest tiles, and more than one block or the rank sort takes.
std::int64_t enough_to_save_digits() { return std::int64_t{8200} * multiprocessors(); }

// Those with integer keys of 4 or 8 bytes, values of one such word, and the automatic path.
const subject& draw_sort_that_saves_digits() {
  std::vector<const char*> names{"ids_with_4_bytes", "i32_with_4_bytes", "u32_with_8_bytes_through_iterators"};
#ifdef LOCKSTEP_FULL
  names.insert(names.end(), {"i32_with_8_bytes", "i64_into_u32_through_an_iterator"});
#endif
  return subject_named(names[draw("sort", 0, std::ssize(names) - 1)]);
}

PROPERTY(sort_narrow_keys, one_digit_in_any_place_and_any_form) {
  const subject& sort = draw_sort_that_saves_digits();
  const auto width = static_cast<int>(draw("bits", 1, 8)), highest = sort.key_bits - width;
  const auto begin = draw_from("lowest bit", {0, highest, static_cast<int>(draw("bit", 0, highest))});
  const bit_range range{begin, begin + width};
  const std::vector<sort_form> forms = forms_of(sort);
  trial_settings settings{.options = {.descending = draw_bool("descending"), .bits = range},
                          .form = forms[draw("form", 0, std::ssize(forms) - 1)]};
  for (placement& each : settings.placements) each = placement::drawn();
  const std::int64_t n = enough_to_save_digits() + draw("more items", 0, 5000);
  static_cast<void>(sort_trial(sort, keys_varying_in(range, sort, n), settings).run());
}

// Tiles of digits are larger than tiles of keys. A sort in place, or of equal keys, also copies whole keys.
CASE(sort_narrow_keys, in_full_tiles_and_every_form) {
  const subject& sort = subject_named("ids_with_4_bytes");
  const std::int64_t n = 23'000 * std::int64_t{std::min(multiprocessors(), 64)};
  for (const sort_form form : {sort_form::copying, sort_form::double_buffers, sort_form::in_place}) {
    for (const int varying : {7, 0}) {
      const trial_settings settings{.options = {.bits = bit_range{0, 7}}, .form = form};
      static_cast<void>(sort_trial(sort, keys_varying_in({0, varying}, sort, n), settings).run());
    }
  }
}

CASE(sort_narrow_keys, in_more_tiles_than_the_look_back_ring_has_slots) {
  const subject& sort = subject_named("ids_with_4_bytes");
  const bit_range range{0, 8};
  static_cast<void>(sort_trial(sort, keys_varying_in(range, sort, 1'600'001), {.options = {.bits = range}}).run());
}

CASE(sort_narrow_keys, one_key_that_differs_outside_the_range_keeps_its_bits) {
  for (const char* name : {"ids_with_4_bytes", "i32_with_4_bytes"}) {
    const subject& sort = subject_named(name);
    for (const bit_range range : {bit_range{5, 12}, bit_range{5, 25}}) {
      for (const int outlier : {4, range.end, sort.key_bits - 1}) {
        const bytes keys = keys_varying_in(range, sort, enough_to_save_digits(), outlier);
        static_cast<void>(sort_trial(sort, keys, {.options = {.bits = range}}).run());
      }
    }
  }
}

// Below the capacity, a count may fit one block, or fill only some of the grid.
CASE(sort_narrow_keys, with_a_deferred_count) {
  const subject& sort = subject_named("ids_with_4_bytes");
  const std::int64_t capacity = 40'000 + enough_to_save_digits();
  for (const std::int64_t n : {std::int64_t{0}, tile_of(sort), tile_of(sort) + 1, capacity}) {
    const bit_range range{0, 7};
    const sort_trial trial(sort, keys_varying_in(range, sort, n),
                           {.options = {.bits = range}, .spare_capacity = capacity - n});
    const buffer<std::uint64_t> count(std::vector{static_cast<std::uint64_t>(n)});
    sort_call call = trial.call();
    call.n = wide_count{count.data(), capacity};
    check(sort.call(call));
    trial.require_sorted(call);
  }
}

// The histogram reads each key. The pass then reads a byte and a value, or else the key again too.
CASE(sort_launches, keys_that_differ_in_one_digit_are_read_once) {
  simulator::set_device({.multiprocessors = 1});
  const subject& sort = subject_named("i32_with_4_bytes");
  const std::int64_t n = 100'000;
  const bit_range range{0, 7};
  const auto bytes_read_for_each = [&](std::optional<int> outlier) {
    const auto launches = launches_of(sort, keys_varying_in(range, sort, n, outlier), {.options = {.bits = range}});
    return simulator::total(launches).sectors_read * 32 / n;
  };
  REQUIRE(bytes_read_for_each({}) == 4 + 1 + 4);
  REQUIRE(bytes_read_for_each(7) == 4 + 4 + 4);
}

}  // namespace
}  // namespace lockstep::testing
