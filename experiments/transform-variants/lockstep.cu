// lockstep's transform: each kernel with its default tiles.
#include <lockstep/transform.cuh>

#include "common/lockstep_variant.cuh"
#include "transform-variants/workloads.cuh"

namespace lockstep::experiments {
namespace {

template <transform_variant Variant>
harness::variant make_variant(const std::string& name, const transform_problem& problem) {
  return with_workload(problem, [&]<class Work>(Work work) {
    return lockstep_variant(name, [work, inputs = Work::inputs_of(problem), output = Work::output_of(problem),
                                   n = problem.items](auto... options) {
      const auto tuning = tune<transform_policy{.variant = Variant}>;
      if constexpr (Work::has_predicate) {
        return lockstep::transform_if(inputs, output, n, typename Work::predicate{}, work, tuning, options...);
      } else {
        return lockstep::transform(inputs, output, n, work, tuning, options...);
      }
    });
  });
}

}  // namespace

harness::variant lockstep_transform(const std::string& name, const transform_problem& problem,
                                    transform_variant variant) {
  using enum transform_variant;
  if (variant == for_each) return make_variant<for_each>(name, problem);
  if (variant == prefetch) return make_variant<prefetch>(name, problem);
  if (variant == vectorised) return make_variant<vectorised>(name, problem);
  if (variant == bulk_copy) return make_variant<bulk_copy>(name, problem);
  return make_variant<automatic>(name, problem);
}

}  // namespace lockstep::experiments
