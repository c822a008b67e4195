// DeviceReduce: its seeds, accumulators and results for no items.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include <lockstep/reference/reduce.hpp>
#include <lockstep/reference/select.hpp>

#include "drop_in/trial.cuh"

namespace lockstep::testing {
namespace {

PROPERTY(DeviceReduce, Sum_adds_in_the_output_type_and_Reduce_in_that_of_its_init) {
  const std::int64_t n = draw_cub_size();
  const auto items = draw_items<unsigned>(n);
  const buffer<unsigned> input(items);
  const std::uint64_t sum = reference::sum<std::uint64_t>(std::span(items));
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<std::uint64_t> wide, wrapped;
    CALL_ON_STREAM(DeviceReduce::Sum, input.data(), wide.data(), n);
    CALL_ON_STREAM(DeviceReduce::Reduce, input.data(), wrapped.data(), n, cuda::std::plus<>{}, 42U);
    REQUIRE(wide.value() == sum && wrapped.value() == static_cast<unsigned>(sum + 42));
  });
}

CASE(DeviceReduce, Min_skips_nans_and_starts_from_a_finite_limit) {
  const buffer<float> input(std::vector<float>{INFINITY, NAN, 3, NAN, 5});
  through_each(1, [&]<class Cub>(Cub, const cub_form& form) {
    for (const int n : {0, 1, 2, 5}) {
      const buffer<float> least;
      CALL_ON_STREAM(DeviceReduce::Min, input.data(), least.data(), n);
      REQUIRE(least.value() == (n == 5 ? 3 : FLT_MAX));
    }
  });
}

struct found {
  float value;
  std::int64_t index;
  bool operator==(const found&) const = default;
};

PROPERTY(DeviceReduce, ArgMax_gives_the_first_of_equals_and_of_zeros) {
  const std::int64_t n = 1 + draw_cub_size();
  random_bits random = random_bits::drawn();
  const float values[] = {-INFINITY, -2, -0.0F, 0.0F, INFINITY};
  const auto kinds = static_cast<std::uint64_t>(draw("kinds of value", 1, 5));
  const auto items = make_items(n, [&] { return values[random.below(kinds)]; });
  const buffer<float> input(items);
  const auto best = std::max_element(items.begin(), items.end());
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<float> value;
    const buffer<std::int64_t> index;
    CALL_ON_STREAM(DeviceReduce::ArgMax, input.data(), value.data(), index.data(), n);
    require_same_bits(value.value(), *best, "the value");
    REQUIRE(index.value() == best - items.begin());
  });
}

// CUB documents the first result and writes nothing. With a NaN, its result depends on its tree.
CASE(DeviceReduce, ArgMax_of_nothing_and_of_nans) {
  const buffer<float> input(std::vector<float>{NAN, NAN, -INFINITY, NAN, -INFINITY}), value;
  const buffer<std::int64_t> index;
  const auto largest_of = [&](int n) {
    check(lockstep_cub::DeviceReduce::ArgMax(input.data(), value.data(), index.data(), n));
    return found{value.value(), index.value()};
  };
  REQUIRE(largest_of(0) == found{-FLT_MAX, 1});
  REQUIRE(largest_of(5) == found{-INFINITY, 2});
  REQUIRE(largest_of(2).index == 0 && std::isnan(value.value()));
}

CASE(DeviceReduce, refuses_what_cub_leaves_undefined) {
  using lockstep_cub::DeviceReduce;
  const buffer<unsigned> input(repeated<unsigned>({1}));
  const buffer<std::uint64_t> output;
  const buffer<char> storage(1 << 16);
  std::size_t bytes = 0;
  check(DeviceReduce::Sum(nullptr, bytes, input.data(), output.data(), 100'003));
  --bytes;
  REQUIRE(DeviceReduce::Sum(storage.data(), bytes, input.data(), output.data(), 100'003, 0) == cudaErrorInvalidValue);
  REQUIRE(DeviceReduce::Sum(input.data(), output.data(), -1) == cudaErrorInvalidValue);
  REQUIRE(output.value() == poisoned<std::uint64_t>());
}

#ifdef LOCKSTEP_FULL
struct squared {
  __host__ __device__ std::int64_t operator()(std::int16_t x) const { return std::int64_t{x} * x; }
};

PROPERTY(DeviceReduce, TransformReduce_leaves_its_init_alone) {
  const std::int64_t n = draw_cub_size();
  const auto items = draw_items<std::int16_t>(n);
  const buffer<std::int16_t> input(items);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<std::int64_t> total;
    CALL_ON_STREAM(DeviceReduce::TransformReduce, input.data(), total.data(), n, cuda::std::plus<>{}, squared{}, -7);
    REQUIRE(total.value() == reference::transform_reduce(std::span(items), std::plus<>{}, squared{}, -7));
  });
}

CASE(DeviceReduce, Max_starts_from_the_input_type_in_two_phases_and_from_the_output_type_otherwise) {
  const buffer<std::int16_t> input(std::vector<std::int16_t>{-9, -4, -6});
  through_each(1, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> of_none, of_all;
    CALL(DeviceReduce::Max, input.data(), of_none.data(), 0);
    CALL_ON_STREAM(DeviceReduce::Max, input.data(), of_all.data(), 3);
    REQUIRE(of_none.value() == (form.has_two_phases() ? INT16_MIN : INT32_MIN) && of_all.value() == -4);
  });
}

// The two large items overflow a half before the init can cancel one.
CASE(DeviceReduce, half_adds_in_half) {
  const buffer<__half> input(std::vector{__float2half(60'000), __float2half(60'000)});
  through_each(2, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<__half> narrow;
    CALL(DeviceReduce::Reduce, input.data(), narrow.data(), 2, cuda::std::plus<>{}, __float2half(-60'000));
    REQUIRE(__half2float(narrow.value()) == INFINITY);
    CALL(DeviceReduce::Sum, input.data(), narrow.data(), 1);
    REQUIRE(__half2float(narrow.value()) == 60'000);
  });
}

struct nearer_to {
  int target;
  __host__ __device__ bool operator()(int a, int b) const { return abs(a - target) < abs(b - target); }
};

PROPERTY(DeviceReduce, ArgMin_and_ArgMax_take_a_less_than) {
  const std::int64_t n = 1 + draw_cub_size();
  random_bits random = random_bits::drawn();
  const auto items = make_items(n, [&] { return static_cast<int>(random.below(2000)); });
  const buffer<int> input(items);
  const nearer_to less{static_cast<int>(draw("target", 0, 2000))};
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> value, index;
    const auto require_found = [&](auto best) {
      REQUIRE(value.value() == *best && index.value() == best - items.begin());
    };
    CALL_ON_STREAM(DeviceReduce::ArgMin, input.data(), value.data(), index.data(), n, less);
    require_found(std::min_element(items.begin(), items.end(), less));
    CALL(DeviceReduce::ArgMax, input.data(), value.data(), index.data(), n, less);
    require_found(std::max_element(items.begin(), items.end(), less));
    CALL(DeviceReduce::ArgMin, input.data(), value.data(), index.data(), n);
    require_found(std::min_element(items.begin(), items.end()));
  });
  const buffer<int> value, index;
  check(lockstep_cub::DeviceReduce::ArgMin(input.data(), value.data(), index.data(), 0, less));
  REQUIRE(value.value() == 0 && index.value() == 1);
}

CASE(DeviceReduce, ArgMin_and_ArgMax_into_a_pair) {
  const buffer<int> input(std::vector{5, 9, 2, 9, 2});
  through_each(5, [&]<class Cub>(Cub, const cub_form& /*form*/) {
    using pair = typename Cub::template KeyValuePair<int>;
    const buffer<pair> least, largest;
    for (const int n : {0, 5}) {
      in_two_phases(
          [&](auto&... storage) { return Cub::DeviceReduce::ArgMin(storage..., input.data(), least.data(), n); });
      in_two_phases([&](auto&... storage) {
        return Cub::DeviceReduce::ArgMax(storage..., input.data(), largest.data(), n, nullptr);
      });
      REQUIRE(least.value() == (n == 0 ? pair(1, INT32_MAX) : pair(2, 2)));
      REQUIRE(largest.value() == (n == 0 ? pair(1, INT32_MIN) : pair(1, 9)));
    }
  });
}

// The reference gives each run's first key, and CUB its last.
template <class Key>
void check_reduce_by_key(const std::vector<Key>& key_items) {
  const std::int64_t n = std::ssize(key_items);
  const auto value_items = draw_items<unsigned>(n);
  std::vector<Key> last_keys(key_items.rbegin(), key_items.rend());
  last_keys.erase(std::unique(last_keys.begin(), last_keys.end()), last_keys.end());
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<Key> keys(key_items), run_keys(n);
    mirrored<unsigned> values(value_items), totals(n);
    const buffer<unsigned> runs;
    CALL_ON_STREAM(DeviceReduce::ReduceByKey, keys.device(), run_keys.device(), values.device(), totals.device(),
                   runs.data(), cuda::std::plus<>{}, n);
    REQUIRE(runs.value() ==
            reference::reduce_by_key(keys.host(n), run_keys.host(n), values.host(n), totals.host(n), std::plus<>{}));
    std::reverse_copy(last_keys.begin(), last_keys.end(), run_keys.host(n).begin());
    run_keys.require_same();
    totals.require_same();
  });
}

PROPERTY(DeviceReduce, ReduceByKey) { check_reduce_by_key(draw_items<int>(draw_cub_size())); }

PROPERTY(DeviceReduce, ReduceByKey_gives_the_last_key_of_a_run) {
  random_bits random = random_bits::drawn();
  const float kinds[] = {-0.0F, 0.0F, 1, NAN};
  const auto kind_count = static_cast<std::uint64_t>(draw("kinds of key", 2, 4));
  check_reduce_by_key(make_items(draw_cub_size(), [&] { return kinds[random.below(kind_count)]; }));
}
#endif

}  // namespace
}  // namespace lockstep::testing
