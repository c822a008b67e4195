#include "reduce-finish/finishes.hpp"

#include "common/sums/lockstep.cuh"
#include "common/types.hpp"

namespace lockstep::experiments {
namespace {

template <class T, reduce_finish Finish>
harness::variant finished(const std::string& name, const sum_problem& problem) {
  constexpr reduce_policy policy{.threads = 480, .loads = 5, .finish = Finish};  // the default's shape for these types
  const auto* count = static_cast<const std::int64_t*>(problem.device_count);
  return reduce_variant<T>(name, problem, deferred{count}, determinism::not_guaranteed, tune<policy>);
}

}  // namespace

harness::variant finished_sum(const std::string& name, const sum_problem& problem, reduce_finish finish) {
  return with_named_type<std::int32_t, double>(problem.type, [&]<class T>(T) {
    if (finish == reduce_finish::one_launch) return finished<T, reduce_finish::one_launch>(name, problem);
    if (finish == reduce_finish::two_launches) return finished<T, reduce_finish::two_launches>(name, problem);
    return finished<T, reduce_finish::atomic>(name, problem);
  });
}

}  // namespace lockstep::experiments
