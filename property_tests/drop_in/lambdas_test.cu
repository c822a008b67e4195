// Lambdas, whose results nvcc's host pass cannot see unless they are declared.
#include "drop_in/trial.cuh"

namespace lockstep::testing {
namespace {

CASE(lambdas, reduce_select_and_transform) {
  const int limit = 4;
  const auto larger = [] __device__(int a, int b) -> int { return a < b ? b : a; };
  const auto is_small = [limit] __device__(int x) -> bool { return x < limit; };
  const auto negated = [] __device__(int x) -> int { return -x; };
  through_each(4, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> input(std::vector{3, 9, 1, 5}), output(4), scalar;
    CALL(DeviceReduce::Reduce, input.data(), scalar.data(), 4, larger, 0);
    REQUIRE(scalar.value() == 9);
    CALL(DeviceTransform::Transform, input.data(), output.data(), 4, negated);
    CALL(DeviceSelect::If, input.data(), output.data(), scalar.data(), 4, is_small);
    REQUIRE(scalar.value() == 2 && output.download() == std::vector{3, 1, -1, -5});
  });
}

}  // namespace
}  // namespace lockstep::testing
