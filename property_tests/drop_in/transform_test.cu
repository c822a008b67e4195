// DeviceTransform.
#include <lockstep/reference/transform.hpp>

#include "drop_in/trial.cuh"

namespace lockstep::testing {
namespace {

struct halved {
  __host__ __device__ int operator()(int x) const { return x / 2; }
};

PROPERTY(DeviceTransform, TransformIf) {
  const std::int64_t n = draw_cub_size();
  const auto items = draw_items<int>(n);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<int> input(items), output(n);
    CALL_ON_STREAM(DeviceTransform::TransformIf, input.device(), output.device(), n, is_odd{}, halved{});
    CALL(DeviceTransform::TransformIf, cuda::std::tuple(input.device()), input.device(), n, is_odd{}, halved{});
    reference::transform_if(input.host(n), output.host(n), is_odd{}, halved{});
    reference::transform_if(input.host(n), input.host(n), is_odd{}, halved{});
    input.require_same();
    output.require_same();
  });
}

#ifdef LOCKSTEP_FULL
struct sum_and_difference {
  __host__ __device__ cuda::std::tuple<unsigned, unsigned> operator()(unsigned a, unsigned b) const {
    return {a + b, a - b};
  }
};

PROPERTY(DeviceTransform, Transform) {
  const std::int64_t n = draw_cub_size();
  const auto first = draw_items<unsigned>(n), second = draw_items<unsigned>(n);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> a(first), b(second), sums(n), differences(n);
    const cuda::std::tuple inputs(a.device(), b.device());
    CALL_ON_STREAM(DeviceTransform::Transform, inputs, cuda::std::tuple(sums.device(), differences.device()), n,
                   sum_and_difference{});
    CALL_ON_STREAM(DeviceTransform::Transform, inputs, a.device(), n, cuda::std::bit_xor<>{});
    CALL(DeviceTransform::Transform, a.device(), b.device(), n, cuda::std::bit_not<>{});
    reference::transform(std::tuple(a.host(n), b.host(n)), std::tuple(sums.host(n), differences.host(n)),
                         sum_and_difference{});
    reference::transform(std::tuple(a.host(n), b.host(n)), a.host(n), std::bit_xor<>{});
    reference::transform(a.host(n), b.host(n), std::bit_not<>{});
    for (const auto* range : {&a, &b, &sums, &differences}) range->require_same();
  });
}

struct index_in {
  const int* first;
  __device__ int operator()(const int& item) const { return static_cast<int>(&item - first); }
};

struct seven {
  __device__ int operator()() const { return 7; }
};

PROPERTY(DeviceTransform, Fill_Generate_and_stable_addresses) {
  const std::int64_t n = draw_cub_size();
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<int> filled(n), generated(n), indices(n);
    CALL_ON_STREAM(DeviceTransform::Fill, filled.device(), n, 42);
    CALL_ON_STREAM(DeviceTransform::Generate, generated.device(), n, seven{});
    CALL_ON_STREAM(DeviceTransform::TransformStableArgumentAddresses, filled.device(), indices.device(), n,
                   index_in{filled.device()});
    reference::fill(filled.host(n), 42);
    reference::fill(generated.host(n), 7);
    reference::generate(indices.host(n), [next = 0]() mutable { return next++; });
    for (const auto* range : {&filled, &generated, &indices}) range->require_same();
  });
}
#endif

}  // namespace
}  // namespace lockstep::testing
