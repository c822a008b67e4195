// CUB's transforms, which choose their own kernel.
#include <cub/device/device_transform.cuh>

#include "transform-variants/workloads.cuh"

namespace lockstep::experiments {
namespace {

// On Hopper, CUB 3.5 loses the last items of each tile when an input is aligned to 16 bytes as a type, and does not
// start at a multiple of 128. It is right when the same bytes are declared as two halves.
struct halves {
  std::uint64_t low, high;
};

template <class Work>
struct on_halves {
  template <class... Items>
  __device__ __uint128_t operator()(Items... items) const {
    return Work{}((__uint128_t{items.high} << 64 | items.low)...);
  }
};

harness::variant peer_variant(const std::string& name, auto inputs, auto* output, std::int64_t n, auto work) {
  return {.name = name, .launch = [=](const harness::launch_context& context) {
            harness::throw_on_error(cub::DeviceTransform::Transform(inputs, output, n, work, context.stream));
          }};
}

}  // namespace

harness::variant cub_transform(const std::string& name, const transform_problem& problem) {
  return with_workload(problem, [&]<class Work>(Work work) -> harness::variant {
    const auto inputs = Work::inputs_of(problem);
    auto* const output = Work::output_of(problem);
    const std::int64_t n = problem.items;
    if constexpr (std::is_same_v<typename Work::input, __uint128_t>) {
      if (problem.input_offset != 0) {
        return peer_variant(name, workload<halves, Work::arity>::inputs_of(problem), output, n, on_halves<Work>{});
      }
    }
    if constexpr (!Work::has_predicate) {
      return peer_variant(name, inputs, output, n, work);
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
