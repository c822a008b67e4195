#include <lockstep/testing.hpp>

#include "sort/trial.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "sort/keys.hpp"

namespace lockstep::testing {
namespace {

// What an input holds past the count. It is not the outputs' poison, so copying it shows, and it is a valid bool.
constexpr unsigned char spare_input = 1;

std::vector<std::int64_t> counting(std::size_t n) {
  std::vector<std::int64_t> numbers(n);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

bytes as_integers(const std::vector<std::int64_t>& numbers, std::size_t size) {
  bytes result(numbers.size() * size);
  for (std::size_t i = 0; i < numbers.size() && size > 0; ++i) {
    std::memcpy(&result[i * size], &numbers[i], std::min<std::size_t>(size, 8));
  }
  return result;
}

void require_equal(const bytes& got, const bytes& expected, std::size_t item_size, const std::string& what) {
  require_same_bytes(got.data(), expected.data(), got.size() / item_size, item_size, what.c_str(),
                     std::source_location::current());
}

}  // namespace

std::vector<sort_form> forms_of(const subject& sort) {
  using enum sort_form;
  if (!sort.takes_double_buffers()) return {copying};
  if (sort.entry == sort_entry::keys) return {copying, double_buffers, in_place};
  return {copying, double_buffers, in_place, keys_in_place, values_in_place};
}

sort_trial::sort_trial(const subject& sort, bytes keys, const trial_settings& settings, bool number_the_values)
    : sort_(sort), settings_(settings), n_(static_cast<std::int64_t>(keys.size() / sort.key.size)) {
  const auto n = static_cast<std::size_t>(n_);
  random_bits random(n);
  keys_.items = std::move(keys);
  values_.items =
      number_the_values ? as_integers(counting(n), sort.value.size) : random_bytes(n * sort.value.size, random);
  keys_.in_place = settings.form == sort_form::in_place || settings.form == sort_form::keys_in_place;
  values_.in_place = settings.form == sort_form::in_place || settings.form == sort_form::values_in_place;
  prepare(keys_, sort.key, &settings.placements[0]);
  if (sort.entry != sort_entry::keys) prepare(values_, sort.value, &settings.placements[2]);
  reset();
}

void sort_trial::prepare(column& target, const item_shape& shape, const placement* where) const {
  const auto capacity = static_cast<std::size_t>(n_ + settings_.spare_capacity);
  target.item_size = shape.size;
  target.before = {target.items, bytes(capacity * shape.size, poison)};
  target.before[0].resize(capacity * shape.size, spare_input);
  if (sort_.reads_backwards) {
    std::vector<std::int64_t> order = counting(capacity);
    std::ranges::reverse(order);
    target.before[0] = gathered(target.before[0], shape.size, order);
  }
  for (int range = 0; range < (target.in_place ? 1 : 2); ++range) {
    target.ranges[range].emplace(capacity * shape.size, static_cast<std::size_t>(where[range].offset) * shape.alignment,
                                 where[range].guard_after);
  }
}

bytes sort_trial::column::read(int range) const {
  bytes contents(ranges[range]->bytes());
  ranges[range]->read(contents.data());
  return contents;
}

std::array<void*, 2> sort_trial::addresses(const column& source, int selector) const {
  if (!source.ranges[0]) return {};
  auto* input = static_cast<unsigned char*>(source.ranges[0]->address());
  void* output = source.in_place ? input : source.ranges[1]->address();
  if (sort_.reads_backwards) input += source.ranges[0]->bytes();
  if (selector == 1) return {output, input};
  return {input, output};
}

sort_call sort_trial::call() const {
  sort_call made{.double_buffers = settings_.form == sort_form::double_buffers, .options = settings_.options, .n = n_};
  if (made.double_buffers) {
    made.key_selector = settings_.key_selector;
    made.value_selector = settings_.value_selector;
  }
  made.keys = addresses(keys_, made.key_selector);
  made.values = addresses(values_, made.value_selector);
  return made;
}

void sort_trial::reset() const {
  for (const column* each : {&keys_, &values_}) {
    if (each->ranges[0]) each->ranges[0]->write(each->before[0].data(), each->before[0].size());
    if (each->ranges[1]) each->ranges[1]->fill(poison);
  }
}

void sort_trial::require_column(const column& source, const bytes& expected, bool flipped,
                                const std::string& what) const {
  const bool halves = settings_.form == sort_form::double_buffers;
  const int result = source.in_place || (halves && !flipped) ? 0 : 1;
  bytes got = source.read(result), wanted = source.before[result];
  std::ranges::copy(expected, wanted.begin());
  if (&source == &keys_) {
    // Padding need not travel with a key.
    bytes sorted(got.begin(), got.begin() + std::ssize(expected));
    for (std::size_t start = 0; start < sorted.size(); start += source.item_size) {
      std::fill_n(&got[start], source.item_size, 0);
      for (const key_member& member : sort_.members) {
        std::copy_n(&sorted[start + member.offset], member.size, &got[start + member.offset]);
      }
    }
  }
  require_equal(got, wanted, source.item_size, "the sorted " + what + ", then the spare capacity");
  if (source.in_place) return;

  bytes other = source.read(1 - result);
  if (halves) std::copy_n(source.before[1 - result].begin(), expected.size(), other.begin());
  require_equal(other, source.before[1 - result], source.item_size,
                (halves ? "the spare capacity in the other half of the " : "the input of the ") + what);
}

void sort_trial::require_sorted(const sort_call& made) const {
  const std::vector<std::int64_t> order = sort_.reference_order(keys_.items, settings_.options);
  REQUIRE((made.key_selector | made.value_selector | 1) == 1);
  if (sort_.entry == sort_entry::argsort) {
    require_equal(keys_.read(0), keys_.before[0], keys_.item_size, "the input of the keys");
    return require_column(values_, as_integers(order, values_.item_size), false, "indices");
  }
  require_column(keys_, gathered(keys_.items, keys_.item_size, order), made.key_selector != settings_.key_selector,
                 "keys");
  if (sort_.entry == sort_entry::keys) return;
  require_column(values_, gathered(values_.items, values_.item_size, order),
                 made.value_selector != settings_.value_selector, "values");
}

void sort_trial::require_untouched() const {
  for (const column* each : {&keys_, &values_}) {
    for (const int range : {0, 1}) {
      if (each->ranges[range]) require_equal(each->read(range), each->before[range], each->item_size, "a range");
    }
  }
}

sort_call sort_trial::run() const {
  sort_call made = call();
  check(sort_.call(made));
  require_sorted(made);
  return made;
}

std::int64_t draw_sort_size(const subject& sort) {
  const std::int64_t tile = std::max<std::int64_t>(tile_of(sort), 256);
  const auto item_size = static_cast<std::int64_t>(std::max<std::size_t>(sort.key.size + sort.value.size, 8));
  const std::int64_t most = std::max(2 * tile + 33, most_bytes() / item_size / 8);
  return draw_size({32, 256, tile / 2, tile, tile, tile, 2 * tile}, std::min(most, sort.most_items));
}

void check_drawn_sort(const subject& sort) {
  // Half of the largest size at most, since the spare capacity may equal the size and argsort's index must number both.
  const std::int64_t n = std::min(draw_sort_size(sort), sort.most_items / 2);
  const call_form form(n, std::min(tile_of(sort) + 1, sort.most_items / 2));
  const std::vector<sort_form> forms = forms_of(sort);
  trial_settings settings{.options = draw_options(sort),
                          .form = forms[draw("form: copying, double buffers, in place, keys in place, values in place",
                                             0, std::ssize(forms) - 1)],
                          .spare_capacity = form.capacity() - n,
                          .key_selector = draw_bool("key selector"),
                          .value_selector = draw_bool("value selector")};
  for (placement& each : settings.placements) each = placement::drawn();
  const sort_trial trial(sort, draw_keys(sort, n), settings);

  // A query works on the same double buffers as the call after it, so it must leave their selectors alone.
  sort_call made = trial.call();
  form.run<true>(
      [&](auto count, const auto& bundle) {
        made.n = count;
        made.bundle = bundle;
        return sort.call(made);
      },
      [&] { trial.reset(); });
  trial.require_sorted(made);
}

}  // namespace lockstep::testing
