// Built once for each unusual set of compiler flags.
#include <lockstep/lockstep.cuh>

#include "support/buffer.hpp"
#include "support/data.hpp"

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
}

}  // namespace
}  // namespace lockstep::testing
