// cudaDeviceReset() ends the context under the library's pools and caches. It is a program of its own, since a reset
// would take every other test's memory with it.
#include <lockstep/reduce.cuh>
#include <lockstep/scan.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {
namespace {

CASE(device_reset, leaves_calls_working) {
  constexpr int n = 20'000'003;
  for (int round = 0; round < 3; ++round) {
    {
      const buffer<int> ones(std::vector(n, 1)), total;
      const owned_stream stream;
      check(lockstep::sum(ones.data(), total.data(), n, stream));
      check(lockstep::inclusive_sum(ones.data(), ones.data(), n, stream));
      REQUIRE(total.value() == n && ones.at(n - 1) == n);

      // Enough to change how much the pool keeps.
      const detail::settings call{.stream = stream};
      check(detail::scratch_lease(call).acquire(100 << 20, {}, {}));
    }
    check(cudaDeviceSynchronize());
    check(cudaDeviceReset());
  }
}

}  // namespace
}  // namespace lockstep::testing
