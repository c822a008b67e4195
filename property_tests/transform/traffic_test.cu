// What only the simulator can see: which kernel a transform launches, and how wide its accesses are.
#include <lockstep/simulator.hpp>

#include "transform/trial.cuh"

namespace lockstep::testing {
namespace {

constexpr std::size_t n = 1 << 16;

struct same {
  template <class T>
  __device__ T operator()(T x) const {
    return x;
  }
};

template <class From, class To, class... Options>
simulator::launch_record copy_with_offsets(std::int64_t from, std::int64_t to, Options... options) {
  const buffer<From> input(n, {from});
  const buffer<To> output(n, {to});
  input.fill(0);
  check(lockstep::transform(input.data(), output.data(), n, same{}, options...));
  const auto launches = simulator::take_launches();
  REQUIRE(launches.size() == 1);
  return launches.front();
}

// Within half as many again of the requests that accesses of these widths need.
void require_widths(const simulator::launch_record& launch, std::size_t items_a_load, std::size_t items_a_store) {
  REQUIRE(launch.counted.global_load_requests * 32 * items_a_load <= n * 3 / 2);
  REQUIRE(launch.counted.global_store_requests * 32 * items_a_store <= n * 3 / 2);
}

CASE(transform_traffic, misaligned_and_mixed_ranges_keep_wide_accesses) {
  for (const auto& [from, to] : {std::pair{0, 0}, {1, 1}, {0, 1}, {3, 2}}) {
    // A shifted run takes two loads.
    const std::size_t loads = from == to ? 1 : 2;
    require_widths(copy_with_offsets<std::uint8_t, std::uint8_t>(from, to), 16 / loads, 16);
    require_widths(copy_with_offsets<float, float>(from, to), 4 / loads, 4);
    require_widths(copy_with_offsets<std::uint8_t, float>(from, to), 4 / loads, 4);
  }
}

// The bytes before a misaligned range belong to its allocation, so the simulator would not report a read of them.
CASE(transform_traffic, shifted_runs_start_within_their_input) {
  for (std::uintptr_t from = 0; from < 128; ++from) {
    for (std::uintptr_t to = 0; to < 128; ++to) {
      const detail::run_plan plan = detail::plan_runs({{from, 1, 16, true}}, {{to, 1, 16}});
      REQUIRE(plan.shifts == (from % 16 != to % 16) && (to + plan.head) % 16 == 0);
      REQUIRE((from + plan.head) / 16 * 16 >= from);
    }
  }
}

CASE(transform_traffic, a_common_offset_writes_whole_sectors) {
  REQUIRE(copy_with_offsets<float, float>(1, 1).counted.sectors_partly_written <= 2);
}

CASE(transform_traffic, the_policy_picks_the_kernel) {
  using enum transform_variant;
  const auto check_kernel = [](auto tuning, const char* name) {
    const simulator::launch_record launch = copy_with_offsets<int, int>(0, 0, tuning);
    require(launch.kernel.find(name) != std::string::npos && launch.block.x == 96, launch.kernel);
  };
  check_kernel(tune<transform_policy{for_each, 96, 5}>, "plain_transform_kernel<96, false");
  check_kernel(tune<transform_policy{prefetch, 96, 5}>, "plain_transform_kernel<96, true");
  check_kernel(tune<transform_policy{vectorised, 96, 5}>, "vectorised_transform_kernel<96, 4, 2");
  check_kernel(tune<transform_policy{bulk_copy, 96, 5}>, "bulk_transform_kernel<96, 5");
}

CASE(transform_traffic, few_items_get_a_thread_each) {
  const buffer<int> items(1000);
  check(lockstep::fill(items.data(), 1000, 1));
  const simulator::launch_record launch = simulator::take_launches().front();
  REQUIRE(launch.grid.x * launch.block.x >= 1000);
}

CASE(transform_traffic, a_deferred_count_takes_one_wave_whatever_its_capacity) {
  const buffer<int> items(100), count(std::vector{100});
  check(lockstep::fill(items.data(), deferred{count.data()}, 1));
  REQUIRE(simulator::take_launches().front().grid.x == 12);
}

}  // namespace
}  // namespace lockstep::testing
