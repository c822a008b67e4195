// Calls of the library, written as the manual of 0.1.0 shows them. Change this file only for an upgrade step that is in
// CHANGELOG.md.
#include <lockstep/cub.cuh>
#include <lockstep/lockstep.cuh>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/reference/scan.hpp>
#include <lockstep/reference/select.hpp>
#include <lockstep/reference/sort.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

namespace ls = lockstep;
namespace reference = lockstep::reference;

namespace {

constexpr int n = 300;
using key = unsigned char;  // whose sort has the fewest kernels to compile

struct is_odd {
  __host__ __device__ bool operator()(int item) const { return item % 2 != 0; }
};

struct twice {
  __host__ __device__ int operator()(int item) const { return 2 * item; }
};

void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("Wrong: %s\n", what);
  std::exit(1);
}

void check(const ls::status& done) { expect(done.ok() && done.code() == cudaSuccess, done.message()); }

template <class T>
T* on_device(const std::vector<T>& items) {
  T* copy = nullptr;
  check(cudaMalloc(&copy, items.size() * sizeof(T)));
  check(cudaMemcpy(copy, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

template <class T>
std::vector<T> on_host(const T* items, int count) {
  std::vector<T> copy(count);
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(copy.data(), items, count * sizeof(T), cudaMemcpyDeviceToHost));
  return copy;
}

// Every policy and option of 0.1.0, but for sort_path::prefixes and sort_path::tally. Fields keep their order.
[[maybe_unused]] constexpr ls::reduce_policy for_reduce{256, 4, 2, ls::reduce_finish::two_launches};
[[maybe_unused]] constexpr ls::sort_policy for_sort{512, 8, ls::sort_ranking::ballot, 64, ls::sort_path::stable, 256};
[[maybe_unused]] constexpr ls::transform_policy for_transform{ls::transform_variant::bulk_copy, 128, 4};
[[maybe_unused]] constexpr ls::scan_policy for_scan{.threads = 224, .items = 20};
[[maybe_unused]] constexpr ls::select_policy for_select{.threads = 224, .items = 20};
[[maybe_unused]] const ls::env options{ls::nans_last, ls::tune<ls::low_memory>, ls::stable_addresses,
                                       ls::determinism::gpu_to_gpu, ls::memory(cudaMemPool_t{})};

}  // namespace

int main() {
  std::vector<int> items(n), expected(n);
  for (int i = 0; i < n; ++i) items[i] = i * 37 % 251;
  const int* in = on_device(items);
  int* out = on_device(expected);
  int* count = on_device(std::vector{0});
  int* total = on_device(std::vector{0});
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));

  check(ls::transform(in, out, n, twice{}, stream));
  std::ranges::transform(items, expected.begin(), twice{});
  expect(on_host(out, n) == expected, "transform");

  check(ls::exclusive_sum(in, out, n, stream));
  reference::exclusive_sum(std::span(items), std::span(expected));
  expect(on_host(out, n) == expected, "exclusive_sum");

  check(ls::select_if(in, out, count, n, is_odd{}, stream));
  expected.resize(reference::select_if(std::span(items), std::span(expected), is_odd{}));
  expect(on_host(out, on_host(count, 1)[0]) == expected, "select_if");

  const ls::env common{stream, ls::determinism::run_to_run, ls::descending};
  const int* selected = out;
  std::size_t bytes = 0;
  check(ls::sum(selected, total, ls::deferred{count, n}, common, ls::query_scratch{&bytes}));
  check(ls::sum(selected, total, ls::deferred{count, n}, common,
                ls::scratch{on_device(std::vector<char>(bytes)), bytes}));
  expect(on_host(total, 1)[0] == reference::sum<int>(std::span(expected)), "sum with a deferred count");

  check(lockstep_cub::DeviceReduce::Sum(nullptr, bytes, in, total, n, stream));
  check(lockstep_cub::DeviceReduce::Sum(on_device(std::vector<char>(bytes)), bytes, in, total, n, stream));
  expect(on_host(total, 1)[0] == reference::sum<int>(std::span(items)), "DeviceReduce::Sum");

  std::vector<key> unsorted(items.begin(), items.end()), sorted(n);
  ls::double_buffer<key> keys{on_device(unsorted), on_device(sorted)};
  check(ls::sort_keys(keys, n, common, ls::bits{0, 8}));
  reference::sort_keys(std::span(unsorted), std::span(sorted), {.descending = true});
  expect(on_host(keys.current(), n) == sorted, "sort_keys");
  std::puts("All results are right.");
}
