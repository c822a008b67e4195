#include "sass/uncompiled.hpp"

#include <algorithm>

#include "sass/names.hpp"
#include "support/architecture.hpp"
#include "support/digest.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

// What follows a heading such as "Fatbin ptx code:".
struct listed_module {
  std::string_view kind;  // elf, ptx or nvvm
  std::string_view architecture;
  int virtual_architecture = 0;         // that a cubin was compiled from, if a kernel's header says
  std::string_view options;             // for ptxas
  std::vector<std::string_view> lines;  // of PTX, without comments and debugging information
};

std::vector<listed_module> modules_in(std::string_view text) {
  std::vector<listed_module> modules;
  bool is_code = false;
  while (!text.empty()) {
    std::string_view line =
        text.substr(0, std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = trimmed(line);
    if (consume(line, "Fatbin ")) {
      modules.push_back({.kind = take_until(line, ' ')});
      is_code = false;
    } else if (modules.empty()) {
      continue;
    } else if (consume(line, "arch = ")) {
      modules.back().architecture = line;
    } else if (consume(line, "ptxasOptions =")) {
      modules.back().options = line;
    } else if (line.starts_with(".headerflags")) {
      constexpr std::string_view flag = "_SM(EF_CUDA_SM";
      if (const std::size_t at = line.find(flag); at != std::string_view::npos) {
        line.remove_prefix(at + flag.size());
        modules.back().virtual_architecture = architecture_number("sm_" + std::string(take_until(line, ')')));
      }
    } else if (modules.back().kind == "ptx") {
      if (line.starts_with(".section") || line.starts_with("member ")) is_code = false;
      if (line.starts_with(".target")) is_code = true;
      line = trimmed(line.substr(0, line.find("//")));
      const std::string_view directive = line.substr(0, line.find_first_of(" \t"));
      if (is_code && !line.empty() && directive != ".loc" && directive != ".file") modules.back().lines.push_back(line);
    }
  }
  return modules;
}

bool is_symbol_character(char c) { return is_word_character(c) || c == '$' || c == '%'; }

class ptx_digest {
 public:
  // Its own symbol is also the start of its parameters' names.
  explicit ptx_digest(std::string_view own_symbol = {}) : own_symbol_(own_symbol) {}

  void add(std::string_view line) {
    // It only counts registers, of which the optimiser leaves many unused.
    if (line.starts_with(".reg") && contains(line, "<")) return;
    while (!line.empty()) {
      const std::string_view word(line.begin(), std::ranges::find_if_not(line, is_symbol_character));
      const std::string_view piece = word.empty() ? line.substr(0, 1) : word;
      line.remove_prefix(piece.size());
      if (!is_blank(piece[0])) value = digest_of(plain(piece), value);
    }
  }

  std::uint64_t value = 0;

 private:
  std::string plain(std::string_view word) {
    if (!own_symbol_.empty() && consume(word, own_symbol_)) return "this kernel" + std::string(word);
    const std::string_view stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
    const bool is_register = stem != word && (stem == "%p" || stem == "%r" || stem == "%rs" || stem == "%rd" ||
                                              stem == "%rq" || stem == "%f" || stem == "%fd");
    if (!is_register && !word.starts_with("$L__")) return demangled(word);
    const std::size_t number = numbers_.try_emplace(word, numbers_.size()).first->second;
    return std::string(is_register ? stem : "$L") + std::to_string(number);
  }

  std::string_view own_symbol_;
  std::map<std::string_view, std::size_t> numbers_;  // in order of appearance
};

// All outside the kernels, such as device functions and variables, counts towards each kernel.
void add_ptx(const listed_module& module, const std::string& target, std::set<uncompiled_code>& found) {
  ptx_digest shared;
  bool has_shared_code = false;
  for (const std::string_view option : split(module.options, " ")) {
    if (option != "--generate-line-info") shared.add(option);
  }
  std::vector<std::pair<std::string, ptx_digest>> kernels;
  bool is_in_kernel = false;
  std::ptrdiff_t depth = 0;
  for (const std::string_view line : module.lines) {
    if (const std::size_t at = line.find(".entry "); at != std::string_view::npos) {
      const std::string_view rest = trimmed(line.substr(at + 7));
      const std::string_view symbol(rest.begin(), std::ranges::find_if_not(rest, is_symbol_character));
      kernels.emplace_back(demangled(symbol), ptx_digest(symbol));
      is_in_kernel = true;
    }
    (is_in_kernel ? kernels.back().second : shared).add(line);
    has_shared_code |= !is_in_kernel && !line.starts_with(".target") && !line.starts_with(".address_size");
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    if (depth == 0 && (line.ends_with('}') || line.ends_with(';'))) is_in_kernel = false;
  }
  for (const auto& [name, own] : kernels) found.insert({target, name, own.value + shared.value});
  if (kernels.empty() && has_shared_code) found.insert({target, "", shared.value});
}

}  // namespace

std::set<uncompiled_code> uncompiled_in_listing(std::string_view text) {
  const std::vector<listed_module> modules = modules_in(text);
  // A listing does not say which cubin came from which module. With as many cubins as modules, none is left over.
  std::map<std::pair<std::string_view, std::string_view>, int> counts;
  for (const listed_module& module : modules) {
    const int source = module.virtual_architecture;
    if (source == 0 || source == architecture_number(module.architecture)) ++counts[{module.kind, module.architecture}];
  }

  std::set<uncompiled_code> found;
  for (const listed_module& module : modules) {
    std::string_view number = module.architecture;
    if (counts[{module.kind, number}] <= counts[{"elf", number}] || !consume(number, "sm_")) continue;
    const std::string target = (module.kind == "ptx" ? "compute_" : "lto_") + std::string(number);
    if (module.lines.empty()) {
      found.insert({.target = target});
    } else {
      add_ptx(module, target, found);
    }
  }
  return found;
}

}  // namespace lockstep::detail::sass
