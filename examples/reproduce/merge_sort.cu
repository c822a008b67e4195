// CUB's merge sort on the axes of its own benchmark, for `lockstep reproduce`. See docs/reproduce.md.
#include <lockstep/harness/benchmark.hpp>
#include <lockstep/harness/workloads.hpp>

#include <cub/device/device_merge_sort.cuh>
#include <cuda/std/functional>

#include <cstdint>

namespace harness = lockstep::harness;

struct summary {
  unsigned long long descents;
  unsigned long long checksum;
};

// The output must ascend, and hold the input's keys. Summing their hashes checks that without a second sort.
template <class Key>
__global__ void inspect(const Key* input, const Key* output, std::int64_t n, summary* found) {
  const auto hash = [](Key key) {
    unsigned long long bits = 0;
    memcpy(&bits, &key, sizeof key);
    bits = (bits + 1) * 0x9e3779b97f4a7c15U;
    return (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
  };
  summary own{};
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    own.descents += i > 0 && output[i] < output[i - 1];
    own.checksum += hash(output[i]) - hash(input[i]);
  }
  atomicAdd(&found->descents, own.descents);
  atomicAdd(&found->checksum, own.checksum);
}

template <class Key, class Offset>
harness::trial sort_of(harness::workspace& memory, const harness::point& at) {
  const auto n = static_cast<Offset>(at.number("Elements"));
  Key* input = memory.buffer<Key>("input", n);
  Key* output = memory.buffer<Key>("output", n);
  harness::fill_like_cub(input, n, at.real("Entropy"), 1, memory.stream());
  memory.upload("summary", summary{});

  const auto sort = [=](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceMergeSort::SortKeysCopy(scratch, bytes, input, output, n, cuda::std::less<>{}, stream);
  };
  const auto poison = [=](cudaStream_t stream) {
    harness::throw_on_error(cudaMemsetAsync(output, 0x5a, n * sizeof(Key), stream));
  };
  const auto check = [=, &memory]() -> std::optional<std::string> {
    summary* found = memory.upload("summary", summary{});
    inspect<<<512, 256, 0, memory.stream()>>>(input, output, n, found);
    harness::throw_on_error(cudaGetLastError());
    const summary sums = memory.download(found, 1)[0];
    if (sums.descents > 0) return "the keys are out of order";
    if (sums.checksum != 0) return "the keys are not the input's";
    return std::nullopt;
  };
  return {.variants = {harness::two_phase("CUB", sort)}, .reset = poison, .check = check};
}

template <class Key>
harness::trial with_key(harness::workspace& memory, const harness::point& at) {
  return at.text("OffsetT") == "I32" ? sort_of<Key, std::int32_t>(memory, at) : sort_of<Key, std::int64_t>(memory, at);
}

harness::trial set_up(harness::workspace& memory, const harness::point& at) {
  const std::string& key = at.text("T");
  return (key == "I8" ? with_key<std::int8_t> : key == "I32" ? with_key<std::int32_t> : with_key<float>)(memory, at);
}

const harness::benchmark_registration registration{{.name = "merge_sort",
                                                    .axes = {{"T", {"I8", "I32", "F32"}},
                                                             {"OffsetT", {"I32", "I64"}},
                                                             {"Entropy", {"1", "0.201"}},
                                                             harness::powers_of_two("Elements", 16, 28, 4)},
                                                    .variants = {"CUB"},
                                                    .set_up = set_up}};
