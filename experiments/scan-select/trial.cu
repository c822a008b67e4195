// A row's data, and the check of every item of its output by kernels that share no code with those under test.
#include <lockstep/harness/workloads.hpp>

#include <numeric>

#include "common/untimed.hpp"
#include "scan-select/problem.hpp"

namespace lockstep::experiments {
namespace {

// A selection is checked in chunks of this size, one for each thread.
constexpr int chunk_items = 1024;

__device__ std::int64_t thread_index() { return std::int64_t{blockIdx.x} * threads + threadIdx.x; }

int ceil_div(std::int64_t count, int each) { return static_cast<int>((count + each - 1) / each); }

__device__ std::int64_t chunk_end(std::int64_t n) { return ::min(n, (thread_index() + 1) * chunk_items); }

// Magnitudes are from 1 to 100. An item is negative if its random word is below the limit.
template <class T>
__global__ void make_items(const std::uint32_t* random, std::uint32_t limit, T* items, std::int64_t n) {
  if (thread_index() >= n) return;
  const std::uint32_t word = random[thread_index()];
  const auto magnitude = static_cast<int>(word % 100 + 1);
  items[thread_index()] = static_cast<T>(word < limit ? -magnitude : magnitude);
}

// Half of the items are negative, so partial sums stay far below 2^24 and no float is rounded.
template <class T>
__global__ void check_sums(const T* items, const T* sums, std::int64_t n, unsigned long long* wrong) {
  const std::int64_t i = thread_index();
  if (i >= n) return;
  if (sums[i] != (i == 0 ? T{} : static_cast<T>(sums[i - 1] + items[i - 1]))) atomicAdd(wrong, 1);
}

template <class T>
__global__ void count_kept(const T* items, std::int64_t n, std::int32_t* counts) {
  if (thread_index() * chunk_items >= n) return;
  std::int32_t count = 0;
  for (std::int64_t i = thread_index() * chunk_items; i < chunk_end(n); ++i) count += is_negative{}(items[i]) ? 1 : 0;
  counts[thread_index()] = count;
}

template <class T>
__global__ void check_kept(const T* items, std::int64_t n, const std::int32_t* starts, const T* kept,
                           unsigned long long* wrong) {
  if (thread_index() * chunk_items >= n) return;
  const T* next = kept + starts[thread_index()];
  for (std::int64_t i = thread_index() * chunk_items; i < chunk_end(n); ++i) {
    const T item = items[i];
    if (is_negative{}(item) && *next++ != item) atomicAdd(wrong, 1);
  }
}

template <class T>
harness::output_check sum_check(harness::workspace& memory, const T* input, const T* output, std::int32_t n) {
  return [=, &memory] {
    return count_wrong_items(memory, [&](unsigned long long* wrong) {
      check_sums<<<ceil_div(n, threads), threads, 0, memory.stream()>>>(input, output, n, wrong);
    });
  };
}

template <class T>
harness::output_check selection_check(harness::workspace& memory, const T* input, const T* output, std::int32_t n,
                                      const std::int32_t* kept) {
  const int chunks = ceil_div(n, chunk_items), grid = ceil_div(chunks, threads);
  auto* device_counts = memory.buffer<std::int32_t>("chunks' counts", chunks);
  count_kept<<<grid, threads, 0, memory.stream()>>>(input, n, device_counts);
  std::vector<std::int32_t> counts = memory.download(device_counts, chunks);
  const std::int32_t expected = std::reduce(counts.begin(), counts.end());
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0);
  const std::int32_t* starts = memory.copy_of("chunks' starts", counts);

  return [=, &memory]() -> std::optional<std::string> {
    if (memory.download(kept, 1)[0] != expected) return "its count is wrong";
    return count_wrong_items(memory, [&](unsigned long long* wrong) {
      check_kept<<<grid, threads, 0, memory.stream()>>>(input, n, starts, output, wrong);
    });
  };
}

template <class T>
harness::trial set_up(harness::workspace& memory, scan_problem& problem) {
  const std::int32_t n = problem.items;
  const auto size = static_cast<std::size_t>(n);
  auto* random = memory.buffer<std::uint32_t>("random words", size);
  T* input = memory.buffer<T>("input", size);
  T* output = memory.buffer<T>("output", size);
  auto* kept = memory.buffer<std::int32_t>("kept", 1);
  harness::fill_random_bits(random, size * sizeof(*random), 1 + problem.seed, memory.stream());
  const auto limit = static_cast<std::uint32_t>(problem.share_kept.value_or(0.5) * 0x1p32);
  make_items<<<ceil_div(n, threads), threads, 0, memory.stream()>>>(random, limit, input, n);
  harness::throw_on_error(cudaGetLastError());
  problem.input = input;
  problem.output = output;
  problem.kept = kept;
  problem.device_count = memory.upload("count", n);

  const auto reset = [=](cudaStream_t stream) {
    poison(output, 0x6b, size * sizeof(T), stream);
    poison(kept, 0xff, sizeof(*kept), stream);
  };
  return {.reset = reset,
          .check = problem.share_kept ? selection_check(memory, input, output, n, kept)
                                      : sum_check(memory, input, output, n)};
}

}  // namespace

harness::trial set_up_scan(harness::workspace& memory, scan_problem& problem) {
  return with_named_type<std::int32_t, std::int8_t, std::int16_t, std::int64_t, float, double>(
      problem.type, [&]<class T>(T) { return set_up<T>(memory, problem); });
}

}  // namespace lockstep::experiments
