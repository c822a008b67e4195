// Sorts finish beside a kernel that waits for them, as a collective waits for later work.
#include "sort/keys.hpp"
#include "sort/trial.hpp"
#include "support/neighbour.cuh"

namespace lockstep::testing {
namespace {

void check_sort_beside(const neighbour& shape, const char* name, std::int64_t n) {
  const subject& sort = subject_named(name);
  random_bits random(1);
  const sort_trial trial(sort, random_bytes(static_cast<std::size_t>(n) * sort.key.size, random), {});
  sort_call call = trial.call();
  const buffer<unsigned char> storage(static_cast<std::int64_t>(scratch_needed(sort, call)));
  const auto enqueue = [&](cudaStream_t stream) {
    call.give(scratch{storage.data(), storage.bytes()}, stream);
    check(sort.call(call));
  };
  require(finishes_beside(
              shape, [&] { trial.reset(); }, enqueue, [&] { trial.require_sorted(call); }),
          sort.name + " of " + std::to_string(n) + " items waited for the neighbour");
}

// By default these are the rank sort, the counting sort, on a GPU the one-level sample sort, Onesweep and the sample
// sort.
CASE(sort_beside_a_waiting_kernel, that_leaves_one_multiprocessor) {
  const neighbour shape{multiprocessors() - 1, 1024, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
  check_sort_beside(shape, "u32_keys", 1000);
  check_sort_beside(shape, "u16_keys", 9000);
  check_sort_beside(shape, "u32_keys", 9000);
  check_sort_beside(shape, "u32_keys", 4000 * multiprocessors());
  check_sort_beside(shape, "i128_keys", 5000 * multiprocessors());
}

// Onesweep tiles the items again for the blocks that run. These sizes make one or two waves of them.
CASE(sort_beside_a_waiting_kernel, that_holds_a_third_of_the_multiprocessors) {
  const neighbour shape{multiprocessors() / 3, 1024, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
  for (const std::int64_t each : {12'000, 24'000})
    check_sort_beside(shape, "low_memory_keys", each * multiprocessors());
}

CASE(sort_beside_a_waiting_kernel, that_holds_a_third_of_every_multiprocessor) {
  // With the driver's kilobyte it is a third. Any more, and two blocks fill a smaller carve-out, which then stays.
  const neighbour shape{multiprocessors(), 512, attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 3 - 1024};
  check_sort_beside(shape, "sliced_pairs", 2000);
  check_sort_beside(shape, "i128_keys", 5000 * multiprocessors());
}

}  // namespace
}  // namespace lockstep::testing
