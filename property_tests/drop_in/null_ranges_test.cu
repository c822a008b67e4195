// Arguments that CUB accepts and lockstep's own calls refuse: null ranges that the call does not touch, and narrow
// counts. env_test.cu has the null range of a deferred count.
#include "drop_in/trial.cuh"

namespace lockstep::testing {
namespace {

constexpr int even_items = 40'003;
int* const null = nullptr;

CASE(null_ranges, a_selection_of_nothing_needs_no_output) {
  const buffer<int> evens(std::vector(even_items, 2));
  through_each(even_items, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> count;
    CALL(DeviceSelect::If, evens.data(), null, count.data(), even_items, is_odd{});
    REQUIRE(count.value() == 0);
  });
  check(lockstep_cub::DeviceTransform::TransformIf(evens.data(), null, even_items, is_odd{}, cuda::std::negate<>{}));
  check(cudaDeviceSynchronize());
}

CASE(null_ranges, NonTrivialRuns_of_one_item_needs_no_input) {
  const buffer<int> runs;
  check(lockstep_cub::DeviceRunLengthEncode::NonTrivialRuns(null, null, null, runs.data(), 1));
  REQUIRE(runs.value() == 0);
}

CASE(narrow_counts, need_only_hold_the_result) {
  std::vector<int> items(300, 2);
  std::fill(items.begin() + 100, items.end(), 4);
  const buffer<int> input(items), values(2);
  const buffer<std::uint8_t> lengths(2), runs;
  through_each(300, [&]<class Cub>(Cub, const cub_form& form) {
    CALL(DeviceRunLengthEncode::Encode, input.data(), values.data(), lengths.data(), runs.data(), 300);
    REQUIRE(runs.value() == 2 && lengths.download() == std::vector<std::uint8_t>{100, 200});
  });
}

CASE(null_ranges, ArgMin_of_nothing_needs_no_outputs) {
  in_two_phases([](void*& storage, std::size_t& bytes) {
    return lockstep_cub::DeviceReduce::ArgMin(storage, bytes, null, null, null, 0);
  });
  check(cudaDeviceSynchronize());
}

CASE(null_ranges, are_refused_where_they_are_certain_to_be_touched) {
  const buffer<int> evens(std::vector(3, 2)), count;
  REQUIRE(lockstep_cub::DeviceSelect::Unique(evens.data(), null, count.data(), 3) == cudaErrorInvalidValue);
  REQUIRE(lockstep_cub::DevicePartition::If(evens.data(), null, count.data(), 3, is_odd{}) == cudaErrorInvalidValue);
  REQUIRE(lockstep_cub::DeviceReduce::Sum(null, count.data(), 3) == cudaErrorInvalidValue);
  REQUIRE(lockstep_cub::DeviceReduce::ArgMin(evens.data(), null, null, 3) == cudaErrorInvalidValue);
  check_refused(lockstep::select_if(evens.data(), null, count.data(), 3, is_odd{}), "output is a null");
  REQUIRE(count.value() == poisoned<int>());
}

}  // namespace
}  // namespace lockstep::testing
