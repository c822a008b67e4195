// Every variant of transform, on pointers to numbers.
#include "transform/trial.cuh"

namespace lockstep::testing {
namespace {

struct triad {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return static_cast<T>(a + 3 * b);
  }
};

template <transform_policy Policy, class T = std::uint8_t>
void check_triad() {
  const std::int64_t n = draw_transform_size(sizeof(T));
  const call_form form(n);
  const placements where;
  mirrored<T> a(draw_items<T>(form.capacity()), where.next()), b(draw_items<T>(form.capacity()), where.next());
  mirrored<T> separate(form.capacity(), where.next());
  mirrored<T>& output = *draw_from("output: separate, a, b", {&separate, &a, &b});
  form.run(
      [&](auto count, const auto& options) {
        return lockstep::transform(cuda::std::tuple{a.device(), b.device()}, output.device(), count, triad{}, options,
                                   tune<Policy>);
      },
      [&] { output.reset(); });
  reference::transform(std::tuple{a.host(n), b.host(n)}, output.host(n), triad{});
  a.require_same(), b.require_same(), separate.require_same();
}

FOR_EACH_VARIANT(triad_of_bytes, check_triad)
PROPERTY(triad, of_u32) { check_triad<transform_policy{}, std::uint32_t>(); }
PROPERTY(triad, of_u128) { check_triad<transform_policy{}, __uint128_t>(); }
PROPERTY(triad, in_one_warp_of_many_vectors) {
  check_triad<transform_policy{transform_variant::vectorised, 32, 35}, std::uint16_t>();
}
PROPERTY(triad, in_one_warp_of_bulk_copies) { check_triad<transform_policy{transform_variant::bulk_copy, 32, 3}>(); }
PROPERTY(triad, in_the_largest_block_of_bulk_copies) {
  check_triad<transform_policy{transform_variant::bulk_copy, 1024, 3}, std::uint64_t>();
}

struct mix {
  __host__ __device__ cuda::std::tuple<int, std::uint64_t> operator()(std::int8_t a, std::uint64_t b) const {
    return {a * 100, b + static_cast<std::uint64_t>(a)};
  }
};

// The first result is converted on its way out, and the second goes in place.
template <transform_policy Policy>
void check_mixed_widths() {
  const std::int64_t n = draw_transform_size(8);
  const call_form form(n);
  const placements where;
  mirrored<std::int8_t> bytes(draw_items<std::int8_t>(form.capacity()), where.next());
  mirrored<std::uint64_t> words(draw_items<std::uint64_t>(form.capacity()), where.next());
  mirrored<__half> halves(form.capacity(), where.next());
  form.run(
      [&](auto count, const auto& options) {
        return lockstep::transform(cuda::std::tuple{bytes.device(), words.device()},
                                   cuda::std::tuple{halves.device(), words.device()}, count, mix{}, options,
                                   tune<Policy>);
      },
      [&] { words.reset(), halves.reset(); });
  reference::transform(std::tuple{bytes.host(n), words.host(n)}, std::tuple{halves.host(n), words.host(n)}, mix{});
  bytes.require_same(), words.require_same(), halves.require_same();
}

FOR_EACH_VARIANT(mixed_widths, check_mixed_widths)

struct is_at_least {
  int least;

  __host__ __device__ bool operator()(std::uint16_t x) const { return x >= least; }
};

// Flags a call for an item that was not selected.
struct checked_negation {
  is_at_least is_selected;
  int* flag;

  __device__ int operator()(std::uint16_t x) const {
    if (!is_selected(x)) atomicExch(flag, 1);
    return -x;
  }
};

template <transform_policy Policy>
void check_transform_if() {
  const std::int64_t n = draw_transform_size(4);
  const call_form form(n);
  const placements where;
  const is_at_least selects{draw_from("least", {0, 1000, 1 << 15, 1 << 16})};
  mirrored<std::uint16_t> input(draw_items<std::uint16_t>(form.capacity()), where.next());
  mirrored<float> output(form.capacity(), where.next());
  const buffer<int> flag(std::vector{0});
  form.run(
      [&](auto count, const auto& options) {
        return lockstep::transform_if(input.device(), output.device(), count, selects,
                                      checked_negation{selects, flag.data()}, options, tune<Policy>);
      },
      [&] { output.reset(); });
  reference::transform_if(input.host(n), output.host(n), selects, [](std::uint16_t x) { return -x; });
  output.require_same();
  REQUIRE(flag.value() == 0);
}

FOR_EACH_VARIANT(transform_if, check_transform_if)

template <transform_policy Policy>
void check_fill() {
  const std::int64_t n = draw_transform_size(2);
  const call_form form(n);
  mirrored<std::int16_t> output(form.capacity());
  form.run([&](auto count,
               const auto& options) { return lockstep::fill(output.device(), count, -7, options, tune<Policy>); },
           [&] { output.reset(); });
  reference::fill(output.host(n), -7);
  output.require_same();
}

FOR_EACH_VARIANT(fill, check_fill)

}  // namespace
}  // namespace lockstep::testing
