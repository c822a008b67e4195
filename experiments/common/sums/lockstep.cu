// lockstep's sum, with default policies. A deferred count is given no capacity.
#include "common/sums/lockstep.cuh"

#include "common/sums/dispatch.cuh"

namespace lockstep::experiments {
namespace {

auto option_for(level_constant<determinism_level::not_guaranteed>) { return determinism::not_guaranteed; }
auto option_for(level_constant<determinism_level::run_to_run>) { return determinism::run_to_run; }
auto option_for(level_constant<determinism_level::gpu_to_gpu>) { return determinism::gpu_to_gpu; }

}  // namespace

harness::variant lockstep_sum(const std::string& name, const sum_problem& problem, count_on where) {
  return with_types(problem, where, [&]<class T, class N>(T, N n, auto level) {
    if constexpr (std::is_pointer_v<N>) {
      return reduce_variant<T>(name, problem, deferred{n}, option_for(level));
    } else {
      return reduce_variant<T>(name, problem, n, option_for(level));
    }
  });
}

}  // namespace lockstep::experiments
