#include "timing/loading.hpp"

#include <lockstep/harness/benchmark.hpp>
#include <lockstep/harness/stopwatch.hpp>
#include <lockstep/harness/workloads.hpp>

#include <stdexcept>
#include <string_view>

#include "building/compiler.hpp"
#include "support/files.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

// A library has its own CUDA runtime, so only its cudaGetLastError sees that one of its launches failed.
constexpr std::string_view last_error_entry_point = R"(#include <cuda_runtime_api.h>
extern "C" __attribute__((weak)) cudaError_t lockstep_last_error() { return cudaGetLastError(); }
)";

// A loaded library may call the functions of workloads.cu, stopwatch.cpp and benchmark.cpp. These references make the
// linker keep them in every program.
[[gnu::used]] const auto link_workloads = &harness::fill_random_bits;
[[gnu::used]] const auto link_stopwatch = &harness::stopwatch::clock_mhz;
[[gnu::used]] const auto link_benchmarks = &harness::powers_of_two;

harness::row reporting_refusals(harness::row row, cudaError_t (*last_error)()) {
  row.set_up = [set_up = row.set_up, last_error](harness::workspace& memory) {
    harness::trial trial = set_up(memory);
    for (harness::variant& variant : trial.variants) {
      variant.launch = [launch = variant.launch, last_error](const harness::launch_context& context) {
        last_error();
        launch(context);
        if (const cudaError_t code = last_error(); code != cudaSuccess)
          throw std::runtime_error(cudaGetErrorString(code));
      };
    }
    return trial;
  };
  return row;
}

}  // namespace

std::vector<path_option> prepare_loadable_build(const std::filesystem::path& folder) {
  // The library calls into this program, so it must be compiled with this program's harness headers, even if the flags
  // would find another version.
  std::filesystem::create_directories(folder / "harness/lockstep");
  std::filesystem::create_directory_symlink(lockstep_headers().back() / "lockstep/harness",
                                            folder / "harness/lockstep/harness");
  write_atomically(folder / "entry.hpp", last_error_entry_point);
  return {{"-I", folder / "harness"}, {"-include", folder / "entry.hpp"}};
}

std::vector<harness::study> load_benchmarks(const std::filesystem::path& library) {
  cudaError_t (*last_error)() = nullptr;
  std::vector<harness::study> studies =
      studies_added_by([&] { last_error = shared_library(library).function<cudaError_t()>("lockstep_last_error"); });
  for (harness::study& study : studies) {
    for (harness::row& row : study.rows) row = reporting_refusals(row, last_error);
    if (!study.row_at) continue;
    study.row_at = [row_at = study.row_at, last_error](const std::vector<std::string>& values) {
      return reporting_refusals(row_at(values), last_error);
    };
  }
  return studies;
}

}  // namespace lockstep::detail
