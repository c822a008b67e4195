// Thrust's pointers and iterators, as CUB's callers pass them.
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include "drop_in/trial.cuh"

namespace lockstep::testing {
namespace {

using vector_iterator = thrust::device_vector<int>::iterator;

// They take the pointers' kernels and checks, and what only wraps them does not.
template <class Iterator>
using unwrapped = decltype(detail::unwrap(std::declval<Iterator>()));
static_assert(std::is_same_v<unwrapped<thrust::device_ptr<int>>, int*>);
static_assert(std::is_same_v<unwrapped<vector_iterator>, int*>);
static_assert(std::is_same_v<unwrapped<thrust::device_vector<int>::const_iterator>, const int*>);
static_assert(!std::is_pointer_v<unwrapped<thrust::reverse_iterator<vector_iterator>>>);

constexpr int items = 20'001;

struct tripled {
  __host__ __device__ int operator()(int x) const { return 3 * x; }
};

struct first_is_odd {
  template <class Pair>
  __host__ __device__ bool operator()(const Pair& pair) const {
    return cuda::std::get<0>(pair) % 2 != 0;
  }
};

struct difference {
  template <class Pair>
  __host__ __device__ int operator()(const Pair& pair) const {
    return cuda::std::get<0>(pair) - cuda::std::get<1>(pair);
  }
};

std::vector<int> tabulated(int n, const std::function<int(int)>& item) {
  int next = 0;
  return make_items(n, [&] { return item(next++); });
}

CASE(thrust, device_pointers_and_vector_iterators) {
  through_each(items, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> data(repeated<int>({1}, items)), total, index;
    const vector_iterator begin(thrust::device_pointer_cast(data.data()));
    CALL(DeviceScan::InclusiveSum, begin, items);
    CALL(DeviceReduce::Sum, begin, thrust::device_pointer_cast(total.data()), items);
    REQUIRE(total.value() == items * (items + 1) / 2);
    CALL(DeviceReduce::ArgMax, begin, thrust::make_discard_iterator(), thrust::device_pointer_cast(index.data()),
         items);
    REQUIRE(index.value() == items - 1);
  });
}

CASE(thrust, computed_inputs_and_outputs) {
  const thrust::counting_iterator<int> counting(0);
  through_each(items, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> output(items), total;
    CALL(DeviceReduce::Sum, thrust::make_transform_iterator(counting, tripled{}), total.data(), items);
    REQUIRE(total.value() == items * (items - 1) / 2 * 3);
    CALL(DeviceReduce::Sum, counting, thrust::make_discard_iterator(), items);

    CALL(DeviceScan::ExclusiveSum, thrust::make_constant_iterator(2),
         thrust::make_transform_output_iterator(output.data(), tripled{}), items);
    REQUIRE(output.download() == tabulated(items, [](int i) { return 6 * i; }));

    CALL(DeviceSelect::If, counting, thrust::make_discard_iterator(), total.data(), items, is_odd{});
    REQUIRE(total.value() == items / 2);
  });
}

CASE(thrust, zipped_permuted_and_reversed_ranges) {
  const thrust::counting_iterator<int> counting(0);
  const buffer<int> input(tabulated(3 * items, [](int i) { return 5 * i; }));
  const auto every_third =
      thrust::make_permutation_iterator(input.data(), thrust::make_transform_iterator(counting, tripled{}));
  const auto pairs = thrust::make_zip_iterator(every_third, counting);
  through_each(items, [&]<class Cub>(Cub, const cub_form& form) {
    const buffer<int> differences(items), values(items / 2), indices(items / 2);
    CALL(DeviceTransform::Transform, pairs, thrust::make_reverse_iterator(differences.data() + items), items,
         difference{});
    REQUIRE(differences.download() == tabulated(items, [](int i) { return 14 * (items - 1 - i); }));

    CALL(DeviceSelect::If, pairs, thrust::make_zip_iterator(values.data(), indices.data()),
         thrust::make_discard_iterator(), items, first_is_odd{});
    REQUIRE(indices.download() == tabulated(items / 2, [](int i) { return 2 * i + 1; }));
    REQUIRE(values.download() == tabulated(items / 2, [](int i) { return 15 * (2 * i + 1); }));
  });
}

// Here each item passes through a device_reference, which is right only in device code.
CASE(thrust, adaptors_of_a_device_vector) {
  through_each(items, [&]<class Cub>(Cub, const cub_form& form) {
    thrust::device_vector<int> ones(items, 1), sums(items), chosen(items), count(1);
    CALL(DeviceScan::InclusiveSum, thrust::make_transform_iterator(ones.begin(), tripled{}), sums.rbegin(), items);
    REQUIRE(sums.front() == 3 * items && sums.back() == 3);
    CALL(DeviceSelect::If, thrust::make_zip_iterator(sums.begin(), ones.cbegin()),
         thrust::make_zip_iterator(chosen.begin(), thrust::make_discard_iterator()), count.data(), items,
         first_is_odd{});
    REQUIRE(count[0] == items / 2 + 1 && chosen[1] == 3 * (items - 2));
  });
}

}  // namespace
}  // namespace lockstep::testing
