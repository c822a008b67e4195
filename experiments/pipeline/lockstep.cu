// lockstep's chain. Its count never leaves the device.
#include <lockstep/lockstep.cuh>

#include <algorithm>

#include "common/lockstep_variant.cuh"
#include "pipeline/chains.hpp"

namespace lockstep::experiments {

chain lockstep_chain(const chain_buffers& buffers) {
  const chain_buffers& b = buffers;
  const deferred n{b.count, b.items};
  const std::vector<harness::variant> steps{
      lockstep_variant("select",
                       [=](auto... options) {
                         return lockstep::select_if(b.keys, b.kept, b.count, b.items, is_kept{}, options...);
                       }),
      lockstep_variant("sort",
                       [=](auto... options) {
                         return lockstep::sort_pairs(b.kept, b.sorted_keys, b.weights, b.sorted_weights, n, options...);
                       }),
      lockstep_variant("transform",
                       [=](auto... options) {
                         return lockstep::transform(cuda::std::tuple{b.sorted_keys, b.sorted_weights}, b.products, n,
                                                    weigh{}, options...);
                       }),
      lockstep_variant("sum", [=](auto... options) { return lockstep::sum(b.products, b.total, n, options...); })};

  return {std::ranges::max(steps, {}, &harness::variant::scratch_bytes).scratch_bytes,
          [steps](const harness::launch_context& context) {
            for (const harness::variant& step : steps) step.launch(context);
          }};
}

}  // namespace lockstep::experiments
