// Built once for each unusual set of compiler flags.
#include <numeric>

#include <lockstep/lockstep.cuh>
#include <lockstep/reference/sort.hpp>
#include <lockstep/testing.hpp>

namespace lockstep::testing {
namespace {

constexpr int items = 1'000'003;

CASE(flags, reductions_are_right) {
  const buffer<__half> halves(repeated<__half>({__float2half(2), __float2half(-1)}, items)), least;
  const buffer<float> subnormals(repeated<float>({0x1p-149F}, items)), total;
  const buffer<int> index;
  check(lockstep::sum(halves.data(), total.data(), items));
  REQUIRE(total.value() == items / 2 + 2);
  check(lockstep::arg_min(halves.data(), least.data(), index.data(), items));
  REQUIRE(__half2float(least.value()) == -1 && index.value() == 1);
  check(lockstep::sum(subnormals.data(), total.data(), items, determinism::gpu_to_gpu));
  REQUIRE(host::bits_of(total.value()) == items);
}

CASE(flags, sorts_are_right) {
  for (const int n : {1000, 10'000, items}) {
    std::vector<__half> halves(n);
    for (int i = 0; i < n; ++i) halves[i] = __float2half(static_cast<float>(i * 37 % 2001 - 1000) * 0x1p-24F);
    std::vector<int> order(n);
    reference::argsort(std::span(halves), std::span(order));
    const buffer<__half> keys(halves);
    const buffer<int> indices(n);
    check(lockstep::argsort(keys.data(), indices.data(), n));
    REQUIRE(indices.download() == order);

    check(lockstep::sort_keys(indices.data(), indices.data(), n));
    std::iota(order.begin(), order.end(), 0);
    REQUIRE(indices.download() == order);
  }
}

struct doubled {
  __device__ float operator()(__half x) const { return 2 * __half2float(x); }
};

CASE(flags, transforms_scans_and_selections_are_right) {
  const buffer<__half> halves(repeated<__half>({__float2half(2), __float2half(2), __float2half(-1)}, 3 * items));
  const buffer<float> sums(3 * items);
  const buffer<int> count;
  const deferred n{count.data(), 3 * items};
  check(lockstep::unique(halves.data(), halves.data(), count.data(), 3 * items));
  check(lockstep::transform(halves.data(), halves.data(), n, doubled{}));
  check(lockstep::inclusive_sum(halves.data(), sums.data(), n));
  REQUIRE(count.value() == 2 * items && sums.download()[2 * items - 1] == 2 * items);
  check(lockstep::inclusive_scan(halves.data(), sums.data(), n, cuda::minimum<>{}));
  REQUIRE(sums.download()[0] == 4 && sums.download()[2 * items - 1] == -2);
}

__global__ void trigger_then_write(int* values, int* count, int value) {
  simt::let_next_kernel_start();
  for (const long long start = clock64(); clock64() - start < 200'000;) {
  }
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < items; i += gridDim.x * blockDim.x)
    values[i] = value;
  *count = items;
}

CASE(flags, calls_see_a_producer_that_triggers_early) {
  const buffer<int> values(items), count, total;
  const owned_stream stream;
  const auto check_after_producer = [&](int value, const auto& options) {
    count.fill(0);
    check(simt::launch(trigger_then_write, {.grid = 8, .block = 256, .stream = stream}, values.data(), count.data(),
                       value));
    check(lockstep::sum(values.data(), total.data(), deferred{count.data()}, stream, options));
    REQUIRE(total.value() == value * items);
  };
  for (int round = 0; round < 4; ++round) {
    check_after_producer(1, env{});
    check_after_producer(2, tune<reduce_policy{.finish = reduce_finish::two_launches}>);
    check_after_producer(3, tune<reduce_policy{.finish = reduce_finish::atomic}>);
  }

  count.fill(0);
  check(simt::launch(trigger_then_write, {.grid = 8, .block = 256, .stream = stream}, values.data(), count.data(), 4));
  const buffer<int> sorted(items);
  check(lockstep::sort_keys(values.data(), sorted.data(), deferred{count.data(), items}, stream));
  REQUIRE(sorted.download() == std::vector<int>(items, 4));

  count.fill(0);
  check(simt::launch(trigger_then_write, {.grid = 8, .block = 256, .stream = stream}, values.data(), count.data(), 5));
  check(lockstep::inclusive_sum(values.data(), values.data(), deferred{count.data(), items}, stream));
  REQUIRE(values.download().back() == 5 * items);
}

}  // namespace
}  // namespace lockstep::testing
