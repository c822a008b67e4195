#include "timing/provenance.hpp"

#include <lockstep/harness/trial.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <ctime>
#include <stdexcept>

#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "timing/peaks.hpp"

namespace lockstep::detail {
namespace {

cudaDeviceProp device_properties() {
  cudaDeviceProp properties{};
  if (const cudaError_t code = cudaGetDeviceProperties(&properties, 0); code != cudaSuccess) {
    throw std::runtime_error(fmt::format(
        "timing needs a GPU, and CUDA finds none ({}). `lockstep report DIR` shows results that were recorded",
        cudaGetErrorString(code)));
  }
  return properties;
}

// NVML comes with the driver. It is loaded with dlopen, so that the program also starts on a machine without one.
std::string driver_version() {
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (nvml == nullptr) return "unknown";
  auto* start = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"));
  auto* ask = reinterpret_cast<int (*)(char*, unsigned)>(dlsym(nvml, "nvmlSystemGetDriverVersion"));
  auto* stop = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlShutdown"));
  if (start == nullptr || ask == nullptr || stop == nullptr || start() != 0) return "unknown";
  std::array<char, 80> version{};  // the most that NVML writes
  const bool told = ask(version.data(), version.size()) == 0;
  stop();
  return told ? version.data() : "unknown";
}

}  // namespace

platform describe_platform() {
  const cudaDeviceProp device = device_properties();
  int memory_kilohertz = 0;
  harness::throw_on_error(cudaDeviceGetAttribute(&memory_kilohertz, cudaDevAttrMemoryClockRate, 0));
  int kilohertz = 0;
  harness::throw_on_error(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
  return {.gpu = device.name,
          .compute_capability = fmt::format("{}.{}", device.major, device.minor),
          .multiprocessors = device.multiProcessorCount,
          .l2_bytes = device.l2CacheSize,
          .peak_bytes_per_second = std::int64_t{memory_kilohertz} * 1000 * 2 * device.memoryBusWidth / 8,
          .driver = driver_version(),
          .toolkit = this_build.toolkit,
          .host_compiler = this_build.host_compiler,
          .architectures = this_build.architectures,
          .commit = this_build.commit,
          .peak_flops = peak_flops(10 * device.major + device.minor, device.multiProcessorCount, 1000.0 * kilohertz)};
}

std::string gpu_uuid() {
  const cudaDeviceProp device = device_properties();
  std::string uuid;
  for (const char byte : device.uuid.bytes) uuid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return uuid;
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm calendar{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &calendar));
  return text.data();
}

std::string program_digest() { return hex_digest(contents_of(this_program())); }

}  // namespace lockstep::detail
