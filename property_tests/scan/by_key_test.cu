// reduce_by_key.
#include "scan/trial.cuh"
#include "support/own_types.cuh"

namespace lockstep::testing {
namespace {

template <class Key, class Value, class Output, select_policy Policy, class Operator>
void check_runs(std::vector<Value> (*make_values)(std::int64_t), Operator op) {
  const std::int64_t n = draw_scan_size<sizeof(Key) + sizeof(Output), Policy>();
  const call_form form(n);
  mirrored<Key> keys(draw_runs<Key>(form.capacity())), firsts(form.capacity());
  mirrored<Value> values(make_values(form.capacity()));
  mirrored<Output> totals(form.capacity());
  const buffer<std::size_t> runs;
  form.run<true>(
      [&](auto count, const auto& options) {
        return lockstep::reduce_by_key(keys.device(), firsts.device(), values.device(), totals.device(), runs.data(),
                                       count, op, options, tune<Policy>);
      },
      [&] { firsts.reset(), totals.reset(), runs.fill(poison); });
  REQUIRE(runs.value() == reference::reduce_by_key(keys.host(n), firsts.host(n), values.host(n), totals.host(n), op));
  keys.require_same(), firsts.require_same(), values.require_same(), totals.require_same();
}

PROPERTY(reduce_by_key, i32_keys_and_f32_sums) {
  check_runs<std::int32_t, float, float, select_policy{}>(draw_whole_numbers<float>, cuda::std::plus<>{});
}

PROPERTY(reduce_by_key, f64_keys_and_bytes_that_add_in_int) {
  check_runs<double, std::uint8_t, std::int64_t, tiny_select>(draw_items<std::uint8_t>, cuda::std::plus<>{});
}

PROPERTY(reduce_by_key, i8_keys_and_odd_values) {
  using value = vector_of<std::uint8_t, 7>;
  check_runs<std::int8_t, value, value, select_policy{96, 5}>(draw_items<value>, add_parts{});
}

PROPERTY(reduce_by_key, operator_sees_only_real_items) {
  const std::int64_t n = draw_scan_size<8, select_policy{64, 3}>();
  const buffer<int> keys(draw_runs<int>(n)), eights(repeated<int>({8}, n)), firsts(n), totals(n), runs;
  const buffer<int> flag(std::vector{0});
  check(lockstep::reduce_by_key(keys.data(), firsts.data(), eights.data(), totals.data(), runs.data(), n,
                                flag_strangers{flag.data()}, tune<select_policy{64, 3}>));
  REQUIRE(flag.value() == 0 && std::ranges::count(totals.download(), 8) == runs.value());
}

}  // namespace
}  // namespace lockstep::testing
