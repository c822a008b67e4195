// The peer's transforms, which choose their own kernel.
#include <cub/device/device_transform.cuh>

#include "transform-variants/workloads.cuh"

namespace lockstep::experiments {

harness::variant cub_transform(const std::string& name, const transform_problem& problem) {
  return with_workload(problem, [&]<class Work>(Work work) -> harness::variant {
    const auto inputs = Work::inputs_of(problem);
    auto* const output = Work::output_of(problem);
    const std::int64_t n = problem.items;
    if constexpr (!Work::has_predicate) {
      return {.name = name, .launch = [=](const harness::launch_context& context) {
                harness::throw_on_error(cub::DeviceTransform::Transform(inputs, output, n, work, context.stream));
              }};
    } else {
#if CUB_VERSION >= 300500
      return {.name = name, .launch = [=](const harness::launch_context& context) {
                harness::throw_on_error(cub::DeviceTransform::TransformIf(inputs, output, n, typename Work::predicate{},
                                                                          work, context.stream));
              }};
#else
      return {.name = name, .unavailable = "it needs CUB 3.5"};
#endif
    }
  });
}

}  // namespace lockstep::experiments
