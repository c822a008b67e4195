// Transforms through iterators, and of users' own types.
#include <numeric>

#include "support/iterators.cuh"
#include "support/own_types.cuh"
#include "transform/trial.cuh"

namespace lockstep::testing {
namespace {

// The two inputs overlap, one item apart.
template <transform_policy Policy, class Vector = vector_of<std::uint8_t, 3>>
void check_neighbours() {
  const std::int64_t n = draw_transform_size(sizeof(Vector));
  mirrored<Vector> input(draw_items<Vector>(n + 1)), output(n);
  check(lockstep::transform(cuda::std::tuple{input.device(), input.device() + 1}, output.device(), n, add_parts{},
                            tune<Policy>));
  reference::transform(std::tuple{input.host(n), input.host(n + 1).subspan(1)}, output.host(n), add_parts{});
  output.require_same();
}

FOR_EACH_VARIANT(three_byte_items, check_neighbours)
PROPERTY(own_items, aligned_below_their_size) { check_neighbours<transform_policy{}, vector_of<std::uint16_t, 4>>(); }
PROPERTY(own_items, over_aligned) { check_neighbours<transform_policy{}, vector_of<std::uint32_t, 8, 32>>(); }
PROPERTY(own_items, wide) { check_neighbours<transform_policy{}, vector_of<std::uint64_t, 33>>(); }

struct sum_and_difference {
  __host__ __device__ cuda::std::tuple<int, int> operator()(std::int16_t a, std::int16_t b) const {
    return {a + b, a - b};
  }
};

template <transform_policy Policy>
void check_iterators() {
  const std::int64_t n = draw_transform_size(4);
  mirrored<std::int16_t> input(draw_items<std::int16_t>(n));
  mirrored<int> sums(n), differences(n);
  check(lockstep::transform(cuda::std::tuple{backwards<std::int16_t>{input.device() + n}, input.device()},
                            cuda::std::tuple{untyped_output<int>{sums.device()}, differences.device()}, n,
                            sum_and_difference{}, tune<Policy>));
  const std::vector<std::int16_t> reversed(input.host(n).rbegin(), input.host(n).rend());
  reference::transform(std::tuple{std::span(reversed), input.host(n)}, std::tuple{sums.host(n), differences.host(n)},
                       sum_and_difference{});
  sums.require_same(), differences.require_same();
}

FOR_EACH_VARIANT(iterators, check_iterators)

// Its copies must be made by its own members: bytes copied elsewhere fail the test of `home`.
struct knows_its_place {
  const knows_its_place* home = this;
  std::int64_t value = 0;

  knows_its_place() = default;
  __host__ __device__ knows_its_place(std::int64_t given) : value(given) {}
  __host__ __device__ knows_its_place(const knows_its_place& other) : value(other.checked()) {}
  __host__ __device__ knows_its_place& operator=(const knows_its_place& other) {  // NOLINT(cert-oop54-cpp)
    value = other.checked(), home = this;
    return *this;
  }
  [[nodiscard]] __host__ __device__ std::int64_t checked() const { return home == this ? value : -1; }
};

struct checked_value {
  __device__ std::int64_t operator()(const knows_its_place& item) const { return item.checked(); }
};

template <transform_policy Policy>
void check_copy_constructors() {
  const std::int64_t n = draw_transform_size(16);
  const raw_buffer memory(static_cast<std::size_t>(n) * sizeof(knows_its_place), 0, true);
  auto* items = static_cast<knows_its_place*>(memory.address());
  const buffer<std::int64_t> values(n);
  check(lockstep::fill(items, n, 5, tune<Policy>));
  check(lockstep::transform(items, values.data(), n, checked_value{}, tune<Policy>));
  REQUIRE(std::ranges::count(values.download(), 5) == n);
}

FOR_EACH_VARIANT(copy_constructors, check_copy_constructors)

struct both_halves {
  int low, high;

  __host__ __device__ both_halves& operator=(int value) {
    low = high = value;
    return *this;
  }
};

PROPERTY(own_items, an_aggregate_is_assigned) {
  const std::int64_t n = draw_transform_size(8);
  mirrored<both_halves> output(n);
  check(lockstep::fill(output.device(), n, 7));
  reference::fill(output.host(n), 7);
  output.require_same();
}

struct index_from_address {
  const std::uint8_t* first;

  __device__ std::int64_t operator()(const std::uint8_t& item) const { return &item - first; }
};

PROPERTY(stable_addresses, give_references_into_the_input) {
  const std::int64_t n = draw_transform_size(8);
  const buffer<std::uint8_t> input(n, placement::drawn());
  mirrored<std::int64_t> indices(n);
  const index_from_address f{input.data()};
  check(draw_bool("for each") ? lockstep::transform(input.data(), indices.device(), n, f, env{stable_addresses},
                                                    tune<transform_policy{transform_variant::for_each}>)
                              : lockstep::transform(input.data(), indices.device(), n, f, stable_addresses));
  std::iota(indices.host(n).begin(), indices.host(n).end(), 0);
  indices.require_same();
}

struct next_number {
  int* counter;

  __device__ int operator()() const { return atomicAdd(counter, 1); }
};

PROPERTY(generate, calls_once_for_each_item) {
  const std::int64_t n = draw_transform_size(4);
  const buffer<int> output(n, placement::drawn()), counter(std::vector{0});
  check(lockstep::generate(output.data(), n, next_number{counter.data()}));
  std::vector<int> got = output.download(), expected(got.size());
  std::ranges::sort(got);
  std::iota(expected.begin(), expected.end(), 0);
  REQUIRE(got == expected && counter.value() == n);
}

}  // namespace
}  // namespace lockstep::testing
