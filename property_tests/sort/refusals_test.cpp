// Calls that must be refused, with their cause, before anything is written; and their nearest legal neighbours.
#include <functional>

#include "sort/keys.hpp"
#include "sort/trial.hpp"

namespace lockstep::testing {
namespace {

// One of each entry, and a decomposer.
const subject& draw_subject() {
  return subject_named(draw_from("sort", {"odd_block_keys", "atomic_add_pairs", "ballot_pairs", "layout_2"}));
}

// For one block, or for several.
std::int64_t draw_count(const subject& sort) { return draw_from<std::int64_t>("n", {2, 100, tile_of(sort) + 1}); }

sort_form draw_form(const subject& sort) {
  return sort.takes_double_buffers() && draw_bool("double buffers") ? sort_form::double_buffers : sort_form::copying;
}

void require_refused(const subject& sort, const sort_trial& trial, const sort_call& wrong, const std::string& cause) {
  sort_call made = wrong;
  check_refused(sort.call(made), cause);
  REQUIRE(made.key_selector == wrong.key_selector && made.value_selector == wrong.value_selector);
  trial.require_untouched();
}

struct range {
  void** address;
  item_shape item;
  bool is_written;
  bool holds_keys;
};

std::vector<range> ranges_of(const subject& sort, sort_call& call) {
  std::vector<range> ranges{{&call.keys[0], sort.key, call.double_buffers, true}};
  if (sort.entry != sort_entry::argsort) ranges.push_back({&call.keys[1], sort.key, true, true});
  if (sort.entry == sort_entry::pairs) ranges.push_back({&call.values[0], sort.value, call.double_buffers, false});
  if (sort.entry != sort_entry::keys) ranges.push_back({&call.values[1], sort.value, true, false});
  return ranges;
}

// Each pair of ranges in turn moves into one allocation: to the same address, one item apart, with one item in common,
// and side by side. A deferred count of 0 still spans its capacity.
PROPERTY(sort_refusals, every_overlap) {
  const subject& sort = draw_subject();
  const std::int64_t n = draw_count(sort);
  const sort_trial trial(sort, draw_keys(sort, n), {.form = draw_form(sort)});
  const buffer<std::int32_t> zero(std::vector{0});
  const bool is_deferred = draw_bool("deferred");
  const auto items = static_cast<std::size_t>(n);
  const buffer<unsigned char> arena(static_cast<std::int64_t>(2 * items * (sort.key.size + sort.value.size)));

  sort_call call;
  const std::size_t count = ranges_of(sort, call).size();
  for (std::size_t pair = 0; pair < count * count; ++pair) {
    if (pair / count == pair % count) continue;
    const auto attempt = [&](std::size_t distance) {
      call = trial.call();
      if (is_deferred) call.n = narrow_count{zero.data(), n};
      *ranges_of(sort, call)[pair / count].address = arena.data();
      *ranges_of(sort, call)[pair % count].address = arena.data() + distance;
      return call;
    };
    call = trial.call();
    const range lower = ranges_of(sort, call)[pair / count], upper = ranges_of(sort, call)[pair % count];
    const std::size_t step = upper.item.alignment, end = (items * lower.item.size + step - 1) / step * step;
    const bool is_in_place = !call.double_buffers && lower.holds_keys == upper.holds_keys;

    for (const std::size_t distance : {std::size_t{0}, step, end - step, end}) {
      const bool is_legal =
          distance >= end || (distance == 0 && is_in_place) || !(lower.is_written || upper.is_written);
      if (!is_legal) {
        require_refused(sort, trial, attempt(distance), "overlap");
        REQUIRE(arena.download() == bytes(arena.bytes(), poison));
      } else if (is_deferred) {
        sort_call legal = attempt(distance);
        check(sort.call(legal));
      }
    }
  }
}

CASE(sort_refusals, keys_may_be_their_own_values) {
  const subject& sort = subject_named("i32_with_4_bytes");
  const buffer<std::int32_t> both(std::vector{3, -1, 2}), keys(3), values(3);
  sort_call call{.keys = {both.data(), keys.data()}, .values = {both.data(), values.data()}, .n = std::int64_t{3}};
  check(sort.call(call));
  REQUIRE(keys.download() == std::vector{-1, 2, 3} && values.download() == keys.download());
}

PROPERTY(sort_refusals, the_count_and_the_scratch_overlap_no_output) {
  const subject& sort = draw_subject();
  const std::int64_t n = tile_of(sort) + 1;
  const sort_trial trial(sort, draw_keys(sort, n), {.form = draw_form(sort)});
  sort_call call = trial.call();
  void* output = sort.entry != sort_entry::keys && (sort.entry == sort_entry::argsort || draw_bool("values"))
                     ? call.values[1]
                     : call.keys[1];
  call.n = narrow_count{static_cast<const std::int32_t*>(output) + draw("at", 0, n - 1), n};
  require_refused(sort, trial, call, "overlap");
  call.n = n;
  call.give(scratch{output, scratch_needed(sort, call)});
  require_refused(sort, trial, call, "overlap");
}

PROPERTY(sort_refusals, null_ranges_unless_there_are_no_items) {
  const subject& sort = draw_subject();
  const std::int64_t n = draw_count(sort);
  const sort_trial trial(sort, draw_keys(sort, n), {.form = draw_form(sort)});
  sort_call call = trial.call();
  for (const range& each : ranges_of(sort, call)) {
    void* address = std::exchange(*each.address, nullptr);
    require_refused(sort, trial, call, "null");
    *each.address = address;
  }
  call.n = narrow_count{nullptr, n};
  require_refused(sort, trial, call, "null");

  sort_call nothing{.double_buffers = call.double_buffers};
  check(sort.call(nothing));
  check(cudaDeviceSynchronize());
}

PROPERTY(sort_refusals, negative_counts_bad_bit_ranges_and_short_scratch) {
  const subject& sort = draw_subject();
  const std::int64_t n = draw_count(sort);
  const sort_trial trial(sort, draw_keys(sort, n), {.form = draw_form(sort)});
  const auto require_refused_after = [&](const std::function<void(sort_call&)>& corrupt, const std::string& cause) {
    sort_call call = trial.call();
    corrupt(call);
    require_refused(sort, trial, call, cause);
  };

  const buffer<std::int32_t> count(std::vector{1});
  require_refused_after([&](sort_call& call) { call.n = -n; }, "negative");
  require_refused_after([&](sort_call& call) { call.n = narrow_count{count.data(), -1}; }, "negative");

  const int width = sort.key_bits;
  for (const bit_range bits :
       {bit_range{-1, 8}, {9, 8}, {0, width + 1}, {width + 1, width + 1}, {INT32_MIN, INT32_MAX}}) {
    require_refused_after([&](sort_call& call) { call.options.bits = bits; }, "bit range");
  }

  const buffer<unsigned char> storage(static_cast<std::int64_t>(scratch_needed(sort, trial.call())) - 1);
  require_refused_after([&](sort_call& call) { call.give(scratch{storage.data(), storage.bytes()}); }, "too small");
  REQUIRE(storage.download() == bytes(storage.bytes(), poison));
}

CASE(sort_refusals, an_index_too_narrow_for_the_count_or_the_capacity) {
  const subject& sort = subject_named("i16_into_u16");
  random_bits random(1);
  const sort_trial trial(sort, random_bytes(std::size_t{2} * 65'536, random),
                         {.options = {.bits = bit_range{8, 16}}, .spare_capacity = 1});
  const buffer<std::int32_t> count(std::vector{1});
  sort_call call = trial.call();
  call.n = std::int64_t{65'537};
  require_refused(sort, trial, call, "too narrow");
  call.n = narrow_count{count.data(), 65'537};
  require_refused(sort, trial, call, "too narrow");
  trial.run();
}

}  // namespace
}  // namespace lockstep::testing
