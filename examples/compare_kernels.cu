// Two kernels of your own, checked and timed against each other. Link lockstep::harness, and run the program.
#include <lockstep/harness/benchmark.hpp>

namespace harness = lockstep::harness;

template <int PerThread>
__global__ void roots(const float* input, float* output, int n) {
  for (int k = 0; k < PerThread; ++k) {
    const int i = (blockIdx.x * PerThread + k) * blockDim.x + threadIdx.x;
    if (i < n) output[i] = __powf(input[i], 0.5F);
  }
}

harness::trial set_up(harness::workspace& memory, const harness::point& at) {
  const int n = static_cast<int>(at.number("Items")), block = static_cast<int>(at.number("Block"));
  std::vector<float> items(n), expected(n);
  for (int i = 0; i < n; ++i) expected[i] = std::sqrt(items[i] = static_cast<float>(1 + i % 1000));
  const float* input = memory.copy_of("input", items);
  float* output = memory.buffer<float>("output", n);

  harness::trial trial = harness::expecting(memory, output, expected, {.relative = 1e-5});
  trial.variants = {
      {"one", [=](auto& on) { roots<1><<<n / block + 1, block, 0, on.stream>>>(input, output, n); }},
      {"four", [=](auto& on) { roots<4><<<n / block / 4 + 1, block, 0, on.stream>>>(input, output, n); }}};
  return trial;
}

const harness::benchmark_registration registration{
    {.name = "roots",
     .question = "Is it faster to give each thread four items?",
     .axes = {{"Block", {"128", "512"}}, harness::powers_of_two("Items", 10, 22, 4)},
     .variants = {"one", "four"},
     .set_up = set_up,
     .bytes_per_item = 8}};
