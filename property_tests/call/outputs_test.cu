// Outputs whose type is not the result's: what a primitive accumulates in, and how it assigns.
#include <lockstep/reduce.cuh>
#include <lockstep/reference/scan.hpp>
#include <lockstep/reference/select.hpp>
#include <lockstep/reference/transform.hpp>
#include <lockstep/scan.cuh>
#include <lockstep/select.cuh>
#include <lockstep/testing.hpp>
#include <lockstep/transform.cuh>

#include "support/own_types.cuh"

namespace lockstep::testing {

// Its own copy assignment keeps the tag.
struct labelled {
  int tag, value;

  labelled(const labelled&) = default;
  __host__ __device__ labelled(int given_tag, int given_value) : tag(given_tag), value(given_value) {}

  __host__ __device__ labelled& operator=(const labelled& other) {
    value = other.value;
    return *this;
  }
};

// It has no assignment at all.
struct constant {
  const std::int64_t value;

  __host__ __device__ explicit constant(int given) : value(given) {}
};

// Stores ten times what it is given, as a transforming output iterator does. Its value type is what it stores.
struct tenths_output {
  using value_type = int;

  struct proxy {
    int* target;

    __host__ __device__ void operator=(float value) const {  // NOLINT(misc-unconventional-assign-operator)
      *target = static_cast<int>(10 * value);
    }
  };

  int* target;

  __host__ __device__ proxy operator*() const { return {target}; }
  __host__ __device__ proxy operator[](std::ptrdiff_t index) const { return {target + index}; }
};

struct add_labelled {
  __host__ __device__ labelled operator()(const labelled& a, const labelled& b) const { return {0, a.value + b.value}; }
};

struct has_odd_value {
  __host__ __device__ bool operator()(const labelled& item) const { return item.value % 2 != 0; }
};

struct twice_and_negated {
  __host__ __device__ cuda::std::tuple<int, int> operator()(int x) const { return {2 * x, -x}; }
};

struct is_positive {
  __host__ __device__ bool operator()(int x) const { return x > 0; }
};

namespace {

// Several tiles, and a part of one.
constexpr int length = 40'003;
const cuda::std::plus<> add;

mirrored<int> small_numbers() { return mirrored(repeated<int>({1, 2, 2, -3, 4, 4, 4}, length), {}); }

mirrored<tagged> tagged_items(std::int64_t n = length) {
  short tag = 0;
  return mirrored(make_items(n, [&] { return tagged(++tag, 0); }), {});
}

mirrored<labelled> labelled_items(int first_tag) {
  return mirrored(make_items(length, [&] { return ++first_tag, labelled(first_tag, first_tag % 5); }), {});
}

CASE(own_assignment, in_scans) {
  const buffer<int> three(std::vector{1, 2, 3});
  const buffer<tagged> totals(std::vector<tagged>{{7, 0}, {8, 0}, {9, 0}});
  check(lockstep::inclusive_sum(three.data(), totals.data(), 3));
  REQUIRE(totals.download() == std::vector<tagged>{{7, 1, 1}, {8, 3, 1}, {9, 6, 1}});

  auto input = small_numbers();
  auto output = tagged_items();
  check(lockstep::inclusive_sum(input.device(), output.device(), length));
  reference::inclusive_sum(input.host(length), output.host(length));
  output.require_same();
}

CASE(own_assignment, in_selections) {
  auto input = small_numbers();
  auto output = tagged_items(), keys_output = tagged_items();
  const buffer<int> count;
  check(lockstep::unique(input.device(), output.device(), count.data(), length));
  reference::unique(input.host(length), output.host(length));
  output.require_same();

  check(lockstep::reduce_by_key(input.device(), keys_output.device(), input.device(), output.device(), count.data(),
                                length, add));
  reference::reduce_by_key(input.host(length), keys_output.host(length), input.host(length), output.host(length), add);
  output.require_same();
  keys_output.require_same();
}

template <transform_variant Variant>
void check_transform() {
  auto input = small_numbers();
  auto output = tagged_items();
  mirrored<int> plain(length, {});
  check(lockstep::transform(input.device(), cuda::std::tuple{output.device(), plain.device()}, length,
                            twice_and_negated{}, tune<transform_policy{Variant}>));
  reference::transform(input.host(length), std::tuple{output.host(length), plain.host(length)},
                       [](int x) { return std::tuple{2 * x, -x}; });
  check(lockstep::transform_if(input.device(), output.device(), length, is_positive{}, cuda::std::negate<>{},
                               tune<transform_policy{Variant}>));
  reference::transform_if(input.host(length), output.host(length), is_positive{}, std::negate<>{});
  output.require_same();
  plain.require_same();
}

CASE(own_assignment, in_every_variant_of_transform) {
  check_transform<transform_variant::prefetch>();
  check_transform<transform_variant::vectorised>();
  check_transform<transform_variant::bulk_copy>();
}

CASE(own_assignment, from_the_same_type) {
  auto input = labelled_items(0), output = labelled_items(1'000'001);
  const buffer<int> count;
  check(lockstep::inclusive_scan(input.device(), output.device(), length, add_labelled{}));
  reference::inclusive_scan(input.host(length), output.host(length), add_labelled{});
  output.require_same();
  check(lockstep::partition_if(input.device(), output.device(), count.data(), length, has_odd_value{}));
  reference::partition_if(input.host(length), output.host(length), has_odd_value{});
  output.require_same();
  REQUIRE(output.download()[0].tag == 1'000'002);
}

CASE(outputs, without_assignment_are_constructed) {
  const buffer<constant> filled(length);
  check(lockstep::fill(filled.data(), 3, 5));
  REQUIRE(filled.download()[2].value == 5);
  check(lockstep::fill(filled.data(), length, 6, tune<transform_policy{transform_variant::vectorised}>));
  REQUIRE(std::ranges::count(filled.download(), 6, &constant::value) == length);
}

CASE(outputs, that_are_proxies_get_the_result_unconverted) {
  const buffer<int> tenths(3);
  check(lockstep::fill(tenths_output{tenths.data()}, 3, 2.5F));
  REQUIRE(tenths.download() == std::vector{25, 25, 25});
}

CASE(accumulators, follow_a_wider_output_under_a_transparent_operator) {
  const buffer<int> keys(std::vector{1, 1, 1, 1}), large(std::vector(4, 2'000'000'000)), key, count;
  const buffer<long long> totals(4);
  check(lockstep::reduce_by_key(keys.data(), key.data(), large.data(), totals.data(), count.data(), 4, add));
  REQUIRE(count.value() == 1 && totals.value() == 8'000'000'000);
  check(lockstep::inclusive_scan(large.data(), totals.data(), 4, add));
  REQUIRE(totals.download()[3] == 8'000'000'000);
  check(lockstep::inclusive_scan(large.data(), totals.data(), 2, cuda::std::multiplies<>{}));
  REQUIRE(totals.download()[1] == 4'000'000'000'000'000'000);
}

// A sum in half stops growing at 2048, and an operator that names its type keeps it.
static_assert(std::is_same_v<detail::accumulator_for_output_t<cuda::std::plus<>, __half, __half>, float>);
static_assert(std::is_same_v<detail::accumulator_for_output_t<cuda::std::plus<int>, int, long long>, int>);
static_assert(std::is_same_v<detail::accumulator_for_output_t<cuda::std::bit_or<>, int, float>, int>);

CASE(accumulators, are_promoted_for_an_output_that_is_no_number) {
  const buffer<std::uint8_t> bytes(std::vector<std::uint8_t>{200, 100, 1});
  const buffer<tagged> total(std::vector<tagged>{{7, 0}});
  check(lockstep::sum(bytes.data(), total.data(), 3));
  REQUIRE(total.value() == tagged(7, 301, 1));
}

}  // namespace
}  // namespace lockstep::testing
