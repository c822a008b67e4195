// The calls that nvcc's generated code makes before main(). NVIDIA's crt/host_runtime.h declares them.
#include "cudart/registry.hpp"

#include <link.h>

#include <cstring>
#include <deque>
#include <span>

#include "cudart/runtime.hpp"
#include "device/settings.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/host_races.hpp"
#include "interpreter/memory.hpp"
#include "ptx/fat_binary.hpp"

namespace lockstep::detail::ptx {

struct fat_binary_wrapper {
  std::uint32_t magic, version;
  const char* fat_binary;
  const char* const* unlinked;  // in version 2, which is that of relocatable device code; ends with null
};

struct registered_binary {
  const fat_binary_wrapper* wrapper;
  // simulator::set_device() can change which PTX runs. Like another GPU's, that has variables of its own.
  std::map<int, std::unique_ptr<program>> by_architecture = {};
  std::map<int, program*> by_capability = {};
  bool has_managed_variables = false;
};

namespace {

struct registered_variable {
  registered_binary* binary;
  std::string symbol;
};

struct registrations {
  std::deque<registered_binary> binaries;
  std::unordered_map<const void*, registered_kernel> kernels;
  std::unordered_map<const void*, registered_variable> variables;
  std::vector<allocation> variable_memory;
};

registrations& registered() {
  static auto* const one = new registrations;
  return *one;
}

// Each variable is an allocation of its own, and so has bounds and a shadow.
std::byte* allocate_variable(const variable& declared) {
  const allocation memory =
      reserve_allocation(declared.bytes, declared.is_managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice,
                         site_of_declaration(declared));
  if (!memory || declared.alignment > 256)
    throw unsupported("a variable as large or as strictly aligned as " + variable_name(declared.name));
  begin_life(*memory);
  clear_memory(memory->address(), declared.bytes);
  registered().variable_memory.push_back(memory);
  if (declared.is_managed) watch_variable(*memory);
  return static_cast<std::byte*>(memory->address());
}

// From an address to the end of the loaded segment that holds it, so that a damaged size leads nowhere else.
std::string_view loaded_bytes_from(const void* start) {
  const auto* const first = static_cast<const char*>(start);
  std::string_view found(first, first);
  const auto search = [](dl_phdr_info* object, std::size_t, void* result) {
    auto& bytes = *static_cast<std::string_view*>(result);
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const std::uintptr_t within = number_of(bytes.data()) - object->dlpi_addr - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && within < segment.p_memsz) bytes = {bytes.data(), segment.p_memsz - within};
    }
    return 0;
  };
  dl_iterate_phdr(search, &found);
  return found;
}

program& program_of(registered_binary& binary) {
  program*& known = binary.by_capability[chosen.device.compute_capability];
  if (known != nullptr) return *known;
  constexpr std::uint32_t wrapper_magic = 0x466243b1;
  if (binary.wrapper->magic != wrapper_magic)
    throw malformed("the program registers something that is not a fat binary");
  std::vector<const char*> parts;
  for (const char* const* next = binary.wrapper->unlinked; binary.wrapper->version == 2 && *next != nullptr; ++next)
    parts.push_back(*next);
  if (parts.empty()) parts.push_back(binary.wrapper->fat_binary);
  std::unique_ptr<program>& linked =
      binary.by_architecture[architecture_of_ptx(loaded_bytes_from(parts.front()), chosen.device.compute_capability)];
  if (linked) return *(known = linked.get());
  if (binary.has_managed_variables)
    throw unsupported("a change to the PTX of another architecture, in a file with a managed variable");
  linked = std::make_unique<program>(allocate_variable);
  for (const char* part : parts) {
    std::optional<std::string> text = ptx_of_fat_binary(loaded_bytes_from(part), chosen.device.compute_capability);
    // The device runtime, which nvcc links into all relocatable code, is what defines this.
    if (text && text->find("__cudaCDP2GetErrorName(") == std::string::npos) linked->add(parse_module(std::move(*text)));
  }
  return *(known = linked.get());
}

std::byte* address_of_variable(const registered_variable& named) {
  std::byte* address = nullptr;
  reading_ptx([&] {
    program& linked = program_of(*named.binary);
    const auto [home, declared] = linked.find_variable(nullptr, named.symbol);
    if (declared == nullptr)
      throw unsupported("the variable " + variable_name(named.symbol) + ", for which the program holds no PTX");
    address = linked.address_of(*home, *declared);
  });
  return address;
}

}  // namespace

void reading_ptx(const std::function<void()>& action) {
  try {
    action();
  } catch (const unsupported& what) {
    refuse(what.what());
  } catch (const malformed& what) {
    reject_program(what.what());
  }
}

registered_kernel* find_kernel(const void* host_function) {
  const auto found = registered().kernels.find(host_function);
  if (found == registered().kernels.end()) return nullptr;
  registered_kernel& named = found->second;
  reading_ptx([&] {
    program& linked = program_of(*named.binary);
    named.code = named.code_by_program[&linked];
    if (named.code != nullptr) return;
    const function* entry = linked.find_function(nullptr, named.symbol);
    if (entry == nullptr || !entry->is_entry) {
      throw unsupported("machine code. The program holds no PTX for the kernel " + demangled(named.symbol.c_str()) +
                        ": build it with -arch=compute_90");
    }
    // Never freed: a launch that has ended may still be asked for the name of an unloaded library's kernel.
    named.code = named.code_by_program[&linked] = new kernel(linked, *entry);
    named.required_cluster = {entry->required_cluster[0], entry->required_cluster[1], entry->required_cluster[2]};
  });
  return &named;
}

const void* host_function_for(const kernel& code) {
  const auto found = std::ranges::find(registered().kernels, &code, [](const auto& each) { return each.second.code; });
  return found != registered().kernels.end() ? found->first : nullptr;
}

const allocation_state* find_symbol(const void* host_variable) {
  const auto found = registered().variables.find(host_variable);
  if (found != registered().variables.end()) return allocation_at(address_of_variable(found->second));
  // A managed variable has one address for the host and the device.
  const allocation_state* home = allocation_at(host_variable);
  return home != nullptr && declaration_at(home->allocated_at) != nullptr && home->address() == host_variable ? home
                                                                                                              : nullptr;
}

}  // namespace lockstep::detail::ptx

using namespace lockstep::detail::ptx;

extern "C" {

registered_binary* __cudaRegisterFatBinary(const fat_binary_wrapper* wrapper) {
  const device_lock lock;
  return &registered().binaries.emplace_back(registered_binary{wrapper});
}

void __cudaRegisterFatBinaryEnd(registered_binary* /*binary*/) {}
char __cudaInitModule(registered_binary* /*binary*/) { return 1; }

// At exit, and when a library with kernels is unloaded.
void __cudaUnregisterFatBinary(registered_binary* /*binary*/) { shut_down(); }

void __cudaRegisterFunction(registered_binary* binary, const void* host_function, char* /*device_function*/,
                            const char* symbol) {
  const device_lock lock;
  registered().kernels[host_function] = {binary, symbol};
}

void __cudaRegisterVar(registered_binary* binary, const void* host_variable, char* /*device_address*/,
                       const char* symbol) {
  const device_lock lock;
  registered().variables[host_variable] = {binary, symbol};
}

void __cudaRegisterManagedVar(registered_binary* binary, void** host_pointer, char* /*device_address*/,
                              const char* symbol) {
  const device_lock lock;
  *host_pointer = address_of_variable({binary, symbol});
  binary->has_managed_variables = true;
}

}  // extern "C"
