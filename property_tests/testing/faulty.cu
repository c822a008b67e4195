// Properties of a user's kernel. Those of the suite `right` hold, and reports_test.py checks how the others fail.
#include <cuda_fp16.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include <lockstep/simulator.hpp>
#include <lockstep/testing.hpp>

namespace {

using namespace lockstep::testing;

enum class bug : std::uint8_t { none, no_barrier, last_item_dropped, read_past_end, read_before_start, adds_to_output };

// Each item plus the one that lies 32 before it in its block.
__global__ void add_neighbours(const int* in, int* out, int n, bug planted) {
  __shared__ int tile[128];
  const auto own = static_cast<int>(threadIdx.x), i = static_cast<int>(blockIdx.x) * 128 + own;
  const int first = planted == bug::read_before_start ? -1 : 0, end = planted == bug::read_past_end ? n + 1 : n;
  tile[own] = i < end ? in[i + first] : 0;  // the read
  if (planted != bug::no_barrier) __syncthreads();
  if (i >= (planted == bug::last_item_dropped && n > 200 ? n - 1 : n)) return;
  const int sum = tile[own] + (own >= 32 ? tile[own - 32] : 0);  // the neighbour
  out[i] = planted == bug::adds_to_output ? out[i] + sum : sum;
}

void check_neighbours(bug planted, std::int64_t least = 1) {
  const auto n = static_cast<int>(draw_size("n", least, 600, {32, 128}));
  const std::vector<int> items = draw_uniform<int>("x", n, -9, 9);
  const buffer<int> in(items, placement::drawn()), out(n);
  add_neighbours<<<static_cast<unsigned>(n + 127) / 128, 128>>>(in.data(), out.data(), n, planted);
  std::vector<int> expected = items;
  for (std::size_t i = 0; i < items.size(); ++i) expected[i] += i % 128 >= 32 ? items[i - 32] : 0;
  require_same_bits(out.download(), expected);
}

bool fails(void (*check_something)()) {
  try {
    check_something();
  } catch (const std::exception&) {
    return true;
  }
  return false;
}

PROPERTY(right, neighbours) { check_neighbours(bug::none); }

PROPERTY(right, draws_stay_in_range) {
  REQUIRE(draw("highest", INT64_MAX - 1, INT64_MAX) >= INT64_MAX - 1);
  draw("any", INT64_MIN, INT64_MAX);
  const std::int64_t size = draw_size("size", 40, 50, {1000});
  REQUIRE(size >= 40 && size <= 50);
  const auto integers = draw_uniform<std::int8_t>("integers", 200, -1, 1);
  REQUIRE(std::ranges::min(integers) == -1 && std::ranges::max(integers) == 1);
  const auto halves = as_doubles(draw_uniform<__half>("halves", 200, 2, 3));
  REQUIRE(std::ranges::min(halves) >= 2 && std::ranges::min(halves) < 2.5 && std::ranges::max(halves) <= 3);
}

PROPERTY(right, a_buffer_lies_where_it_is_placed) {
  const placement where = placement::drawn();
  const buffer<double> empty(0, where), some(3, where);
  REQUIRE(reinterpret_cast<std::uintptr_t>(some.data()) % 256 == static_cast<std::uintptr_t>(8 * where.offset));
  REQUIRE(empty.download().empty());
  require_same_bits(some.download(), std::vector(3, poisoned<double>()));
}

CASE(right, closeness) {
  require_close(std::vector{100.5F, NAN, -INFINITY}, std::vector<double>{100, NAN, -INFINITY}, {0.25, 0.003});
  REQUIRE(fails([] { require_close(100.6, 100, {0.25, 0.003}); }));
  REQUIRE(fails([] { require_close(NAN, 1, {1e9}); }));
  REQUIRE(fails([] { require_close(1, NAN, {1e9}); }));
  REQUIRE(fails([] { require_close(1, INFINITY, {1, 1}); }));
  REQUIRE(fails([] { require_close(std::vector{1.0F}, std::vector{1.0F, 2.0F}, {}); }));
}

CASE(right, counters) {
  const buffer<int> in(std::vector(128, 1)), out(128);
  add_neighbours<<<1, 128>>>(in.data(), out.data(), 128, bug::none);
  REQUIRE(lockstep::simulator::total(lockstep::simulator::take_launches()).sectors_read == 16);
}

PROPERTY(wrong, value) { check_neighbours(bug::last_item_dropped); }
PROPERTY(wrong, race) { check_neighbours(bug::no_barrier); }
PROPERTY(wrong, read_past_end) { check_neighbours(bug::read_past_end); }
PROPERTY(wrong, read_before_start) { check_neighbours(bug::read_before_start); }
PROPERTY(wrong, adds_to_output) { check_neighbours(bug::adds_to_output); }
PROPERTY(wrong, empty_grid) { check_neighbours(bug::none, 0); }

PROPERTY(wrong, crash) {
  if (draw("n", 0, 100) > 6) std::abort();
}

PROPERTY(wrong, dependent_draws) {
  const std::int64_t columns = draw_size("columns", 1, 768, {32, 256});
  REQUIRE(draw("masked", 0, columns - 1) < 5);
}

PROPERTY(wrong, early_exit) {
  if (draw("n", 0, 100) > 6) std::exit(0);
}

PROPERTY(wrong, after_earlier_cases) {
  static int cases = 0;
  REQUIRE(++cases < 3);
}

PROPERTY(wrong, empty_range) { draw("n", 1, 0); }
CASE(wrong, draw_in_a_case) { draw("n", 0, 1); }

PROPERTY(other, skips) { skip("not today"); }
CASE(other, prints) { std::printf("said by the test\n"); }

}  // namespace
