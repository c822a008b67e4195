// CUB's top-k. Its results come in any order, and it may pick any of several equal keys.
#include <lockstep/harness/variants.hpp>

#include <cub/version.cuh>

#if CUB_VERSION >= 300500
#include <cub/device/device_topk.cuh>
#include <cuda/execution>
#include <cuda/iterator>
#endif

#include "top-k/problem.hpp"

namespace lockstep::experiments::top_k_study {

harness::variant cub_top_k(const std::string& name, [[maybe_unused]] const problem& given) {
#if CUB_VERSION >= 300500
  return harness::two_phase(name, [given](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    namespace execution = cuda::execution;
    const auto needs = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    return cub::DeviceTopK::MaxPairs(scratch, bytes, given.keys, given.best, cuda::counting_iterator<std::int32_t>(0),
                                     given.indices, given.length, given.k,
                                     cuda::std::execution::env{cuda::stream_ref{stream}, needs});
  });
#else
  return {.name = name, .unavailable = "this CUB is older than 3.5"};
#endif
}

}  // namespace lockstep::experiments::top_k_study
