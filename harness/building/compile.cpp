// The public functions of <lockstep/harness/compile.hpp>.
#include <lockstep/harness/compile.hpp>

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "building/cache.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace lockstep::harness {

std::optional<std::string> gpu_architecture() {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) != cudaSuccess || 10 * device.major + device.minor < 75) return std::nullopt;
  return fmt::format("sm_{}{}", device.major, device.minor);
}

std::string preprocess(const cuda_source& source) {
  const detail::temporary_folder folder;
  const std::filesystem::path file = folder.path() / "source.cpp";
  detail::write_atomically(file, source.text);
  std::vector<detail::path_option> paths = detail::include_options(source);
  for (const std::filesystem::path& own : detail::lockstep_headers()) paths.push_back({"-isystem", own});

  std::vector<std::string> command{detail::find_nvcc(), "-std=c++20", "-E", detail::source_path(file)};
  std::ranges::copy(source.flags, std::back_inserter(command));
  std::ranges::move(detail::flags_for(paths), std::back_inserter(command));
  const detail::tool_output said = detail::run_tool(command);
  if (!said.succeeded) throw std::runtime_error(fmt::format("{} cannot be preprocessed: {}", source.name, said.errors));
  return said.out;
}

void* load_symbol(const cuda_source& source, const std::string& name) {
  if (!source.has_host_code)
    throw std::runtime_error(fmt::format("{} must set has_host_code for {} to be loaded", source.name, name));
  return detail::shared_library(detail::compile_cached({source})[0]).function<void>(name);
}

}  // namespace lockstep::harness
