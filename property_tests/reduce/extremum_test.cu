// min, max, arg_min and arg_max.
#include <cuda/functional>

#include "reduce/trial.cuh"

namespace lockstep::testing {
namespace {

// Floats: any, all NaN, or zeros of both signs among NaNs.
template <class T>
std::vector<T> draw_candidates(std::int64_t n) {
  if constexpr (host::floating<T>) {
    using form = host::format<T>;
    const std::int64_t kind = draw("floats: any, all NaN, zeros", -2, 2);
    if (kind <= 0) return draw_floats<T>(n);
    random_bits random = random_bits::drawn();
    return make_items(n, [&] {
      return host::with_bits<T>((kind == 2 && random.below(4) != 0 ? 0 : form::nan) | random.below(2) * form::sign);
    });
  } else {
    return draw_items<T>(n);
  }
}

template <bool Largest, class T>
void check_extremum() {
  const trial<T> given(draw_reduce_size<T>(), draw_candidates<T>);
  const auto got = given.template result<T>([](auto input, auto output, auto n, const auto& options) {
    if constexpr (Largest) {
      return lockstep::max(input, output, n, options, determinism::gpu_to_gpu);
    } else {
      return lockstep::min(input, output, n, options);
    }
  });
  require_same_bits(got, Largest ? reference::max(given.items()) : reference::min(given.items()), "the value");
}

template <bool Largest, class T, class Index = std::int64_t>
void check_arg_extremum() {
  const trial<T> given(draw_reduce_size<T>({.loads = 8}), draw_candidates<T>);
  const buffer<Index> index;
  const auto got = given.template result<T>([&](auto input, auto output, auto n, const auto& options) {
    if constexpr (Largest) {
      return lockstep::arg_max(input, output, index.data(), n, options);
    } else {
      return lockstep::arg_min(input, output, index.data(), n, options);
    }
  });
  const auto expected = Largest ? reference::arg_max(given.items()) : reference::arg_min(given.items());
  require_same_bits(got, expected.value, "the value");
  require_same_bits(index.value(), static_cast<Index>(expected.index), "the index");
}

PROPERTY(min, f32) { check_extremum<false, float>(); }
PROPERTY(min, i8) { check_extremum<false, std::int8_t>(); }
PROPERTY(max, half) { check_extremum<true, __half>(); }
PROPERTY(max, u64) { check_extremum<true, std::uint64_t>(); }
PROPERTY(arg_min, f32) { check_arg_extremum<false, float>(); }
PROPERTY(arg_min, i16_with_i32_index) { check_arg_extremum<false, std::int16_t, std::int32_t>(); }
PROPERTY(arg_max, f64) { check_arg_extremum<true, double>(); }
PROPERTY(arg_max, u8) { check_arg_extremum<true, std::uint8_t>(); }

// Items that are equal in order and still differ.
struct tagged {
  std::uint8_t rank, tag[2];
  __host__ __device__ bool operator<(const tagged& other) const { return rank / 64 < other.rank / 64; }
};

PROPERTY(min, of_a_struct_is_the_first) { check_extremum<false, tagged>(); }

PROPERTY(reduce, float_maximum_is_exact_when_asked) {
  const trial<float> given(draw_reduce_size<float>(), draw_candidates<float>);
  const auto got = given.result<float>([](auto input, auto output, auto n, const auto& options) {
    return lockstep::reduce(input, output, n, cuda::maximum<>{}, -0.0F, options, determinism::gpu_to_gpu);
  });
  const float both[] = {reference::max(given.items()), -0.0F};
  require_same_bits(got, reference::max(std::span(both)), "the value");
}

CASE(min, of_infinities_is_infinity) {
  for (const std::int64_t n : {2, 100'003}) {
    const buffer<float> input(repeated<float>({INFINITY}, n)), output;
    const buffer<std::int64_t> index;
    check(lockstep::min(input.data(), output.data(), n));
    REQUIRE(output.value() == INFINITY);
    check(lockstep::arg_min(input.data(), output.data(), index.data(), n));
    REQUIRE(output.value() == INFINITY && index.value() == 0);
  }
}

CASE(arg_min, refuses_outputs_that_cannot_hold_the_result) {
  const buffer<std::int16_t> input(200), value;
  const buffer<std::int32_t> both;
  check_refused(lockstep::arg_min(input.data(), reinterpret_cast<std::int16_t*>(both.data()), both.data(), 9),
                "overlaps the index");
  check_refused(lockstep::arg_min(input.data(), value.data(), static_cast<std::int32_t*>(nullptr), 9), "null");
  check_refused(lockstep::arg_min(input.data(), value.data(), both.data(), std::int64_t{INT32_MAX} + 2), "too narrow");
  REQUIRE(both.value() == poisoned<std::int32_t>() && value.value() == poisoned<std::int16_t>());
}

CASE(arg_max, beyond_32_bit_indices) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 1000;
  needs_gpu_with(n + (1 << 24));
  const buffer<std::uint8_t> input(n), value;
  const buffer<std::int64_t> index;
  input.fill(3);
  check(cudaMemset(input.data() + n - 700, 9, 700));
  check(lockstep::arg_max(input.data(), value.data(), index.data(), n));
  REQUIRE(value.value() == 9 && index.value() == n - 700);
}

}  // namespace
}  // namespace lockstep::testing
