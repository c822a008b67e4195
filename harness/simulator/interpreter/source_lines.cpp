#include "interpreter/source_lines.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <deque>
#include <filesystem>

#include "device/symbols.hpp"
#include "ptx/inlined_calls.hpp"

namespace lockstep::detail::ptx {
namespace {

std::deque<call_frame>& frames() {
  static auto* const by_first_site = new std::deque<call_frame>;
  return *by_first_site;
}

// The optimiser gives line 0 to what it has merged from several lines. The nearest line before it is then the best
// hint.
std::int32_t nearest_location(const function_body& body, std::int32_t location) {
  while (location > 0 && body.locations[static_cast<std::size_t>(location)].line == 0) --location;
  return location;
}

void add_lines(std::vector<std::string>& lines, const function& source, const statement* written) {
  if (written == nullptr || written->location < 0) {
    const char* remark = source.home->files.empty() ? " (build with -lineinfo for its lines)" : "";
    lines.push_back(demangled(std::string(source.name).c_str()) + remark);
    return;
  }
  const function_body& body = source.body();
  const auto add = [&](const source_location& place, const char* remark) {
    const auto file = source.home->files.find(place.file);
    const std::filesystem::path path = file != source.home->files.end() ? file->second : "?";
    lines.push_back(path.lexically_normal().string() + ":" + std::to_string(place.line) + remark);
  };
  for (std::int32_t next = written->location; next >= 0;) {
    const std::int32_t nearest = nearest_location(body, next);
    const source_location& place = body.locations[static_cast<std::size_t>(nearest)];
    add(place, nearest != next ? " or near it" : "");
    next = place.inlined_at;
  }
  if (!source.home->is_debug) return;
  for (const source_location& caller :
       inlined_calls_around(source, static_cast<std::size_t>(written - body.statements.data())))
    add(caller, "");
}

}  // namespace

const call_frame& keep_frame(call_frame made) {
  if (frames().size() == std::size_t{1} << 22) throw unsupported("a program with over 4 million chains of calls");
  made.first_site = frames().empty() ? 0 : frames().back().first_site + frames().back().code->ops.size();
  return frames().emplace_back(std::move(made));
}

std::pair<const call_frame*, std::uint32_t> instruction_at(const void* site) {
  const std::uint64_t number = (number_of(site) & ~instruction_tag) / 4;
  const call_frame& frame = *std::prev(std::ranges::upper_bound(frames(), number, {}, &call_frame::first_site));
  return {&frame, static_cast<std::uint32_t>(number - frame.first_site)};
}

const op& op_at(const void* site) {
  const auto [frame, index] = instruction_at(site);
  return frame->code->ops[index];
}

bool is_volatile_access(const void* site) { return op_at(site).is_volatile; }
bool uses_old_value(const void* site) { return op_at(site).uses_old_value; }

bool is_in_emulated_atomic(const void* site) {
  static auto* const known = new std::unordered_map<const void*, bool>;
  const auto [answer, is_new] = known->try_emplace(site, false);
  if (is_new) answer->second = device_lines(site).find("/cuda_ptx_derived.h:") != std::string::npos;
  return answer->second;
}

std::string variable_name(std::string_view symbol) {
  // The optimiser splits an array into NAME_$_0 and so on.
  std::string name(symbol.substr(0, symbol.find("_$_")));
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                          std::free);
  if (!plain || !name.starts_with("_Z")) return name;
  name = plain.get();
  const std::size_t scope = name.rfind(")::");
  return scope == std::string::npos ? name : name.substr(scope + 3);
}

std::string kernel_name(const void* code) { return static_cast<const kernel*>(code)->name; }

std::string device_lines(const void* site) {
  if (const variable* declared = declaration_at(site)) {
    return "      as the variable " + variable_name(declared->name) + "\n";
  }
  if ((number_of(site) & instruction_tag) == 0) return "";
  std::vector<std::string> lines;
  for (auto [frame, index] = instruction_at(site); frame != nullptr; index = frame->call_index, frame = frame->caller) {
    add_lines(lines, *frame->code->source, frame->code->ops[index].source);
  }
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "      at " : "      in ") + line + "\n";
  return text;
}

}  // namespace lockstep::detail::ptx
