// A benchmark and a study, written as the manual of 0.1.0 shows them. Change this file only for an upgrade step that is
// in CHANGELOG.md.
#include <lockstep/harness/benchmark.hpp>
#include <lockstep/harness/study.hpp>

namespace harness = lockstep::harness;

namespace {

template <int PerThread>
__global__ void count_up(int* output, int n) {
  for (int k = 0; k < PerThread; ++k) {
    const int i = static_cast<int>((blockIdx.x * PerThread + k) * blockDim.x + threadIdx.x);
    if (i < n) output[i] = i;
  }
}

template <int PerThread>
auto launch_of(int* output, int n) {
  return [=](auto& on) { count_up<PerThread><<<n / (128 * PerThread) + 1, 128, 0, on.stream>>>(output, n); };
}

std::vector<int> expected_on_host(int n) {
  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = i;
  return expected;
}

harness::trial set_up(harness::workspace& memory, const harness::point& at) {
  const int n = static_cast<int>(at.number("Items"));
  int* output = memory.buffer<int>("output", n);
  harness::trial trial = harness::expecting(memory, output, expected_on_host(n), {.relative = 1e-5});
  trial.variants = {{"old", launch_of<1>(output, n)}, {"new", launch_of<4>(output, n)}};
  return trial;
}

const harness::benchmark_registration benchmark{{.name = "mine",
                                                 .axes = {harness::powers_of_two("Items", 6, 10, 4)},
                                                 .variants = {"old", "new"},
                                                 .set_up = set_up,
                                                 .bytes_per_item = 4}};

harness::trial set_up_row(harness::workspace& memory, int n) {
  int* output = memory.buffer<int>("output", n);
  return {.variants = {{.name = "old", .launch = launch_of<1>(output, n)},
                       {.name = "new", .launch = launch_of<4>(output, n), .scratch_bytes = 1024}},
          .reset = [=](cudaStream_t stream) { cudaMemsetAsync(output, 0xff, n * sizeof(int), stream); },
          .check = [=, &memory] { return harness::mismatch(memory.download(output, n), expected_on_host(n)); }};
}

harness::study make_study() {
  harness::study study{.description = {.name = "my-study",
                                       .question = "Is the new one faster?",
                                       .axes = {"Items"},
                                       .variants = {"old", "new"},
                                       .comparisons = {{"speed-up", "old", "new"}},
                                       .targets = {{.name = "all", .baseline = "old", .contender = "new", .mean = 1.1}},
                                       .figures = {{.title = "Time"}}}};
  for (const int n : {100, 1000}) {
    study.rows.push_back({.description = {.values = {std::to_string(n)}, .items = n, .bytes = std::int64_t{4} * n},
                          .set_up = [n](harness::workspace& memory) { return set_up_row(memory, n); }});
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
