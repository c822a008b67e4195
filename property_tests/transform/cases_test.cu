// Faults that users of GPU transforms have met, and what is refused.
#include <cuda/std/span>

#include "transform/trial.cuh"

namespace lockstep::testing {
namespace {

struct plus_one {
  template <class T>
  __device__ T operator()(T x) const {
    return static_cast<T>(x + 1);
  }
};

struct own_index {
  const std::uint32_t* first;

  __device__ std::uint32_t operator()(const std::uint32_t& item) const {
    return static_cast<std::uint32_t>(&item - first);
  }
};

struct both_ways {
  __device__ cuda::std::tuple<int, int> operator()(int x) const { return {x, -x}; }
};

// Adds one in place with each variant, and then calls check(how many have run).
template <class T, class N, class Check>
void with_each_variant(const buffer<T>& items, N n, Check after) {
  using enum transform_variant;
  int done = 0;
  const auto with = [&](auto tuning) {
    check(lockstep::transform(items.data(), items.data(), n, plus_one{}, tuning));
    after(++done);
  };
  with(tune<transform_policy{}>), with(tune<transform_policy{for_each}>), with(tune<transform_policy{prefetch}>);
  with(tune<transform_policy{bulk_copy}>);
}

CASE(transform_cases, byte_offsets_beyond_32_bits) {
  constexpr int n = (1 << 30) + 4096;
  needs_gpu_with(std::int64_t{5} << 30);
  const buffer<std::uint32_t> items(n);
  check(lockstep::transform(items.data(), items.data(), n, own_index{items.data()}, stable_addresses));
  with_each_variant(items, n, [&](unsigned done) { REQUIRE(items.at(1 << 30) == (1U << 30) + done); });
}

CASE(transform_cases, counts_beyond_32_bits) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 77;
  needs_gpu_with(n + (1 << 24));
  const buffer<std::uint8_t> items(n);
  check(lockstep::fill(items.data(), n, 0));
  with_each_variant(items, n, [&](int done) {
    for (const std::int64_t index : {std::int64_t{0}, n / 2, n - 40, n - 1}) REQUIRE(items.at(index) == done);
  });
}

CASE(transform_cases, takes_device_lambdas_and_spans) {
  const buffer<int> items(std::vector{1, -7, 3});
  const cuda::std::span<int> range(items.data(), 3);
  check(lockstep::transform(range.begin(), range.begin(), 3, [] __device__(int x) { return x * x; }));
  REQUIRE(items.download() == std::vector{1, 49, 9});
  check_refused(lockstep::transform(range.begin(), range.begin() + 1, 2, plus_one{}), "partly overlaps");
}

CASE(transform_refusals, name_their_cause_and_write_nothing) {
  mirrored<int> memory(300, {});
  int *const a = memory.device(), *const b = a + 100, *const c = a + 200, *const null = nullptr;
  check(lockstep::transform(null, null, 0, plus_one{}));
  check_refused(lockstep::transform(a, b, -1, plus_one{}), "n is negative");
  check_refused(lockstep::transform(null, b, 1, plus_one{}), "input is a null pointer");
  check_refused(lockstep::fill(null, 1, 0), "output is a null pointer");
  check_refused(lockstep::transform(a + 1, a, 50, plus_one{}), "partly overlaps");
  check_refused(lockstep::transform(a, reinterpret_cast<short*>(a), 50, plus_one{}), "partly overlaps");
  check_refused(lockstep::transform(a, cuda::std::tuple{b, b}, 50, both_ways{}), "two outputs overlap");
  check_refused(lockstep::transform(a, cuda::std::tuple{b, b + 49}, 50, both_ways{}), "two outputs overlap");
  check_refused(lockstep::transform(a, b, deferred{b + 3, 50}, plus_one{}), "overlaps the deferred count");
  check_refused(lockstep::transform(a, b, deferred{c, 50, a}, plus_one{}), "overflow flag overlaps");
  check_refused(lockstep::transform(a, b, 50, plus_one{}, scratch{c, 0}), "scratch is too small");
  const auto too_large = tune<transform_policy{transform_variant::bulk_copy, 1024, 64}>;
  check_refused(lockstep::transform(a, b, 50, plus_one{}, too_large), "more shared memory");
  memory.require_same();
}

}  // namespace
}  // namespace lockstep::testing
