// Building CUDA sources while the program runs, and loading what was built. Every error is a std::runtime_error.
#pragma once

#include <lockstep/harness/compile.hpp>

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "building/paths.hpp"

namespace lockstep::detail {

// $CUDACXX alone if that is set; otherwise the nvcc that built this program, or the one on PATH.
std::filesystem::path find_nvcc();

// Such as "CUDA 13.0.88".
std::string nvcc_version();

// The include folders of the library, the reference and the harness: the one installed beside this program, or else
// those of the sources that it was built from.
std::vector<std::filesystem::path> lockstep_headers();

using harness::gpu_architecture;

enum class product { shared_library, cubin };

// C++20 at -O3, with lockstep's headers after any that the flags name.
struct compilation {
  std::filesystem::path source;
  std::filesystem::path output;  // its folder exists. Files whose names start with its name are written there too
  product makes = product::shared_library;
  std::vector<std::string> architectures;  // such as "sm_90"; one for a cubin
  std::vector<std::string> flags;          // nvcc's, a word each
  std::vector<path_option> paths;          // where it searches, after any folders that the flags name
  std::filesystem::path folder;            // where nvcc runs, if not here
};

struct compiled {
  bool succeeded = false;
  std::string messages;  // nvcc's errors and warnings
};

// Runs the jobs in parallel. A compile error is returned, and not thrown. Once `must_stop` returns true, the jobs that
// have not started fail.
std::vector<compiled> try_compile(const std::vector<compilation>& jobs, const std::function<bool()>& must_stop = {});

// The same, but it throws nvcc's messages about the first job that failed.
void compile(const std::vector<compilation>& jobs, const std::function<bool()>& must_stop = {});

// The first line of nvcc's messages that contains "error", from that word on.
std::string first_error(const std::string& messages);

// The job's source, the further ones, and every header that they include. It writes files beside the job's output.
std::set<std::filesystem::path> files_compiled_by(const compilation& job,
                                                  const std::vector<std::filesystem::path>& further,
                                                  const std::function<bool()>& must_stop);

// Reads a dependency file in make's format, with one file on each line after the first. Returns those that still exist.
std::set<std::filesystem::path> prerequisites_in(const std::filesystem::path& rule);

// Loads a library that `compile` has built, and never unloads it. The library exports only its extern "C" functions
// whose names begin with lockstep_. It has its own inline functions, template statics and CUDA runtime, and so its own
// last error. It shares the GPU's memory and streams with this program.
class shared_library {
 public:
  explicit shared_library(const std::filesystem::path& file);

  template <class Function>
  [[nodiscard]] Function* function(const std::string& name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const std::string& name) const;

  void* handle_;
};

}  // namespace lockstep::detail
