// inclusive_sum and exclusive_sum.
#include <cmath>

#include "scan/trial.cuh"
#include "support/iterators.cuh"

namespace lockstep::testing {
namespace {

template <bool Inclusive, class T, class Output = T, scan_policy Policy = scan_policy{}>
void check_sum() {
  check_scan<Output>(
      draw_scan_size<std::max(sizeof(T), sizeof(Output)), Policy>(),
      host::floating<T> || host::floating<Output> ? draw_whole_numbers<T> : draw_items<T>,
      [](auto input, auto output, auto n, const auto& options) {
        if constexpr (Inclusive) {
          return lockstep::inclusive_sum(input, output, n, options, tune<Policy>);
        } else {
          return lockstep::exclusive_sum(input, output, n, options, tune<Policy>);
        }
      },
      [](auto items, auto output) {
        Inclusive ? reference::inclusive_sum(items, output) : reference::exclusive_sum(items, output);
      });
}

PROPERTY(inclusive_sum, i8) { check_sum<true, std::int8_t>(); }
PROPERTY(exclusive_sum, u16_into_u64) { check_sum<false, std::uint16_t, std::uint64_t>(); }
PROPERTY(exclusive_sum, i32) { check_sum<false, std::int32_t>(); }
PROPERTY(inclusive_sum, i64_into_i16) { check_sum<true, std::int64_t, std::int16_t>(); }
PROPERTY(inclusive_sum, i128) { check_sum<true, __int128_t>(); }
PROPERTY(inclusive_sum, f32) { check_sum<true, float>(); }
PROPERTY(exclusive_sum, half_adds_in_float) { check_sum<false, __half, __half, scan_policy{.items = 8}>(); }
PROPERTY(exclusive_sum, i32_in_tiny_tiles) { check_sum<false, std::int32_t, std::int32_t, tiny_scan>(); }
PROPERTY(inclusive_sum, f64_in_an_odd_block) { check_sum<true, double, double, scan_policy{96, 3}>(); }
PROPERTY(inclusive_sum, i8_in_the_largest_block) { check_sum<true, std::int8_t, std::int8_t, scan_policy{992, 5}>(); }

// Whatever the schedule, the addresses, the capacity and the form of the count.
PROPERTY(inclusive_sum, f32_is_close_and_repeatable) {
  const std::int64_t n = draw_scan_size<4, tiny_scan>();
  const std::vector<float> items = draw_finite_floats<float>(n, 200);
  const auto sums = [&] {
    const call_form form(n);
    const buffer<float> input(form.capacity(), placement::drawn()), output(form.capacity(), placement::drawn());
    input.fill(poison);  // a graph's first replay may read the spare items
    input.upload(items);
    form.run<true>(
        [&](auto count, const auto& options) {
          return lockstep::inclusive_sum(input.data(), output.data(), count, options, tune<tiny_scan>);
        },
        [&] { output.fill(poison); });
    std::vector<float> got = output.download();
    got.resize(items.size());
    return got;
  };
  const std::vector<float> first = sums();
  require_same_bits(sums(), first, "the second run's sums");

  // The forward error bound of reduce/trial.cuh, for each prefix. A long double's own error is 2^-40 of that.
  long double exact = 0, magnitudes = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    exact += items[i], magnitudes += std::fabs(items[i]);
    const long double steps = static_cast<long double>(i) * 0x1p-24L;
    REQUIRE(std::fabs(first[i] - exact) <= steps / (1 - steps) * magnitudes);
  }
}

PROPERTY(exclusive_sum, through_iterators) {
  const std::int64_t n = draw_scan_size<4>();
  const call_form form(n);
  auto items = draw_items<std::int16_t>(form.capacity());
  const buffer<std::int16_t> input(items, placement::drawn());
  mirrored<std::int32_t> output(form.capacity());
  form.run<true>(
      [&](auto count, const auto& options) {
        return lockstep::exclusive_sum(backwards<std::int16_t>{input.data() + form.capacity()},
                                       untyped_output<std::int32_t>{output.device()}, count, options);
      },
      [&] { output.reset(); });
  std::ranges::reverse(items);
  reference::exclusive_sum(std::span(items).first(static_cast<std::size_t>(n)), output.host(n));
  output.require_same();
}

}  // namespace
}  // namespace lockstep::testing
