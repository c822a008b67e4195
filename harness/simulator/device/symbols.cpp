#include "device/symbols.hpp"

#include <backtrace.h>
#include <cxxabi.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>
#include <string_view>

#include "device/address_space.hpp"
#include "device/interpreter_calls.hpp"

namespace lockstep::detail::engine {
namespace {

// A site with this bit points to return addresses, the innermost first. No host address has it.
constexpr std::uintptr_t chain_tag = std::uintptr_t{1} << 60;
using call_chain = std::array<std::uintptr_t, 3>;

// Missing debug information leaves a report without lines, which source_lines() then says.
void ignore_error(void* /*data*/, const char* /*message*/, int /*code*/) {}

backtrace_state* debug_information() {
  static backtrace_state* const state = backtrace_create_state(nullptr, 1, ignore_error, nullptr);
  return state;
}

std::string without_signature(std::string name) {
  if (!name.ends_with(')')) return name;
  // Backwards, to the parenthesis that opens the parameters and on to the space after the return type.
  std::size_t end = name.size();
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    if (name[i] == ')' || name[i] == '>') ++depth;
    if (name[i] == '(' || name[i] == '<') --depth;
    if (depth == 0 && end == name.size()) end = i;
    if (depth == 0 && name[i] == ' ') return name.substr(i + 1, end - i - 1);
  }
  return name.substr(0, end);
}

int add_line(void* text, std::uintptr_t /*address*/, const char* file, int line, const char* /*function*/) {
  if (file == nullptr) return 0;
  const std::string_view path = file;
  if (path.find("include/lockstep/testing/") != std::string_view::npos) return 0;
  std::string& lines = *static_cast<std::string*>(text);
  lines.append(lines.empty() ? "      at " : "      in ").append(path).append(":" + std::to_string(line) + "\n");
  return 0;
}

}  // namespace

std::string demangled(const char* symbol) {
  // With -rdc=true, nvcc puts the file's name before a static function's.
  const std::string_view whole = symbol;
  if (whole.starts_with("__nv_static_") && whole.find("__Z") != std::string_view::npos) symbol += whole.find("__Z") + 1;
  const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                         std::free);
  return name && std::string_view(symbol).starts_with("_Z") ? without_signature(name.get()) : symbol;
}

std::string source_lines(const void* site) {
  if (site == nullptr) return "";
  std::string lines = ptx::device_lines(site);
  if (!lines.empty()) return lines;
  const call_chain chain = (number_of(site) & chain_tag) != 0
                               ? *reinterpret_cast<const call_chain*>(number_of(site) & ~chain_tag)
                               : call_chain{number_of(site)};
  for (const std::uintptr_t address : chain) {
    if (address != 0) backtrace_pcinfo(debug_information(), address - 1, add_line, ignore_error, &lines);
    if (!std::string_view(lines).substr(0, lines.rfind(':')).ends_with("/cuda_runtime.h")) break;
  }
  return lines.empty() ? "      at a place without line information\n" : lines;
}

const void* with_callers(const void* site) {
  call_chain chain{number_of(site)};
  struct search {
    call_chain& chain;
    std::size_t found = 0;
  } made{chain};
  const auto add_frame = [](void* data, std::uintptr_t address) {
    auto& [frames, found] = *static_cast<search*>(data);
    if (found != 0 || address + 1 == frames[0]) frames[found++] = address + 1;
    return found == frames.size() ? 1 : 0;
  };
  backtrace_simple(debug_information(), 0, add_frame, ignore_error, &made);
  static auto* const chains = new std::set<call_chain>;
  return pointer_to(number_of(&*chains->insert(chain).first) | chain_tag);
}

std::string source_lines_and_callers(const void* site) {
  if (site == nullptr) return "";
  const auto add_frame = [](void* text, std::uintptr_t address, const char* file, int line, const char* function) {
    Dl_info library{};
    dladdr(pointer_to(address), &library);
    const auto holds = [](const char* text, const char* part) {
      return text != nullptr && std::strstr(text, part) != nullptr;
    };
    if (!holds(file, "/include/c++/") && !holds(library.dli_fname, "/libc.so"))
      add_line(text, address, file, line, function);
    const bool is_enough = std::ranges::count(*static_cast<std::string*>(text), '\n') >= 16;
    return is_enough || (function != nullptr && std::string_view(function) == "main") ? 1 : 0;
  };
  std::string stack;
  backtrace_full(debug_information(), 0, add_frame, ignore_error, &stack);
  // The frames before the site's are the runtime's, and those of nvcc's generated code.
  const std::string own = source_lines(site);
  const std::string outermost = own.substr(own.rfind("      ") + std::string_view("      at ").size());
  const std::size_t found = stack.find(outermost);
  return found == std::string::npos ? own : own + stack.substr(found + outermost.size());
}

}  // namespace lockstep::detail::engine
