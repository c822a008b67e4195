// The runtime's calls that launch or describe a kernel.
#include <regex.h>
#include <cstdlib>
#include <cstring>
#include <set>
#include <span>

#include "cudart/registry.hpp"
#include "cudart/runtime.hpp"
#include "device/scheduler.hpp"
#include "device/settings.hpp"
#include "interpreter/clusters.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {
namespace {

constexpr std::size_t shared_bytes_without_opt_in = std::size_t{48} * 1024;
constexpr unsigned largest_cluster = 8;

struct call_configuration {
  simt::launch_config config;
  const void* site;
};

// Of each <<<...>>> whose arguments are being evaluated.
thread_local std::vector<call_configuration> configurations;
thread_local const void* site_of_configuration = nullptr;

std::uint64_t limit_in(const char* variable_name) {
  const char* text = std::getenv(variable_name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : ~0ULL;
}

bool is_chosen(const kernel& code) {
  static const regex_t* const pattern = []() -> regex_t* {
    const char* text = std::getenv(kernel_variable);
    auto* compiled = new regex_t;
    return text != nullptr && regcomp(compiled, text, REG_EXTENDED | REG_NOSUB) == 0 ? compiled : nullptr;
  }();
  if (pattern == nullptr) return true;
  const bool matches = regexec(pattern, code.name.c_str(), 0, nullptr, 0) == 0;
  static auto* const noted = new std::set<const kernel*>;
  if (noted->insert(&code).second) write_record(matches ? chosen_record : unchosen_record, code.name, "");
  return matches;
}

// False for a launch that the user's limits leave out.
bool is_within_limits(const operation& work, const kernel& code) {
  static const std::uint64_t most_launches = limit_in(launches_variable), most_repeats = limit_in(repeats_variable);
  static std::uint64_t launches = 0;
  if (most_repeats != ~0ULL) {
    static auto* const repeats = new std::map<std::pair<const kernel*, std::string>, std::uint64_t>;
    // After a copy or a fill, the same launch may have new data to work on.
    static std::uint64_t copies_seen = 0;
    if (std::exchange(copies_seen, copies_and_fills) != copies_and_fills) repeats->clear();
    std::string key(static_cast<const char*>(work.arguments.get()) + sizeof(launch_header), code.parameter_bytes);
    for (const dim3& size : {work.config.grid, work.config.block})
      key.append(reinterpret_cast<const char*>(&size), sizeof(size));
    const std::uint64_t count = ++(*repeats)[{&code, key}];
    if (count == most_repeats + 1)
      note("left out further launches of " + code.name + " with the same arguments, so later results may be wrong");
    if (count > most_repeats) return false;
  }
  if (++launches <= most_launches) return true;
  shut_down();
  note("stopped the program after " + std::to_string(most_launches) + " launches");
  std::fflush(nullptr);
  std::_Exit(EXIT_SUCCESS);
}

std::size_t most_dynamic_bytes(const registered_kernel& named) {
  const std::size_t most = chosen.device.shared_bytes_per_block, own = std::min(most, named.code->static_shared_bytes);
  return std::min(most - own,
                  named.most_dynamic_shared_bytes.value_or(std::max(shared_bytes_without_opt_in, own) - own));
}

int most_threads_of(const function& entry) {
  const auto& [x, y, z] = entry.required_threads[0] != 0 ? entry.required_threads : entry.most_threads;
  return x == 0 ? chosen.device.threads_per_block
                : std::min(chosen.device.threads_per_block, static_cast<int>(x * y * z));
}

int resident_blocks_of(const registered_kernel& named, int threads, std::size_t dynamic_bytes) {
  return dynamic_bytes > most_dynamic_bytes(named)
             ? 0
             : resident_blocks(threads, named.code->static_shared_bytes + dynamic_bytes);
}

unsigned blocks_on_device(const registered_kernel& named, const cudaLaunchConfig_t& given) {
  const auto threads = static_cast<int>(given.blockDim.x * given.blockDim.y * given.blockDim.z);
  return static_cast<unsigned>(chosen.device.multiprocessors *
                               resident_blocks_of(named, threads, given.dynamicSmemBytes));
}

// The limits that the kernel itself sets. The device's are checked on submission.
launch_result check_kernel_limits(const registered_kernel& named, const simt::launch_config& config,
                                  const launch_header& header) {
  const dim3 block = config.block, grid = config.grid, cluster = header.cluster;
  const std::uint64_t threads = std::uint64_t{block.x} * block.y * block.z;
  const auto& required = named.code->entry.required_threads;
  if (header.dynamic_shared_bytes > most_dynamic_bytes(named)) {
    return {cudaErrorInvalidValue,
            "that is more shared memory than the kernel may use (beyond 48 KiB it needs cudaFuncSetAttribute)"};
  }
  if (threads <= 1024 && (threads > static_cast<std::uint64_t>(most_threads_of(named.code->entry)) ||
                          (required[0] != 0 && required != std::array{block.x, block.y, block.z}))) {
    return {cudaErrorInvalidValue, "the block does not fit the kernel's launch bounds"};
  }
  if (header.cluster_size() - 1 >= 2 * largest_cluster ||
      grid.x % cluster.x + grid.y % cluster.y + grid.z % cluster.z != 0) {
    return {cudaErrorInvalidClusterSize, "the cluster is empty or too large, or does not divide the grid"};
  }
  if (header.cluster_size() > largest_cluster) refuse("clusters of more than 8 blocks");
  const int places = chosen.device.multiprocessors * resident_blocks(static_cast<int>(threads), config.shared_bytes);
  if (places != 0 && static_cast<unsigned>(places) < header.cluster_size()) {
    const lack_of_room lack = judge_lack_of_room(config, header.cluster_size());
    refuse(formatted("a cluster that the simulated device cannot hold at once%s; raise --multiprocessors", lack.remark),
           "", lack.remedies);
  }
  return {cudaSuccess};
}

// Cooperative groups keep their grid barrier in zeroed memory that the driver provides.
allocation make_grid_workspace(const void* site) {
  constexpr std::size_t bytes = 8;
  allocation memory = reserve_allocation(bytes, cudaMemoryTypeDevice, site);
  begin_life(*memory);
  clear_memory(memory->address(), bytes);
  return memory;
}

cudaError_t launch_kernel(const void* host_function, simt::launch_config config, std::optional<dim3> cluster,
                          void** arguments, const void* site) {
  return runtime_call([&] {
    const registered_kernel* named = find_kernel(host_function);
    if (named == nullptr) return cudaErrorInvalidDeviceFunction;
    kernel& code = *named->code;
    reading_ptx([&] { code.root(); });
    if (named->required_cluster.x != 0) cluster = named->required_cluster;
    const allocation workspace = config.cooperative ? make_grid_workspace(site) : nullptr;
    // The header, the parameters, and room to read the last of them as a whole word.
    auto* const header = new launch_header[2 + (code.parameter_bytes + sizeof(word)) / sizeof(launch_header)];
    *header = {&code,
               config.shared_bytes,
               cluster.value_or(1),
               cluster.has_value(),
               is_chosen(code),
               workspace ? workspace->address() : nullptr};
    for (std::size_t i = 0; i < code.parameters.size(); ++i) {
      std::memcpy(reinterpret_cast<std::byte*>(header + 1) + code.parameters[i].begin, arguments[i],
                  code.parameters[i].bytes);
    }
    config.shared_bytes += code.static_shared_bytes;
    operation work{.type = cudaGraphNodeTypeKernel,
                   .site = site,
                   .kernel = &code,
                   .arguments = {header, [workspace](launch_header* all) { delete[] all; }},
                   .config = config};
    if (const launch_result refusal = check_kernel_limits(*named, config, *header); refusal.code != cudaSuccess) {
      report_refused_launch(work, refusal.cause, refusal.remedies);
      return refusal.code;
    }
    const CUstream_st* stream = find_stream(config.stream);
    if (stream != nullptr && !stream->capturing && !is_within_limits(work, code)) return cudaSuccess;
    static bool has_launched = false;
    if (!std::exchange(has_launched, true)) write_record(launched_record, "", "");
    return submit_launch(std::move(work)).code;
  });
}

template <class Call>
cudaError_t with_kernel(const void* host_function, Call call) {
  return runtime_call([&] {
    registered_kernel* named = find_kernel(host_function);
    return named == nullptr ? cudaErrorInvalidDeviceFunction : call(*named);
  });
}

}  // namespace
}  // namespace lockstep::detail::ptx

using namespace lockstep::detail::ptx;

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  configurations.push_back({{grid, block, shared_bytes, stream}, __builtin_return_address(0)});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, cudaStream_t* stream) {
  if (configurations.empty()) return remembered(cudaErrorMissingConfiguration);
  const auto [config, site] = configurations.back();
  configurations.pop_back();
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(config.grid, config.block, config.shared_bytes, config.stream);
  site_of_configuration = site;
  return cudaSuccess;
}

// The handle of a kernel is the address of its host function.
cudaError_t __cudaGetKernel(const void** handle, const void* host_function) {
  *handle = host_function;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                               cudaStream_t stream) {
  return launch_kernel(handle, {grid, block, shared_bytes, stream}, std::nullopt, arguments, site_of_configuration);
}

}  // extern "C"

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* host_function) {
  *handle = static_cast<cudaKernel_t>(const_cast<void*>(host_function));
  return with_kernel(host_function, [](registered_kernel&) { return cudaSuccess; });
}

cudaError_t cudaLaunchKernel(const void* host_function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  return launch_kernel(host_function, {grid, block, shared_bytes, stream}, std::nullopt, arguments,
                       __builtin_return_address(0));
}

cudaError_t cudaLaunchCooperativeKernel(const void* host_function, dim3 grid, dim3 block, void** arguments,
                                        std::size_t shared_bytes, cudaStream_t stream) {
  return launch_kernel(host_function, {grid, block, shared_bytes, stream, true}, std::nullopt, arguments,
                       __builtin_return_address(0));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* given, const void* host_function, void** arguments) {
  lockstep::simt::launch_config config{given->gridDim, given->blockDim, given->dynamicSmemBytes, given->stream};
  std::optional<dim3> cluster;
  for (const auto& [id, padding, value] : std::span(given->attrs, given->numAttrs)) {
    switch (id) {
      case cudaLaunchAttributeCooperative:
        config.cooperative = value.cooperative != 0;
        break;
      case cudaLaunchAttributeProgrammaticStreamSerialization:
        config.dependent = value.programmaticStreamSerializationAllowed != 0;
        break;
      case cudaLaunchAttributeClusterDimension:
        cluster = dim3(value.clusterDim.x, value.clusterDim.y, value.clusterDim.z);
        break;
      case cudaLaunchAttributeIgnore:  // this and the next change only the speed
      case cudaLaunchAttributeAccessPolicyWindow:
      case cudaLaunchAttributeClusterSchedulingPolicyPreference:
      case cudaLaunchAttributePriority:
      case cudaLaunchAttributeMemSyncDomain:
      case cudaLaunchAttributeMemSyncDomainMap:
      case cudaLaunchAttributePreferredSharedMemoryCarveout:
        break;
      default:
        refuse("the launch attribute number " + std::to_string(id), source_lines(__builtin_return_address(0)));
    }
  }
  return launch_kernel(host_function, config, cluster, arguments, __builtin_return_address(0));
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* host_function) {
  return with_kernel(host_function, [&](const registered_kernel& named) {
    *attributes = {};
    attributes->sharedSizeBytes = named.code->static_shared_bytes;
    attributes->maxThreadsPerBlock = most_threads_of(named.code->entry);
    attributes->numRegs = 32;  // PTX does not tell, and with so few they never limit the occupancy
    attributes->ptxVersion = named.code->entry.home->target;
    attributes->binaryVersion = chosen.device.compute_capability;
    attributes->maxDynamicSharedSizeBytes = static_cast<int>(most_dynamic_bytes(named));
    attributes->preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    attributes->requiredClusterWidth = static_cast<int>(named.required_cluster.x);
    attributes->requiredClusterHeight = static_cast<int>(named.required_cluster.y);
    attributes->requiredClusterDepth = static_cast<int>(named.required_cluster.z);
    return cudaSuccess;
  });
}

cudaError_t cudaFuncSetAttribute(const void* host_function, cudaFuncAttribute attribute, int value) {
  return with_kernel(host_function, [&](registered_kernel& named) {
    if (attribute >= cudaFuncAttributeRequiredClusterWidth && attribute <= cudaFuncAttributeRequiredClusterDepth) {
      refuse("a cluster's size set by cudaFuncSetAttribute");
    }
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    const auto bytes = static_cast<std::size_t>(value);
    if (value < 0 || named.code->static_shared_bytes + bytes > chosen.device.shared_bytes_per_block)
      return cudaErrorInvalidValue;
    named.most_dynamic_shared_bytes = bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* host_function) {
  return with_kernel(host_function, [&](const registered_kernel& named) {
    *name = named.symbol.c_str();
    return cudaSuccess;
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* host_function, cudaSharedMemConfig /*bank_size*/) {
  return with_kernel(host_function, [](registered_kernel&) { return cudaSuccess; });
}

cudaError_t cudaFuncSetCacheConfig(const void* host_function, cudaFuncCache /*preference*/) {
  return with_kernel(host_function, [](registered_kernel&) { return cudaSuccess; });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* host_function, int threads,
                                                          std::size_t shared_bytes) {
  return with_kernel(host_function, [&](const registered_kernel& named) {
    *blocks = resident_blocks_of(named, threads, shared_bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* host_function, int threads,
                                                                   std::size_t shared_bytes, unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, host_function, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* host_function, int blocks,
                                                      int threads) {
  return with_kernel(host_function, [&](const registered_kernel& named) {
    if (blocks < 1 || resident_blocks_of(named, threads, 0) < blocks) return cudaErrorInvalidValue;
    const std::size_t share = chosen.device.shared_bytes_per_multiprocessor / static_cast<std::size_t>(blocks);
    *bytes = std::min(share - named.code->static_shared_bytes, most_dynamic_bytes(named));
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* host_function,
                                                 const cudaLaunchConfig_t* given) {
  return with_kernel(host_function, [&](const registered_kernel& named) {
    const dim3 required = named.required_cluster;
    const unsigned most = std::min(largest_cluster, std::bit_floor(blocks_on_device(named, *given)));
    *size = static_cast<int>(required.x != 0 ? required.x * required.y * required.z : most);
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* host_function, const cudaLaunchConfig_t* given) {
  return with_kernel(host_function, [&](const registered_kernel& named) {
    dim3 size = named.required_cluster;
    for (const auto& [id, padding, value] : std::span(given->attrs, given->numAttrs)) {
      if (id == cudaLaunchAttributeClusterDimension)
        size = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    }
    const unsigned blocks = size.x * size.y * size.z;
    if (blocks == 0) return cudaErrorInvalidClusterSize;
    *clusters = static_cast<int>(blocks_on_device(named, *given) / blocks);
    return cudaSuccess;
  });
}
