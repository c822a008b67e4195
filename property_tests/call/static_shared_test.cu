// Kernels and operators with __shared__ variables. These count towards the 48 KiB
// that a kernel may use without asking for more.
#include <numeric>

#include <lockstep/scan.cuh>
#include <lockstep/testing.hpp>
#include <lockstep/transform.cuh>

namespace lockstep::testing {
namespace {

constexpr int static_words = 47 * 256;

// Each thread has a word of its own.
__device__ int through_static_memory(int value) {
  __shared__ volatile int words[static_words];
  words[static_words - 1 - threadIdx.x] = value;
  return words[static_words - 1 - threadIdx.x];
}

__global__ void use_both_kinds(int* result, int dynamic_words) {
  volatile int& last = (&simt::shared<int>())[dynamic_words - 1];
  last = through_static_memory(dynamic_words);
  *result = last;
}

CASE(static_shared, a_launch_may_add_any_amount_that_fits) {
  const buffer<int> result;
  for (const int words : {256, 257, 12 * 1024}) {
    check(simt::launch(use_both_kinds, {.shared_bytes = sizeof(int) * words}, result.data(), words));
    REQUIRE(result.value() == words);
  }
  const status refused = simt::launch(use_both_kinds, {.shared_bytes = 1 << 20}, result.data(), 1);
  REQUIRE(refused.code() == cudaErrorInvalidConfiguration);
}

struct add_through_static_memory {
  __device__ int operator()(int a, int b) const { return through_static_memory(a) + b; }
};

CASE(static_shared, operators_may_have_it) {
  for (const int n : {1000, is_simulated() ? 50'000 : 1 << 22}) {
    const buffer<int> ones(std::vector(n, 1)), out(n);
    std::vector<int> expected(n);
    std::iota(expected.begin(), expected.end(), 1);
    check(lockstep::inclusive_scan(ones.data(), out.data(), n, add_through_static_memory{},
                                   tune<scan_policy{.threads = 64}>));
    REQUIRE(out.download() == expected);

    std::iota(expected.begin(), expected.end(), 2);
    check(lockstep::transform(cuda::std::tuple{out.data(), ones.data()}, out.data(), n, add_through_static_memory{}));
    REQUIRE(out.download() == expected);
  }
}

CASE(static_shared, a_call_whose_tiles_leave_no_room_for_it_is_refused) {
  needs_gpu_with(1 << 28);
  constexpr int n = 1 << 24;
  const std::vector ones(n, 1);
  const buffer<int> items(ones);
  const auto in_200_kib = tune<scan_policy{.threads = 992, .items = 51}>;
  check_refused(lockstep::inclusive_scan(items.data(), items.data(), n, add_through_static_memory{}, in_200_kib),
                "shared memory");
  REQUIRE(items.download() == ones);
}

}  // namespace
}  // namespace lockstep::testing
