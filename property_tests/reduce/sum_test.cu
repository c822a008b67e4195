// sum at the default determinism and below.
#include <cuda/std/complex>

#include "reduce/trial.cuh"

namespace lockstep::testing {
namespace {

template <class T, class Output>
void check_integer_sum() {
  const trial<T> given(draw_reduce_size<T>(sizeof(Output) == 16 ? reduce_policy{.loads = 8} : reduce_policy{}));
  require_same_bits(sum_of<Output>(given), reference::sum<Output>(given.items()), "the sum");
}

PROPERTY(sum, i8_into_i32) { check_integer_sum<std::int8_t, std::int32_t>(); }
PROPERTY(sum, u8_into_u64) { check_integer_sum<std::uint8_t, std::uint64_t>(); }
PROPERTY(sum, i16_into_i16) { check_integer_sum<std::int16_t, std::int16_t>(); }
PROPERTY(sum, u16_into_u32) { check_integer_sum<std::uint16_t, std::uint32_t>(); }
PROPERTY(sum, i32_wraps) { check_integer_sum<std::int32_t, std::int32_t>(); }
PROPERTY(sum, i32_into_i64) { check_integer_sum<std::int32_t, std::int64_t>(); }
PROPERTY(sum, i128) { check_integer_sum<__int128_t, __int128_t>(); }

template <class T, class Output>
void check_float_sum() {
  const trial<T> given(std::min<std::int64_t>(draw_reduce_size<T>(), 1 << 23), draw_summable<T>);
  const auto got = sum_of<Output>(given);
  require_within_error_bound(got, given.items());

  // Another address, capacity, scratch and kind of count.
  const trial<T> again(given.size(),
                       [&](std::int64_t) { return std::vector(given.items().begin(), given.items().end()); });
  require_same_bits(sum_of<Output>(again), got, "the sum in another form");
}

PROPERTY(sum, f32_is_close_and_repeatable) { check_float_sum<float, float>(); }
PROPERTY(sum, f64_is_close_and_repeatable) { check_float_sum<double, double>(); }
PROPERTY(sum, half_adds_in_float) { check_float_sum<__half, float>(); }

// The error bound is too wide to miss one item of a million. Small whole numbers add exactly in any order.
template <class T>
std::vector<T> draw_small_whole_numbers(std::int64_t n) {
  random_bits random = random_bits::drawn();
  return make_items(n, [&] { return static_cast<T>(random.below(2) == 0 ? -1.0F : 2.0F); });
}

PROPERTY(sum, f32_takes_each_item_once) {
  const trial<float> given(draw_reduce_size<float>(), draw_small_whole_numbers<float>);
  const float expected = reference::sum(given.items());
  require_same_bits(sum_of<float>(given), expected, "run_to_run");
  require_same_bits(sum_of<float>(given, determinism::not_guaranteed), expected, "not_guaranteed");
}

PROPERTY(sum, half_takes_each_item_once) {
  const trial<__half> given(draw_reduce_size<__half>(), draw_small_whole_numbers<__half>);
  require_same_bits(sum_of<float>(given), reference::sum<float>(given.items()), "the sum");
}

PROPERTY(sum, complex) {
  using complex = cuda::std::complex<float>;
  const trial<complex> given(draw_reduce_size<complex>(), [](std::int64_t n) {
    random_bits random = random_bits::drawn();
    return make_items(
        n, [&] { return complex(static_cast<float>(random.below(3)), -static_cast<float>(random.below(4))); });
  });
  REQUIRE(sum_of<complex>(given) == reference::sum(given.items()));
}

PROPERTY(sum, f32_carries_infinities_and_nans) {
  const trial<float> given(draw_reduce_size<float>() + 2, [](std::int64_t n) {
    std::vector<float> items(static_cast<std::size_t>(n), 1);
    for (int i = 0; i < 2; ++i) {
      items[static_cast<std::size_t>(draw("at", 0, n - 1))] = draw_from("special", {INFINITY, -INFINITY, NAN});
    }
    return items;
  });
  const auto got = sum_of<float>(given);
  const float expected = reference::sum(given.items());
  REQUIRE(std::isnan(expected) ? std::isnan(got) : got == expected);
}

CASE(sum, accumulator_types) {
  static_assert(std::is_same_v<detail::sum_accumulator_t<std::uint8_t, std::uint8_t>, int>);
  static_assert(std::is_same_v<detail::sum_accumulator_t<std::int64_t, std::int32_t>, std::int64_t>);
  static_assert(std::is_same_v<detail::sum_accumulator_t<std::int64_t, float>, float>);
  static_assert(std::is_same_v<detail::sum_accumulator_t<double, int>, double>);
  static_assert(std::is_same_v<detail::sum_accumulator_t<float, double>, double>);
  static_assert(std::is_same_v<detail::sum_accumulator_t<short, void>, int>);

  // In bfloat16 itself, 256 + 1 is 256.
  const buffer<__nv_bfloat16> ones(std::vector(1024, __float2bfloat16(1))), total;
  check(lockstep::sum(ones.data(), total.data(), 1024));
  REQUIRE(__bfloat162float(total.value()) == 1024);
}

CASE(sum, same_bits_at_any_offset) {
  random_bits random(7);
  const auto items = make_items(764'294, [&] { return std::ldexp(static_cast<double>(random() >> 11), -53) - 0.5; });
  std::vector<double> sums;
  for (std::int64_t offset = 0; offset < 4; ++offset) {
    const buffer<double> input(items, {offset}), output;
    check(lockstep::sum(input.data(), output.data(), items.size()));
    sums.push_back(output.value());
  }
  require_same_bits(sums, std::vector(4, sums[0]), "the sums");
  require_within_error_bound(sums[0], std::span(items));
}

CASE(sum, beyond_32_bit_counts) {
  constexpr std::int64_t two_to_32 = std::int64_t{1} << 32;
  needs_gpu_with(two_to_32 + (1 << 24));
  const buffer<std::uint8_t> ones(two_to_32 + 1);
  ones.fill(1);
  const buffer<std::uint64_t> total;
  const auto check_count = [&](auto n) {
    const buffer<decltype(n)> count(std::vector{n});
    check(lockstep::sum(ones.data(), total.data(), n));
    REQUIRE(total.value() == static_cast<std::uint64_t>(n));
    total.fill(poison);
    check(lockstep::sum(ones.data(), total.data(), deferred{count.data()}));
    REQUIRE(total.value() == static_cast<std::uint64_t>(n));
  };
  check_count(INT32_MAX);
  check_count(std::uint32_t{1} << 31);
  check_count(UINT32_MAX);
  check_count(two_to_32 + 1);
}

}  // namespace
}  // namespace lockstep::testing
