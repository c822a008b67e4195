// CUDA source that a study compiles with nvcc while it runs. What is built is cached; see docs/tuning.md.
// Every error is a std::runtime_error.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::harness {

// It is compiled as C++20 at -O3, and can include lockstep's headers.
struct cuda_source {
  std::string name;  // of letters, digits, '.', '-' and '_': the start of the binary's file name
  std::string text;
  std::string architecture;  // such as "sm_90"
  // Name folders here and not in `flags`, so that a change to one of their headers compiles the source again.
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::string> flags;  // nvcc's, a word each
  bool has_host_code = false;      // whether to build a library for `load_function`. A cubin is quicker
};

// That of CUDA's first device, such as "sm_90". Nothing when there is no GPU that CUDA 13 compiles for.
std::optional<std::string> gpu_architecture();

// The text as the host's preprocessor leaves it, which tells the value of a macro such as a library's version.
std::string preprocess(const cuda_source& source);

// The address of one of the source's `extern "C"` functions, whose name must begin with lockstep_.
// It compiles the source unless the cache has it.
void* load_symbol(const cuda_source& source, const std::string& name);

template <class Function>
Function* load_function(const cuda_source& source, const std::string& name) {
  return reinterpret_cast<Function*>(load_symbol(source, name));
}

}  // namespace lockstep::harness
