// What the parts of layout_recorder.cu share: seeded bytes to work on, and the line that records a result.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

using words = std::vector<std::uint32_t>;

inline bool prints_words = false;

// A form's input follows from its name, so adding a form changes no other's.
inline std::mt19937 generator_for(const std::string& name) {
  std::uint32_t seed = 0;
  for (const char letter : name) seed = seed * 131 + letter;
  return std::mt19937(seed);
}

inline words random_words(std::mt19937& random, std::size_t count) {
  words made(count);
  for (std::uint32_t& each : made) each = random();
  return made;
}

struct device_words {
  std::uint32_t* data = nullptr;
  std::size_t count;

  explicit device_words(const words& from) : count(from.size()) {
    cudaMalloc(&data, 4 * count);
    cudaMemcpy(data, from.data(), 4 * count, cudaMemcpyHostToDevice);
  }
  device_words(const device_words&) = delete;
  ~device_words() { cudaFree(data); }
};

inline void record(const std::string& name, const device_words& result) {
  words got(result.count);
  cudaMemcpy(got.data(), result.data, 4 * got.size(), cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), cudaGetErrorString(error));
    std::exit(1);
  }
  std::uint64_t digest = 0;
  for (const std::uint32_t each : got) digest = ((digest ^ digest >> 29) + each) * 0x9e3779b97f4a7c15;
  std::printf("%s %016lx", name.c_str(), digest);
  for (std::size_t i = 0; i < got.size() && prints_words; ++i) std::printf(" %x", got[i]);
  std::puts("");
}

__device__ inline unsigned shared_address(const void* place) {
  return static_cast<unsigned>(__cvta_generic_to_shared(place));
}

__device__ inline void copy_words(std::uint32_t* to, const std::uint32_t* from, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i];
}
