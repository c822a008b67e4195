#include "sharing/default_calls.hpp"

#include <cuda/std/functional>

#include <lockstep/reduce.cuh>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/reference/scan.hpp>
#include <lockstep/reference/select.hpp>
#include <lockstep/scan.cuh>
#include <lockstep/select.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {
namespace {

struct is_odd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};

// Whole numbers so small that no order of addition rounds.
template <class T>
std::vector<T> small_numbers(int n) {
  random_bits random(static_cast<std::uint64_t>(n));
  return make_items(n, [&] { return static_cast<T>(random.below(4)); });
}

enum scalar { total, selected, partitioned, uniques, runs, largest_at, scalars };

}  // namespace

std::vector<int> sizes_for_each_kernel() { return {100, 4000 * multiprocessors(), 21'000 * multiprocessors()}; }

default_calls::default_calls(int n)
    : n_(n),
      integers_(small_numbers<int>(n), {}),
      count_(std::vector{n}, {}),
      scalars_(scalars, {}),
      scanned_(n, {}),
      selected_(n, {}),
      partitioned_(n, {}),
      uniques_(n, {}),
      run_keys_(n, {}),
      run_totals_(n, {}),
      floats_(small_numbers<float>(n), {}),
      float_scalars_(2, {}),
      float_sums_(n, {}) {
  const auto items = integers_.host(n), found = scalars_.host(scalars);
  const auto [largest, index] = reference::arg_max(floats_.host(n));
  found[total] = reference::sum(items);
  found[largest_at] = static_cast<int>(index);
  float_scalars_.host(2)[0] = largest;
  float_scalars_.host(2)[1] = reference::sum(floats_.host(n));
  reference::exclusive_sum(items, scanned_.host(n));
  reference::inclusive_sum(floats_.host(n), float_sums_.host(n));
  found[selected] = static_cast<int>(reference::select_if(items, selected_.host(n), is_odd{}));
  found[partitioned] = static_cast<int>(reference::partition_if(items, partitioned_.host(n), is_odd{}));
  found[uniques] = static_cast<int>(reference::unique(items, uniques_.host(n)));
  found[runs] = static_cast<int>(
      reference::reduce_by_key(items, run_keys_.host(n), items, run_totals_.host(n), cuda::std::plus<>{}));
}

void default_calls::enqueue(cudaStream_t stream) const {
  const int* items = integers_.device();
  int* found = scalars_.device();
  const deferred n{count_.device(), n_};
  check(lockstep::sum(items, found + total, n, stream));
  check(lockstep::arg_max(floats_.device(), float_scalars_.device(), found + largest_at, n_, stream));
  check(lockstep::sum(floats_.device(), float_scalars_.device() + 1, n_, determinism::gpu_to_gpu, stream));
  check(lockstep::exclusive_sum(items, scanned_.device(), n_, stream));
  check(lockstep::inclusive_sum(floats_.device(), float_sums_.device(), n, stream));
  check(lockstep::select_if(items, selected_.device(), found + selected, n, is_odd{}, stream));
  check(lockstep::partition_if(items, partitioned_.device(), found + partitioned, n_, is_odd{}, stream));
  check(lockstep::unique(items, uniques_.device(), found + uniques, n_, stream));
  check(lockstep::reduce_by_key(items, run_keys_.device(), items, run_totals_.device(), found + runs, n_,
                                cuda::std::plus<>{}, stream));
}

void default_calls::require_right() const {
  for (const auto* output : {&scalars_, &scanned_, &selected_, &partitioned_, &uniques_, &run_keys_, &run_totals_}) {
    output->require_same();
    output->reset();
  }
  for (const auto* output : {&float_scalars_, &float_sums_}) {
    output->require_same();
    output->reset();
  }
}

}  // namespace lockstep::testing
