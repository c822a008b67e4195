#include "ab/inspection.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "ab/pairing.hpp"
#include "ab/sides.hpp"
#include "building/compiler.hpp"
#include "support/files.hpp"
#include "support/name_filter.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/device.hpp"
#include "timing/registry.hpp"
#include "timing/workspace_access.hpp"

namespace lockstep::detail::ab {
namespace {

// A copy on the host of all the buffers of a workspace.
struct workspace_contents {
  struct buffer {
    char* address;
    std::vector<char> bytes;

    bool operator==(const buffer&) const = default;
  };
  std::map<std::string, buffer> buffers;

  explicit workspace_contents(harness::workspace& memory) {
    for (const auto& [name, size] : workspace_access::sizes(memory)) {
      char* address = memory.buffer<char>(name, size);
      buffers[name] = {address, memory.download(address, size)};
    }
  }

  static void poison(harness::workspace& memory) {
    for (const auto& [name, size] : workspace_access::sizes(memory)) {
      harness::throw_on_error(cudaMemsetAsync(memory.bytes(name, size), 0xa5, size, memory.stream()));
    }
  }

  void restore(cudaStream_t stream) const {
    for (const auto& [name, one] : buffers) {
      harness::throw_on_error(
          cudaMemcpyAsync(one.address, one.bytes.data(), one.bytes.size(), cudaMemcpyHostToDevice, stream));
    }
  }

  [[nodiscard]] std::vector<std::string> changed_in(const workspace_contents& later) const {
    std::vector<std::string> names;
    for (const auto& [name, one] : buffers) {
      if (later.buffers.at(name) != one) names.push_back('"' + name + '"');
    }
    return names;
  }
};

namespace fs = std::filesystem;

fs::path file_in(const fs::path& folder) { return folder / "inspections"; }
fs::path unpaired_file_in(const fs::path& folder) { return folder / "unpaired"; }

// The driver API is needed here, because the runtime API knows only the kernels that were registered with it, and each
// side has a runtime of its own.
template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  harness::throw_on_error(cudaGetDriverEntryPointByVersion(name, &address, 13000, cudaEnableDefault));
  return reinterpret_cast<Function*>(address);
}

std::vector<kernel_launch> kernels_of(cudaGraph_t graph) {
  std::size_t count = 0;
  harness::throw_on_error(cudaGraphGetNodes(graph, nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) harness::throw_on_error(cudaGraphGetNodes(graph, nodes.data(), &count));

  std::vector<kernel_launch> launches;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    harness::throw_on_error(cudaGraphNodeGetType(node, &type));
    if (type != cudaGraphNodeTypeKernel) continue;
    CUDA_KERNEL_NODE_PARAMS is{};
    if (driver_function<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams")(node, &is) != CUDA_SUCCESS)
      return {};
    const char* symbol = nullptr;
    const auto names = [&](auto* ask, auto handle) {
      return handle != nullptr && ask(&symbol, handle) == CUDA_SUCCESS;
    };
    if (!names(driver_function<decltype(cuFuncGetName)>("cuFuncGetName"), is.func) &&
        !names(driver_function<decltype(cuKernelGetName)>("cuKernelGetName"), is.kern))
      return {};
    launches.push_back({symbol, fmt::format("<<<({},{},{}), ({},{},{}), {}>>>", is.gridDimX, is.gridDimY, is.gridDimZ,
                                            is.blockDimX, is.blockDimY, is.blockDimZ, is.sharedMemBytes)});
  }
  return launches;
}

std::vector<kernel_launch> launches_of(const harness::variant& variant, harness::workspace& spare) {
  cudaStream_t stream = spare.stream();
  void* scratch = variant.scratch_bytes > 0 ? spare.bytes("captured scratch", variant.scratch_bytes) : nullptr;
  if (cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) != cudaSuccess) return {};
  bool is_whole = true;
  try {
    variant.launch({.stream = stream, .scratch = scratch, .scratch_bytes = variant.scratch_bytes});
  } catch (const std::runtime_error&) {
    is_whole = false;
  }
  cudaGraph_t graph = nullptr;
  if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
  return is_whole ? kernels_of(graph) : std::vector<kernel_launch>{};
}

class inspected_row {
 public:
  inspected_row(device& gpu, const both<harness::row>& rows) : gpu_(gpu) {
    // New memory may still hold the last row's output, and a launch that wrote the same values would seem to write
    // nothing. So the buffers are allocated, poisoned and set up again.
    set_up(rows[0], memory_);
    workspace_contents::poison(memory_);
    gpu_.require_healthy();
    trials_[0] = set_up(rows[0], memory_);
    const workspace_contents of_ref(memory_);
    trials_[1] = set_up(rows[1], memory_);
    start_.emplace(memory_);
    overwritten_ = of_ref.changed_in(*start_);
    if (overwritten_.empty()) return;
    start_.reset();
    trials_[0] = set_up(rows[0], second_);
  }

  [[nodiscard]] bool offers(std::size_t side, const std::string& variant) const {
    return variant_named(trials_[side], variant).unavailable.empty();
  }

  void inspect(const both<std::string>& names, inspection& found) {
    if (!overwritten_.empty()) {
      found.outputs = agreement::apart;
      found.why = "the set-ups differ in " + join(overwritten_, ", ");
    }
    const both<harness::variant> variants{variant_named(trials_[0], names[0]), variant_named(trials_[1], names[1])};
    if (!variants[0].unavailable.empty() || !variants[1].unavailable.empty()) return;
    gpu_.take_scratch({.variants = {variants[0], variants[1]}}, spare_);
    if (overwritten_.empty()) compare_outputs(variants, found);
    for (std::size_t side = 0; side < 2; ++side) {
      run(side, variants);
      if (!trials_[side].timed_from_host) found.launches[side] = launches_of(variants[side], spare_);
    }
  }

 private:
  // It waits for whatever the set-up left running, on any stream.
  harness::trial set_up(const harness::row& row, harness::workspace& memory) {
    harness::trial trial = row.set_up(memory);
    gpu_.require_healthy();
    return trial;
  }

  void run(std::size_t side, const both<harness::variant>& variants) {
    if (start_) start_->restore(gpu_.stream());
    try {
      gpu_.run_once(trials_[side], variants[side]);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{} {} failed: {}", side_names[side], variants[side].name, error.what()));
    }
  }

  void compare_outputs(const both<harness::variant>& variants, inspection& found) {
    std::vector<workspace_contents> outputs;
    for (std::size_t side = 0; side < 2; ++side) {
      run(side, variants);
      if (variants[side].check && variants[side].check()) return;
      outputs.emplace_back(memory_);
    }
    const std::vector<std::string> differing = outputs[0].changed_in(outputs[1]);
    const bool has_checks = variants[0].check && variants[1].check;
    if (!differing.empty()) found.why = "the bits of " + join(differing, ", ") + " differ";
    if (!differing.empty() && !has_checks) {
      found.outputs = agreement::differ;
      found.why += ", and the benchmark has no check that allows it";
      return;
    }
    if (differing.empty() && !start_->changed_in(outputs[0]).empty()) {
      found.outputs = agreement::same_bits;
      return;
    }
    if (!has_checks) return;

    // The expected values may have changed along with the code, so each side's output must also pass the other's check.
    // That is skipped for two different variants, which need not give the same result.
    for (std::size_t side = 0; side < 2 && variants[0].name == variants[1].name; ++side) {
      run(side, variants);
      if (const auto fault = variants[1 - side].check()) {
        found.outputs = agreement::differ;
        found.why = fmt::format("{} output fails {} check: {}", side == 0 ? "ref's" : "cmp's",
                                side == 0 ? "cmp's" : "ref's", *fault);
        return;
      }
    }
    found.outputs = agreement::by_checks;
  }

  device& gpu_;
  harness::workspace memory_{gpu_.stream()};
  harness::workspace second_{gpu_.stream()};
  harness::workspace spare_{gpu_.stream()};
  both<harness::trial> trials_;
  std::optional<workspace_contents> start_;
  std::vector<std::string> overwritten_;  // ref's buffers that cmp's set-up moved or filled otherwise
};

void write(std::ostream& file, const inspection& one) {
  file << one.study << ' ' << one.row << ' ' << one.pair << ' ' << static_cast<int>(one.outputs) << ' '
       << std::quoted(one.why);
  for (const std::vector<kernel_launch>& launches : one.launches) {
    file << ' ' << launches.size();
    for (const auto& [symbol, shape] : launches) file << ' ' << std::quoted(symbol) << ' ' << std::quoted(shape);
  }
  file << '\n';
}

void write_unpaired(std::ostream& file, std::size_t side, const unpaired_case& one) {
  file << side << ' ' << std::quoted(one.variant.empty() ? one.row : one.row + " (" + one.variant + ")") << '\n';
}

bool skips(device& gpu, const harness::row& row) {
  harness::workspace memory(gpu.stream());
  try {
    row.set_up(memory);
    gpu.require_healthy();
    return false;
  } catch (const harness::skip_row&) {
    return true;
  }
}

void inspect_row(device& gpu, const paired_benchmark& benchmark, std::size_t row, std::ostream& file,
                 std::ostream& unpaired) {
  const std::string name = row_name(benchmark.study.description, benchmark.study.rows[row].description);
  inspected_row inspected(gpu, benchmark.rows[row]);
  for (std::size_t pair = 0; pair < benchmark.variants.size(); ++pair) {
    const both<std::string>& names = benchmark.variants[pair];
    for (std::size_t side = 0; side < 2; ++side) {
      if (inspected.offers(side, names[side]) && !inspected.offers(1 - side, names[1 - side]))
        write_unpaired(unpaired, side, {name, names[side]});
    }
    inspection found{.study = benchmark.study.description.name, .row = row, .pair = pair};
    try {
      inspected.inspect(names, found);
    } catch (const std::runtime_error&) {
      // The timed processes report a failure, unless it is a kernel's fault, after which nothing runs.
      if (!gpu.is_healthy()) throw;
    }
    write(file, found);
  }
}

}  // namespace

void inspect_sides(const fs::path& folder, const std::string& filter) {
  std::unique_ptr<device> gpu;
  try {
    gpu = open_device();
  } catch (const std::runtime_error&) {
    if (gpu_architecture()) throw;
    return;
  }
  const name_filter wanted(filter);
  const paired_sides sides = load_sides(folder);
  std::ostringstream file, unpaired;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const unpaired_case& one : sides.unpaired[side]) {
      if (wanted.matches(one.row)) write_unpaired(unpaired, side, one);
    }
  }
  double rows = 0;
  for (const paired_benchmark& benchmark : sides.benchmarks) rows += static_cast<double>(benchmark.rows.size());
  progress bar("Comparing the outputs", rows);
  for (const paired_benchmark& benchmark : sides.benchmarks) {
    for (std::size_t row = 0; row < benchmark.rows.size(); ++row, bar.advance()) {
      const std::string name = row_name(benchmark.study.description, benchmark.study.rows[row].description);
      try {
        if (wanted.matches(name)) inspect_row(*gpu, benchmark, row, file, unpaired);
      } catch (const harness::skip_row&) {
        for (std::size_t side = 0; side < 2; ++side) {
          if (!skips(*gpu, benchmark.rows[row][side])) write_unpaired(unpaired, side, {name});
        }
      } catch (const std::bad_alloc&) {
        // The set-ups could not be compared, so the sides get separate buffers.
        write(file, {benchmark.study.description.name, row, 0, agreement::apart, "there is no room to compare them"});
      } catch (const std::runtime_error& error) {
        throw std::runtime_error(name + ": " + error.what());
      }
    }
  }
  write_atomically(unpaired_file_in(folder), unpaired.view());
  write_atomically(file_in(folder), file.view());
}

std::optional<inspections> read_inspections(const fs::path& folder) {
  if (!fs::exists(file_in(folder))) return std::nullopt;
  std::istringstream file(read_file(file_in(folder)));
  inspections all;
  int outputs = 0;
  for (inspection one; file >> one.study >> one.row >> one.pair >> outputs >> std::quoted(one.why);
       all.paired.push_back(one)) {
    one.outputs = static_cast<agreement>(outputs);
    for (std::vector<kernel_launch>& launches : one.launches) {
      std::size_t count = 0;
      file >> count;
      launches.resize(count);
      for (auto& [symbol, shape] : launches) file >> std::quoted(symbol) >> std::quoted(shape);
    }
  }
  std::istringstream unpaired(read_file(unpaired_file_in(folder)));
  std::string name;
  for (std::size_t side = 0; unpaired >> side >> std::quoted(name);) all.unpaired.at(side).push_back(name);
  return all;
}

}  // namespace lockstep::detail::ab
