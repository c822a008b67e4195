// DeviceSegmentedSort, DeviceSegmentedRadixSort and DeviceTopK.
#include <algorithm>

#include "drop_in/sorts.cuh"

#ifdef LOCKSTEP_BESIDE_CUB
#include <cuda/execution>
#endif

// One sort by its four names and two kinds of range. It uses the variables of the test that it stands in.
#define CHECK_SEGMENTED(function, order, ...)                                                                         \
  {                                                                                                                   \
    sort_column<Cub, int> keys(items, false), values({0, 1, 2, 3, 4}, true), alone(items, true);                      \
    const int *begins = offsets.data(), *ends = begins + 1;                                                           \
    CALL(function##Pairs##order, keys.input.data(), keys.output.data(), values.input.data(), values.output.data(), 5, \
         3, begins, ends __VA_OPT__(, ) __VA_ARGS__);                                                                 \
    keys.require_in_output(sorted), values.require_in_output(indices);                                                \
    CALL(function##Pairs##order, keys.halves, values.halves, 5, 3, begins, ends __VA_OPT__(, ) __VA_ARGS__);          \
    keys.require_in_current(sorted), values.require_in_current(indices);                                              \
    CALL(function##Keys##order, alone.input.data(), alone.output.data(), 5, 3, begins,                                \
         ends __VA_OPT__(, ) __VA_ARGS__);                                                                            \
    alone.require_in_output(sorted);                                                                                  \
    CALL(function##Keys##order, alone.halves, 5, 3, begins, ends __VA_OPT__(, ) __VA_ARGS__);                         \
    alone.require_in_current(sorted);                                                                                 \
  }

namespace lockstep::testing {
namespace {

CASE(DeviceSegmentedSort, every_name_sorts_each_segment) {
  const std::vector items{5, 2, 4, 9, 8};
  const buffer<int> offsets({0, 3, 3, 5});
  through_each(5, [&]<class Cub>(Cub, const cub_form& form) {
    std::vector sorted{2, 4, 5, 8, 9}, indices{1, 2, 0, 4, 3};
    CHECK_SEGMENTED(DeviceSegmentedSort::Sort, )
    CHECK_SEGMENTED(DeviceSegmentedSort::StableSort, , cudaStream_t{})
    CHECK_SEGMENTED(DeviceSegmentedRadixSort::Sort, )
    sorted = {5, 4, 2, 9, 8}, indices = {0, 2, 1, 3, 4};
    CHECK_SEGMENTED(DeviceSegmentedSort::Sort, Descending)
    CHECK_SEGMENTED(DeviceSegmentedSort::StableSort, Descending)
    CHECK_SEGMENTED(DeviceSegmentedRadixSort::Sort, Descending)
    sorted = {4, 5, 2, 8, 9}, indices = {2, 0, 1, 4, 3};
    CHECK_SEGMENTED(DeviceSegmentedRadixSort::Sort, , 0, 2, cudaStream_t{})
  });
}

CASE(DeviceTopK, gives_the_best_keys_and_their_values) {
#ifdef LOCKSTEP_BESIDE_CUB
  const auto needs = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                              cuda::execution::output_ordering::unsorted);
#else
  const cudaStream_t needs{};
#endif
  const auto in_order = [](const buffer<int>& given) {
    std::vector<int> all = given.download();
    std::ranges::sort(all);
    return all;
  };
  through_each(5, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> keys({5, 2, 4, 9, 8}), values({50, 20, 40, 90, 80}), best(2), best_values(2);
    CALL(DeviceTopK::MaxPairs, keys.data(), best.data(), values.data(), best_values.data(), 5, 2, needs);
    REQUIRE(in_order(best) == std::vector{8, 9} && in_order(best_values) == std::vector{80, 90});
    CALL(DeviceTopK::MinPairs, keys.data(), best.data(), values.data(), best_values.data(), 5, 2, needs);
    REQUIRE(in_order(best) == std::vector{2, 4} && in_order(best_values) == std::vector{20, 40});
    CALL(DeviceTopK::MaxKeys, keys.data(), best.data(), 3, 2, needs);
    REQUIRE(in_order(best) == std::vector{4, 5});
    CALL(DeviceTopK::MinKeys, keys.data() + 3, best.data(), 2, 100, needs);
    REQUIRE(in_order(best) == std::vector{8, 9});
  });
}

CASE(DeviceTopK, refuses_null_and_overlapping_values) {
  const buffer<int> keys({5, 2}), values({50, 20}), best(1), best_values(1);
  int* null = nullptr;
  const auto find = [&](int* keys_output, int* given, int* output) {
    return lockstep_cub::DeviceTopK::MaxPairs(keys.data(), keys_output, given, output, 2, 1);
  };
  REQUIRE(find(best.data(), values.data(), best_values.data()) == cudaSuccess);
  REQUIRE(find(null, values.data(), best_values.data()) == cudaErrorInvalidValue);
  REQUIRE(find(best.data(), null, best_values.data()) == cudaErrorInvalidValue);
  REQUIRE(find(best.data(), values.data(), null) == cudaErrorInvalidValue);
  REQUIRE(find(best.data(), values.data(), values.data() + 1) == cudaErrorInvalidValue);
}

}  // namespace
}  // namespace lockstep::testing
