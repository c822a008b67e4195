// CUB's sum, called as in its own benchmarks: Reduce with plus, an init of T{} and an output of T.
#include <lockstep/harness/variants.hpp>

#include <cub/device/device_reduce.cuh>
#include <cub/version.cuh>

#include "common/peer.hpp"
#include "common/sums/dispatch.cuh"

// Deferred counts need CCCL 3.5. We ask the same for choosing a determinism level, having tried no older version.
#define PEER_IS_RECENT (CUB_VERSION >= 300500)
#if PEER_IS_RECENT
#include <cuda/argument>
#include <cuda/execution>
#endif

namespace lockstep::experiments {

#if PEER_IS_RECENT
// Only the form with an environment chooses a determinism level, and it takes scratch from a memory resource.
// This one hands out the harness's. In a query it records the size and throws, so that nothing is launched.
struct given_scratch {
  void* memory;
  std::size_t* bytes;

  void* allocate_sync(std::size_t wanted, std::size_t /*alignment*/) {
    if (memory == nullptr) *bytes = wanted;
    if (memory == nullptr || wanted > *bytes) throw std::bad_alloc();
    return memory;
  }
  void* allocate(cuda::stream_ref, std::size_t wanted, std::size_t alignment) {
    return allocate_sync(wanted, alignment);
  }
  void deallocate_sync(void*, std::size_t, std::size_t) {}
  void deallocate(cuda::stream_ref, void*, std::size_t, std::size_t) {}
  bool operator==(const given_scratch&) const = default;
};
#endif

namespace {

#if PEER_IS_RECENT
template <determinism_level Level>
auto requirement() {
  if constexpr (Level == determinism_level::gpu_to_gpu) {
    return cuda::execution::require(cuda::execution::determinism::gpu_to_gpu);
  } else {
    return cuda::execution::require(cuda::execution::determinism::not_guaranteed);
  }
}

template <class Count>
auto count_argument(const Count* on_device) {
  return cuda::args::deferred{on_device};
}
#endif

auto count_argument(std::integral auto on_host) { return on_host; }

template <class T, class N, determinism_level Level>
harness::variant make_variant(const std::string& name, const sum_problem& problem, [[maybe_unused]] N n) {
  [[maybe_unused]] const auto* input = static_cast<const T*>(problem.input);
  [[maybe_unused]] auto* output = static_cast<T*>(problem.output);

  if constexpr (Level == determinism_level::run_to_run && (PEER_IS_RECENT || std::integral<N>)) {
    return harness::two_phase(name, [=](void* scratch, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceReduce::Reduce(scratch, bytes, input, output, count_argument(n), cuda::std::plus<>{}, T{},
                                       stream);
    });
  } else {
#if PEER_IS_RECENT
    return harness::two_phase(name, [=](void* scratch, std::size_t& bytes, cudaStream_t stream) {
      const cuda::std::execution::env env{
          cuda::stream_ref{stream}, requirement<Level>(),
          cuda::std::execution::prop{cuda::mr::get_memory_resource, given_scratch{scratch, &bytes}}};
      const cudaError_t code =
          cub::DeviceReduce::Reduce(input, output, count_argument(n), cuda::std::plus<>{}, T{}, env);
      return scratch == nullptr && code == cudaErrorMemoryAllocation ? cudaSuccess : code;
    });
#else
    return {.name = name, .unavailable = "it needs CUB 3.5, and this build has " + cub_version()};
#endif
  }
}

}  // namespace

harness::variant cub_sum(const std::string& name, const sum_problem& problem, count_on where) {
  return with_types(problem, where, [&]<class T, class N, determinism_level Level>(T, N n, level_constant<Level>) {
    return make_variant<T, N, Level>(name, problem, n);
  });
}

}  // namespace lockstep::experiments
