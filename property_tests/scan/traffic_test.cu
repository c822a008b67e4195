// What only the simulator can see: the launches of a scan or a selection, and the memory that they move.
#include <lockstep/simulator.hpp>

#include "scan/trial.cuh"

namespace lockstep::testing {
namespace {

std::vector<simulator::launch_record> launches_of(const status& enqueued) {
  check(enqueued);
  return simulator::take_launches();
}

struct is_positive {
  __device__ bool operator()(int x) const { return x > 0; }
};

// With one block at a time no look-back has to poll.
CASE(scan_traffic, each_item_is_read_and_written_once_in_vectors) {
  simulator::set_device({.multiprocessors = 1, .blocks_per_multiprocessor = 1});
  const std::size_t n = 100'000;
  const buffer<int> input(repeated<int>({1, 0}, n)), output(n), count;
  const auto check_traffic = [&](const status& enqueued, std::size_t written, std::size_t vector_stores) {
    const simulator::counters counted = simulator::total(launches_of(enqueued));
    REQUIRE(counted.sectors_read * 32 <= n * 4 * 21 / 20 && counted.sectors_written * 32 <= written * 4 * 21 / 20);
    REQUIRE(counted.global_load_requests * 512 <= n * 4 * 11 / 10);
    REQUIRE(counted.global_store_requests <= vector_stores * 11 / 10);
  };
  check_traffic(lockstep::exclusive_sum(input.data(), output.data(), n), n, n / 128);
  // A warp writes three and a half rows of vectors, and nvcc's unrolling gives each half of it a loop of its own.
  check_traffic(lockstep::select_if(input.data(), output.data(), count.data(), n, is_positive{}), n / 2, n / 128);
}

CASE(scan_traffic, default_runs_meet_in_no_bank) {
  const buffer<int> items(repeated<int>({1}, 192 * 28));
  const auto launches = launches_of(lockstep::exclusive_sum(items.data(), items.data(), 192 * 28));
  REQUIRE(launches.size() == 1 && launches[0].counted.bank_conflicts == 0);
}

CASE(scan_traffic, follows_a_deferred_count_and_not_its_capacity) {
  const buffer<int> items(1 << 24), count(std::vector{10'000});
  items.upload(std::vector<int>(10'000));
  const auto sectors_written = [&](int capacity) {
    const auto launches =
        launches_of(lockstep::exclusive_sum(items.data(), items.data(), deferred{count.data(), capacity}));
    REQUIRE(launches.back().grid.x <= 6);
    return simulator::total(launches).sectors_written;
  };
  REQUIRE(sectors_written(1 << 24) == sectors_written(1 << 18));
}

CASE(scan_traffic, one_wave_takes_one_launch) {
  const buffer<int> items(repeated<int>({1}, 1 << 17));
  const auto launches_for = [&](int n) { return launches_of(lockstep::inclusive_sum(items.data(), items.data(), n)); };
  const auto spread = launches_for(15'000);
  REQUIRE(spread.size() == 1 && spread[0].grid.x == 3);
  REQUIRE(launches_for(1 << 17).size() == 2);
}

CASE(scan_traffic, each_policy_reaches_its_own_primitives) {
  const buffer<int> items(repeated<int>({1}, 100)), count;
  const env options{tune<scan_policy{.threads = 96}>, tune<select_policy{.threads = 160}>};
  REQUIRE(launches_of(lockstep::inclusive_sum(items.data(), items.data(), 100, options)).back().block.x == 96);
  REQUIRE(launches_of(lockstep::unique(items.data(), items.data(), count.data(), 100, options)).back().block.x == 160);
}

}  // namespace
}  // namespace lockstep::testing
