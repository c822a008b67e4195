// Faults that users of GPU scans and selections have met, and what is refused.
#include <cuda/std/functional>

#include <lockstep/testing.hpp>

#include "scan/trial.cuh"

namespace lockstep::testing {
namespace {

struct not_multiple_of {
  int divisor;

  __host__ __device__ bool operator()(int x) const { return x % divisor != 0; }
};

std::vector<int> counting(int n) {
  int next = 0;
  return make_items(n, [&] { return next++; });
}

CASE(scan_cases, exclusive_sum_into_i64_does_not_wrap) {
  for (const std::int64_t n : {3, 100'003}) {
    mirrored<int> input(repeated<int>({2'000'000'000, 2'000'000'000, 1}, n), {});
    mirrored<std::int64_t> output(n, {});
    check(lockstep::exclusive_sum(input.device(), output.device(), n));
    reference::exclusive_sum(input.host(n), output.host(n));
    output.require_same();
    REQUIRE(output.download()[2] == 4'000'000'000);
  }
}

__global__ void hold_threads(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// Another stream holds three quarters of the GPU's threads for some milliseconds.
template <class Call>
void while_gpu_is_busy(Call call) {
  needs_gpu_with(1 << 27);
  const owned_stream neighbour, stream;
  call(stream);  // a kernel's first launch may wait for the whole device, to load its code
  for (int round = 0; round < 3; ++round) {
    call(stream, [&] {
      const auto blocks = static_cast<unsigned>(3 * multiprocessors());
      check(simt::launch(hold_threads, {.grid = blocks, .block = 512, .stream = neighbour}, 10'000'000));
    });
  }
}

CASE(scan_cases, select_in_place_on_a_busy_gpu) {
  while_gpu_is_busy([](
                        cudaStream_t stream, const std::function<void()>& occupy = [] {}) {
    const buffer<int> items(counting(1 << 22)), count;
    occupy();
    check(lockstep::select_if(items.data(), items.data(), count.data(), 1 << 22, not_multiple_of{1000}, stream));
    REQUIRE(count.value() == 4'190'109);
    const std::vector<int> got = items.download();
    for (int j = 0; j < 4'190'109; ++j) REQUIRE(got[j] == j + j / 999 + 1);
  });
}

template <class Sum>
void check_sum_on_a_busy_gpu() {
  while_gpu_is_busy([](
                        cudaStream_t stream, const std::function<void()>& occupy = [] {}) {
    const buffer<Sum> items(repeated<Sum>({0, 1, 2}, 3'000'000));
    occupy();
    check(lockstep::inclusive_sum(items.data(), items.data(), 3'000'000, stream));
    REQUIRE(items.download().back() == 3'000'000);
  });
}

CASE(scan_cases, sums_end_on_a_busy_gpu) {
  check_sum_on_a_busy_gpu<std::int32_t>();
  check_sum_on_a_busy_gpu<std::int64_t>();
  check_sum_on_a_busy_gpu<__int128_t>();
}

// A look-back reads at most 13 groups of 32 tiles at once.
CASE(scan_cases, more_groups_than_a_look_back_watches) {
  const std::int64_t n = 64 * 32 * 35 + 1;
  mirrored<int> items(counting(n), {});
  check(lockstep::exclusive_sum(items.device(), items.device(), n, tune<tiny_scan>));
  reference::exclusive_sum(items.host(n), items.host(n));
  items.require_same();
}

CASE(scan_cases, beyond_32_bit_counts) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 1000;
  needs_gpu_with(n + (1 << 26));
  const buffer<std::uint8_t> items(n);
  const buffer<std::int64_t> count;
  items.fill(1);
  check(lockstep::exclusive_sum(items.data(), items.data(), n));
  REQUIRE(items.at(n - 1) == (n - 1) % 256 && items.at(INT32_MAX) == 255);
  check(lockstep::unique(items.data(), items.data(), count.data(), n));
  REQUIRE(count.value() == n);
  check(lockstep::select_if(items.data(), items.data(), count.data(), n, not_multiple_of{256}));
  const std::int64_t kept = n - (n + 255) / 256;
  REQUIRE(count.value() == kept && items.at(kept - 1) == (n - 1) % 256);
}

// Each call takes the count that the one before it wrote, at the same address.
PROPERTY(scan_cases, a_chain_in_one_graph_overwrites_its_own_count) {
  const int capacity = static_cast<int>(draw_scan_size<4, tiny_select>());
  const buffer<int> items(capacity), count;
  const owned_stream stream;
  const captured_graph graph(stream, [&] {
    const deferred n{count.data(), capacity};
    const env options{cudaStream_t{stream}, tune<tiny_select>, tune<tiny_scan>};
    check(lockstep::select_if(items.data(), items.data(), count.data(), n, not_multiple_of{2}, options));
    check(lockstep::select_if(items.data(), items.data(), count.data(), n, not_multiple_of{3}, options));
    check(lockstep::exclusive_sum(items.data(), items.data(), n, options));
  });
  for (int replay = 0; replay < 2; ++replay) {
    std::vector<int> expected = counting(capacity);
    std::span<int> kept(expected.data(), static_cast<std::size_t>(draw("count", 0, capacity)));
    items.upload(expected);
    count.upload({static_cast<int>(kept.size())});
    graph.replay();
    for (const int divisor : {2, 3}) kept = kept.first(reference::select_if(kept, kept, not_multiple_of{divisor}));
    reference::exclusive_sum(kept, kept);
    REQUIRE(count.value() == std::ssize(kept) && items.download() == expected);
  }
}

// The outputs and the count lie side by side, and the input follows them.
CASE(scan_cases, outputs_need_room_only_for_what_is_chosen) {
  constexpr int n = 20'000;
  std::vector<int> memory(9 + n);
  for (int i = 0; i < n; ++i) memory[9 + i] = 1 + i / 5000;
  const buffer<int> all(memory);
  int *const firsts = all.data(), *const totals = firsts + 4, *const count = firsts + 8, *const keys = firsts + 9;
  const auto results = [&] {
    std::vector<int> got = all.download();
    got.resize(9);
    return got;
  };
  check(lockstep::unique(keys, totals, count, n));
  REQUIRE(results() == std::vector{0, 0, 0, 0, 1, 2, 3, 4, 4});
  check(lockstep::reduce_by_key(keys, firsts, keys, totals, count, n, cuda::std::plus<>{}));
  REQUIRE(results() == std::vector{1, 2, 3, 4, 5000, 10'000, 15'000, 20'000, 4});
}

CASE(scan_cases, no_items_need_no_ranges) {
  int* const null = nullptr;
  const buffer<int> count;
  check(lockstep::inclusive_sum(null, null, 0));
  check(lockstep::select_if(null, null, count.data(), 0, not_multiple_of{2}));
  REQUIRE(count.value() == 0);
}

CASE(scan_refusals, name_their_cause_and_write_nothing) {
  mirrored<int> memory(counting(400), {});
  int *const a = memory.device(), *const b = a + 100, *const c = a + 200, *const count = a + 399, *const null = nullptr;
  const not_multiple_of odd{2};
  check_refused(lockstep::inclusive_sum(a, b, -1), "n is negative");
  check_refused(lockstep::inclusive_sum(null, b, 1), "input is a null pointer");
  check_refused(lockstep::inclusive_sum(a, null, 1), "output is a null pointer");
  check_refused(lockstep::inclusive_sum(a, a + 1, 50), "partly overlaps");
  check_refused(lockstep::inclusive_sum(a, reinterpret_cast<std::int64_t*>(a), 50), "partly overlaps");
  check_refused(lockstep::inclusive_sum(a, b, deferred{b + 3, 50}), "overlaps the deferred count");
  check_refused(lockstep::inclusive_sum(a, b, 100, tune<tiny_scan>, scratch{c, 8}), "scratch is too small");
  check_refused(lockstep::inclusive_sum(a, b, 100, tune<tiny_scan>, scratch{b, 1000}), "scratch overlaps");
  check_refused(lockstep::inclusive_sum(a, a, std::int64_t{1} << 47), "below 2^47");
  check_refused(lockstep::inclusive_sum(a, b, 1, tune<scan_policy{992, 64}>), "more shared memory");

  check_refused(lockstep::select_if(a, b, null, 0, odd), "count output is a null pointer");
  check_refused(lockstep::select_if(a, a + 1, count, 50, odd), "partly overlaps");
  check_refused(lockstep::select_if(a, b, b, 50, odd), "count output overlaps");
  check_refused(lockstep::select_if(a, b, count, deferred{c, 50, count}, odd), "count output overlaps");
  check_refused(lockstep::select_if(a, b, c + 1, deferred{reinterpret_cast<std::int64_t*>(c), 50}, odd),
                "partly overlaps the deferred count");
  check_refused(lockstep::select_if(a, a, reinterpret_cast<std::int8_t*>(count), 128, odd), "too narrow");
  check_refused(lockstep::select_flagged(a, null, b, count, 50), "input is a null pointer");
  check_refused(lockstep::select_flagged(a, b, b + 1, count, 50), "partly overlaps");
  check_refused(lockstep::partition_if(a, a, count, 50, odd), "partition's output overlaps");
  const cuda::std::plus<> add;
  check_refused(lockstep::reduce_by_key(a, a, b, c, count, 50, add), "overlaps another range");
  check_refused(lockstep::reduce_by_key(a, c, b, b, count, 50, add), "overlaps another range");
  check_refused(lockstep::reduce_by_key(a, c, b, c, count, 50, add), "overlaps another range");
  check_refused(lockstep::partition_if(a, b, b + 49, 50, odd), "count output overlaps");
  memory.require_same();
}

}  // namespace
}  // namespace lockstep::testing
