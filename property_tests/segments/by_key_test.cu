// Scans by key, unique_by_key and run_length_encode.
#include <cuda/std/iterator>
#include <limits>

#include <lockstep/by_key.cuh>
#include <lockstep/reference/by_key.hpp>

#include "scan/trial.cuh"
#include "segments/maps.cuh"
#include "support/iterators.cuh"
#include "support/own_types.cuh"

namespace lockstep::testing {
namespace {

// Keys that differ in their lowest two bits are equal, and so can be told apart within a run.
struct nearly_equal {
  __host__ __device__ bool operator()(unsigned a, unsigned b) const { return a / 4 == b / 4; }
};

std::vector<unsigned> draw_nearly_equal_runs(std::int64_t n) {
  std::vector<unsigned> keys = draw_runs<unsigned>(n);
  random_bits random = random_bits::drawn();
  for (unsigned& key : keys) key ^= static_cast<unsigned>(random.below(4));
  return keys;
}

// call(keys, input, output, n, options) against expect(keys, items, output).
template <scan_policy Policy, class Call, class Expect>
void check_scan_by_key(Call call, Expect expect) {
  const std::int64_t n = draw_scan_size<8, Policy>();
  const call_form form(n);
  mirrored<unsigned> keys(draw_nearly_equal_runs(form.capacity())), input(draw_items<unsigned>(form.capacity())),
      separate(form.capacity());
  mirrored<unsigned>& output = *draw_from("output: separate, the input, the keys", {&separate, &input, &keys});
  form.run<true>(
      [&](auto count, const auto& options) {
        return call(keys.device(), input.device(), output.device(), count, env{options, tune<Policy>});
      },
      [&] { keys.reset(), input.reset(), separate.reset(); });
  expect(keys.host(n), input.host(n), output.host(n));
  keys.require_same(), input.require_same(), separate.require_same();
}

PROPERTY(scan_by_key, inclusive_keeps_the_order) {
  check_scan_by_key<scan_policy{64, 3}>(
      [](auto keys, auto input, auto output, auto n, const auto& options) {
        return lockstep::inclusive_scan_by_key(keys, input, output, n, compose_maps{}, nearly_equal{}, options);
      },
      [](auto keys, auto items, auto output) {
        reference::inclusive_scan_by_key(keys, items, output, compose_maps{}, nearly_equal{});
      });
}

CASE(scan_by_key, may_write_over_its_keys) {
  const buffer<unsigned> keys(repeated<unsigned>({4, 4, 8})), items(repeated<unsigned>({5, 6, 7}));
  check(lockstep::inclusive_scan_by_key(keys.data(), items.data(), keys.data(), 100'003, compose_maps{}, nearly_equal{},
                                        tune<scan_policy{64, 3}>));
  require_same_bits(keys.download(), repeated<unsigned>({5, 1 << 16 | 11, 7}), "the scan");
}

CASE(scan_by_key, may_write_over_its_keys_through_an_iterator) {
  constexpr int n = 30'003;
  const buffer<unsigned> keys(repeated<unsigned>({8, 4, 4}, n)), items(repeated<unsigned>({5, 6, 7}, n));
  const cuda::std::reverse_iterator<unsigned*> reversed(keys.data() + n);
  check(lockstep::inclusive_scan_by_key(reversed, items.data(), reversed, n, cuda::std::plus<>{},
                                        tune<scan_policy{64, 1}>));
  require_same_bits(keys.download(), repeated<unsigned>({7, 11, 5}, n), "the scan");
}

template <class Value, select_policy Policy>
void check_unique_by_key() {
  const std::int64_t n = draw_scan_size<4 + sizeof(Value), Policy>();
  const call_form form(n);
  mirrored<unsigned> keys(draw_nearly_equal_runs(form.capacity())), other_keys(form.capacity());
  mirrored<Value> values(draw_items<Value>(form.capacity())), other_values(form.capacity());
  auto& kept_keys = draw_bool("keys in place") ? keys : other_keys;
  auto& kept_values = draw_bool("values in place") ? values : other_values;
  const buffer<std::size_t> kept;
  form.run<true>(
      [&](auto count, const auto& options) {
        return lockstep::unique_by_key(keys.device(), kept_keys.device(), values.device(), kept_values.device(),
                                       kept.data(), count, nearly_equal{}, options, tune<Policy>);
      },
      [&] { keys.reset(), other_keys.reset(), values.reset(), other_values.reset(), kept.fill(poison); });
  REQUIRE(kept.value() == reference::unique_by_key(keys.host(n), kept_keys.host(n), values.host(n), kept_values.host(n),
                                                   nearly_equal{}));
  keys.require_same(), other_keys.require_same(), values.require_same(), other_values.require_same();
}

PROPERTY(unique_by_key, keeps_the_first_of_each_run) { check_unique_by_key<double, select_policy{64, 3}>(); }

template <class T, class Length, select_policy Policy>
void check_run_lengths() {
  const std::int64_t n = draw_scan_size<std::max(sizeof(T), sizeof(Length)), Policy>();
  const call_form form(n);
  mirrored<T> input(draw_runs<T>(form.capacity())), values(form.capacity());
  mirrored<Length> lengths(form.capacity());
  const buffer<std::size_t> runs;
  form.run<true>(
      [&](auto count, const auto& options) {
        return lockstep::run_length_encode(input.device(), values.device(), lengths.device(), runs.data(), count,
                                           options, tune<Policy>);
      },
      [&] { values.reset(), lengths.reset(), runs.fill(poison); });
  REQUIRE(runs.value() == reference::run_length_encode(input.host(n), values.host(n), lengths.host(n)));
  input.require_same(), values.require_same(), lengths.require_same();
}

PROPERTY(run_length_encode, floats) { check_run_lengths<float, std::int32_t, select_policy{}>(); }

CASE(run_length_encode, each_nan_is_a_run) {
  for (const std::int64_t n : {3, 100'002}) {
    const buffer<float> input(repeated<float>({std::numeric_limits<float>::quiet_NaN(), 2, 2}, n)), values(n / 3 * 2);
    const buffer<std::int32_t> lengths(n / 3 * 2);
    const buffer<std::size_t> runs;
    check(lockstep::run_length_encode(input.data(), values.data(), lengths.data(), runs.data(), n));
    REQUIRE(std::cmp_equal(runs.value(), n / 3 * 2) && lengths.download() == repeated<std::int32_t>({1, 2}, n / 3 * 2));
  }
}

CASE(by_key, refuses_by_cause) {
  const buffer<unsigned> keys(10), items(10);
  const buffer<float> floats(10), values(10);
  const buffer<double> doubles(10);
  const buffer<std::int32_t> lengths(10);
  const buffer<std::size_t> count;
  const auto scan = [&](unsigned* from_keys, unsigned* output) {
    return lockstep::inclusive_scan_by_key(from_keys, items.data(), output, 9, compose_maps{}, nearly_equal{},
                                           tune<scan_policy{64, 3}>);
  };
  check_refused(scan(nullptr, items.data()), "keys are a null");
  check_refused(scan(keys.data(), keys.data() + 1), "partly overlaps the keys");
  const auto keep = [&](unsigned* keys_output) {
    return lockstep::unique_by_key(keys.data(), keys_output, doubles.data(), doubles.data(), count.data(), 9,
                                   nearly_equal{}, tune<select_policy{64, 3}>);
  };
  check_refused(keep(keys.data() + 1), "partly overlaps its input");
  check_refused(keep(reinterpret_cast<unsigned*>(doubles.data())), "overlaps the other");
  check_refused(lockstep::run_length_encode(floats.data(), floats.data(), lengths.data(), count.data(), 9),
                "overlaps another range");
  check_refused(lockstep::run_length_encode(floats.data(), values.data(), lengths.data(), count.data(), 1LL << 31),
                "lengths' type is too narrow");
}

#ifdef LOCKSTEP_FULL
PROPERTY(scan_by_key, exclusive_starts_each_run_from_init) {
  check_scan_by_key<scan_policy{}>(
      [](auto keys, auto input, auto output, auto n, const auto& options) {
        return lockstep::exclusive_scan_by_key(keys, input, output, n, compose_maps{}, some_map, options);
      },
      [](auto keys, auto items, auto output) {
        reference::exclusive_scan_by_key(keys, items, output, compose_maps{}, some_map);
      });
}

PROPERTY(scan_by_key, odd_items_under_an_iterator_of_keys) {
  using item = vector_of<std::uint8_t, 7>;
  const std::int64_t n = draw_scan_size<8, scan_policy{}>();
  auto keys = draw_runs<std::int8_t>(n);
  const buffer<std::int8_t> reversed(keys);
  std::ranges::reverse(keys);
  mirrored<item> data(draw_items<item>(n));
  check(lockstep::inclusive_scan_by_key(backwards<std::int8_t>{reversed.data() + n}, data.device(), data.device(), n,
                                        add_parts{}));
  reference::inclusive_scan_by_key(std::span(keys), data.host(n), data.host(n), add_parts{});
  data.require_same();
}

PROPERTY(unique_by_key, odd_values) { check_unique_by_key<vector_of<std::uint8_t, 7>, select_policy{}>(); }
PROPERTY(run_length_encode, bytes_into_wide_lengths) { check_run_lengths<std::uint8_t, std::uint64_t, tiny_select>(); }

PROPERTY(run_length_encode, takes_an_equality) {
  const std::int64_t n = draw_scan_size<4>();
  mirrored<unsigned> input(draw_nearly_equal_runs(n)), firsts(n), lengths(n);
  const buffer<std::size_t> runs;
  check(lockstep::run_length_encode(input.device(), firsts.device(), lengths.device(), runs.data(), n, nearly_equal{}));
  REQUIRE(runs.value() == reference::run_length_encode(input.host(n), firsts.host(n), lengths.host(n), nearly_equal{}));
  firsts.require_same(), lengths.require_same();
}

PROPERTY(reduce_by_key, takes_an_equality) {
  const std::int64_t n = draw_scan_size<8, select_policy{}>();
  mirrored<unsigned> keys(draw_nearly_equal_runs(n)), firsts(n), items(draw_items<unsigned>(n)), totals(n);
  const buffer<std::size_t> runs;
  check(lockstep::reduce_by_key(keys.device(), firsts.device(), items.device(), totals.device(), runs.data(), n,
                                compose_maps{}, nearly_equal{}));
  REQUIRE(runs.value() == reference::reduce_by_key(keys.host(n), firsts.host(n), items.host(n), totals.host(n),
                                                   compose_maps{}, nearly_equal{}));
  firsts.require_same(), totals.require_same();
}

CASE(run_length_encode, one_run_of_more_than_2_to_the_32_items) {
  constexpr std::int64_t n = (1LL << 32) + 100;
  needs_gpu_with(2 * n);
  const buffer<std::uint8_t> ones(n), value;
  ones.fill(1);
  const buffer<std::uint64_t> length, runs;
  check(lockstep::run_length_encode(ones.data(), value.data(), length.data(), runs.data(), n, tune<tiny_select>));
  REQUIRE(runs.value() == 1 && value.value() == 1 && length.value() == n);
}
#endif

}  // namespace
}  // namespace lockstep::testing
