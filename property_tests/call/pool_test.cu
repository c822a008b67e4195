// How much memory the default pool keeps from one call to the next.
#include <lockstep/call/scratch.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {
namespace {

constexpr std::size_t large = 200 << 20, small = 1000, always_kept = detail::scratch_demand::piece_bytes;

// What every primitive does to get its scratch.
void call_with(std::size_t bytes, cudaStream_t stream = nullptr) {
  const detail::settings call{.stream = stream};
  check(detail::scratch_lease(call).acquire(bytes, {}, {}));
}

// What the pool holds once the device is idle. Looking is a call too, so it comes last.
std::uint64_t held_bytes() {
  check(cudaDeviceSynchronize());
  cudaMemPool_t pool = nullptr;
  check(detail::default_pool::prepare(0, nullptr, 1, pool));
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
  return bytes;
}

void forget_earlier_calls() {
  for (int call = 0; call <= detail::scratch_demand::history_calls; ++call) call_with(0);
  check(cudaDeviceSynchronize());
}

CASE(default_pool, gives_a_peak_back_after_one_smaller_call) {
  for (const std::size_t smaller : {std::size_t{0}, small, large / 16}) {
    forget_earlier_calls();
    call_with(large);
    call_with(smaller);
    REQUIRE(held_bytes() <= 2 * always_kept);
  }
}

CASE(default_pool, keeps_the_scratch_of_a_call_that_may_be_repeated) {
  forget_earlier_calls();
  call_with(large);
  REQUIRE(held_bytes() >= large);
}

CASE(default_pool, keeps_the_peak_of_a_loop_until_the_loop_ends) {
  const auto run_twice = [] {
    forget_earlier_calls();
    for (int round = 0; round < 2; ++round) {
      call_with(large);
      for (int call = 0; call < 10; ++call) call_with(small);
    }
  };
  run_twice();
  REQUIRE(held_bytes() >= large);
  run_twice();
  call_with(small);
  REQUIRE(held_bytes() <= 2 * always_kept);
}

CASE(scratch_demand, adds_up_streams_and_forgets_rare_calls) {
  const owned_stream first, second;
  detail::scratch_demand demand;
  std::uint64_t kept = 0;
  for (int round = 0; round < 2; ++round) {
    demand.record({first, {}}, large);
    kept = demand.record({second, {}}, large);
  }
  REQUIRE(kept >= 2 * large && kept <= 2 * large + 2 * always_kept);

  for (int call = 0; call < 100; ++call) demand.record({first, {}}, small);
  demand.record({first, {}}, large);
  REQUIRE(demand.record({first, {}}, small) == always_kept);
}

}  // namespace
}  // namespace lockstep::testing
