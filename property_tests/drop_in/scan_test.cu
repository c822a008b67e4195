// DeviceScan: its accumulators, its forms in place, and initial values on the host and on the device.
#include <lockstep/reference/scan.hpp>
#include <lockstep/testing.hpp>

#include "drop_in/trial.cuh"

namespace lockstep::testing {
namespace {

// x -> a * x + b on 16 bits, with a and b in one word. Composing them does not commute.
struct then {
  __host__ __device__ unsigned operator()(unsigned f, unsigned g) const {
    return (g >> 16) * (f >> 16) << 16 | (((g >> 16) * (f & 0xffff) + g) & 0xffff);
  }
};

// An odd factor forgets nothing.
std::vector<unsigned> draw_maps(std::int64_t n) {
  auto maps = draw_items<unsigned>(n);
  for (unsigned& map : maps) map |= 1 << 16;
  return maps;
}

constexpr unsigned first_map = 0x12357777;

PROPERTY(DeviceScan, InclusiveScanInit_puts_its_init_first) {
  const std::int64_t n = draw_cub_size();
  const auto items = draw_maps(n);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> input(items), output(n);
    CALL_ON_STREAM(DeviceScan::InclusiveScanInit, input.device(), output.device(), then{}, first_map, n);
    if (n > 0) input.host(n)[0] = then{}(first_map, items[0]);
    reference::inclusive_scan(input.host(n), output.host(n), then{});
    output.require_same();
  });
}

PROPERTY(DeviceScan, ExclusiveScan_reads_a_FutureValue) {
  const std::int64_t n = draw_cub_size();
  const auto items = draw_maps(n);
  const buffer<unsigned> init(std::vector{first_map});
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> data(items), output(n);
    const typename Cub::template FutureValue<unsigned> future(init.data());
    CALL_ON_STREAM(DeviceScan::ExclusiveScan, data.device(), output.device(), then{}, future, n);
    CALL_ON_STREAM(DeviceScan::ExclusiveScan, data.device(), then{}, future, n);
    reference::exclusive_scan(data.host(n), output.host(n), then{}, first_map);
    reference::exclusive_scan(data.host(n), data.host(n), then{}, first_map);
    output.require_same();
    data.require_same();
  });
}

// CUB itself is left out: it does not promise this.
PROPERTY(DeviceScan, reads_a_FutureValue_before_it_overwrites_it) {
  const std::int64_t n = draw_bool("many tiles") ? most_bytes() / 2 : draw("n", 1, 20'000);
  const std::int64_t place = draw_from<std::int64_t>("its place", {0, n / 2, n - 1});
  mirrored<unsigned> data(draw_maps(n));
  const unsigned init = data.host(n)[place];
  check(lockstep_cub::DeviceScan::ExclusiveScan(data.device(), then{},
                                                lockstep_cub::FutureValue<unsigned>(data.device() + place), n));
  reference::exclusive_scan(data.host(n), data.host(n), then{}, init);
  data.require_same();
}

CASE(DeviceScan, InclusiveScanInit_reads_a_FutureValue_in_its_output) {
  constexpr int n = 40'003;
  const buffer<int> ones(std::vector(n, 1)), output(std::vector(n, 10));
  check(lockstep_cub::DeviceScan::InclusiveScanInit(ones.data(), output.data(), cuda::std::plus<>{},
                                                    lockstep_cub::FutureValue<int>(output.data()), n));
  int next = 10;
  REQUIRE(output.download() == make_items(n, [&] { return ++next; }));
}

CASE(DeviceScan, refuses_a_FutureValue_that_is_null) {
  mirrored<unsigned> data(repeated<unsigned>({1}, 100), {});
  REQUIRE(lockstep_cub::DeviceScan::ExclusiveScan(data.device(), then{}, lockstep_cub::FutureValue<unsigned>(nullptr),
                                                  100) == cudaErrorInvalidValue);
  data.require_same();
}

CASE(DeviceScan, sums_add_in_the_input_type) {
  const buffer<unsigned> input(std::vector{3'000'000'000U, 3'000'000'000U, 1U});
  through_each(3, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<std::uint64_t> output(3);
    CALL_ON_STREAM(DeviceScan::ExclusiveSum, input.data(), output.data(), 3);
    REQUIRE(output.download() == std::vector<std::uint64_t>{0, 3'000'000'000, 1'705'032'704});
    CALL_ON_STREAM(DeviceScan::InclusiveSum, input.data(), output.data(), 3);
    REQUIRE(output.download() == std::vector<std::uint64_t>{3'000'000'000, 1'705'032'704, 1'705'032'705});
  });
}

#ifdef LOCKSTEP_FULL
PROPERTY(DeviceScan, every_other_overload) {
  const std::int64_t n = draw_cub_size();
  const auto items = draw_maps(n);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> a(items), b(n);
    const auto step = [&](auto expect) {
      expect(a.host(n), b.host(n));
      a.require_same();
      b.require_same();
    };
    CALL_ON_STREAM(DeviceScan::InclusiveScan, a.device(), b.device(), then{}, n);
    step([](auto from, auto to) { reference::inclusive_scan(from, to, then{}); });
    CALL_ON_STREAM(DeviceScan::InclusiveScan, a.device(), then{}, n);
    step([](auto data, auto) { reference::inclusive_scan(data, data, then{}); });
    CALL(DeviceScan::ExclusiveScan, a.device(), b.device(), then{}, first_map, n);
    step([](auto from, auto to) { reference::exclusive_scan(from, to, then{}, first_map); });
    CALL_ON_STREAM(DeviceScan::ExclusiveScan, a.device(), then{}, first_map, n);
    step([](auto data, auto) { reference::exclusive_scan(data, data, then{}, first_map); });
    CALL_ON_STREAM(DeviceScan::InclusiveSum, a.device(), b.device(), n);
    step([](auto from, auto to) { reference::inclusive_sum(from, to); });
    CALL_ON_STREAM(DeviceScan::InclusiveSum, a.device(), n);
    step([](auto data, auto) { reference::inclusive_sum(data, data); });
    CALL_ON_STREAM(DeviceScan::ExclusiveSum, a.device(), n);
    step([](auto data, auto) { reference::exclusive_sum(data, data); });
    CALL(DeviceScan::ExclusiveSum, a.device(), n);
    step([](auto data, auto) { reference::exclusive_sum(data, data); });
  });
}

// Bytes in place look like temporary storage and its size.
CASE(DeviceScan, InclusiveSum_of_bytes_adds_in_int) {
  through_each(3, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<std::uint8_t> bytes(std::vector<std::uint8_t>{200, 100, 1});
    const buffer<int> sums(3);
    std::size_t n = 3;
    CALL(DeviceScan::InclusiveSum, bytes.data(), sums.data(), n);
    CALL_ON_STREAM(DeviceScan::InclusiveSum, bytes.data(), n);
    REQUIRE(sums.download() == std::vector{200, 300, 301} &&
            bytes.download() == std::vector<std::uint8_t>{200, 44, 45});
  });
}
#endif

#ifdef LOCKSTEP_BESIDE_CUB
CASE(DeviceScan, takes_the_FutureValue_of_cub) {
  const buffer<int> data(std::vector{1, 2, 3}), init(std::vector{10});
  check(
      lockstep_cub::DeviceScan::ExclusiveScan(data.data(), cuda::std::plus<>{}, cub::FutureValue<int>(init.data()), 3));
  REQUIRE(data.download() == std::vector{10, 11, 13});

  constexpr int n = 5'000'000;
  const buffer<int> ones(std::vector(n, 1));
  check(lockstep_cub::DeviceScan::ExclusiveScan(ones.data(), cuda::std::plus<>{},
                                                cub::FutureValue<int>(ones.data() + 9), n));
  int next = 0;
  REQUIRE(ones.download() == make_items(n, [&] { return ++next; }));
}
#endif

}  // namespace
}  // namespace lockstep::testing
