#include "building/flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <stdexcept>

#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// Refuses a flag that nvcc's shell would run or expand. nvcc puts a macro's definition in double quotes, and does not
// quote at all what it passes on to other tools.
void require_inert(const std::string& word, bool is_macro) {
  const bool may_end_quotes = contains(word, "\\\"") || contains(word, "\\\\") || word.ends_with('\\');
  const std::size_t at = word.find_first_of(is_macro && !may_end_quotes ? "$`\n" : "$`\n;&|<>()");
  if (at == std::string::npos) return;
  throw std::runtime_error(fmt::format("{}: nvcc would hand the '{}' in this flag to a shell", word, word[at]));
}

// nvcc takes a list with commas, unless it is in quotes. Users also expect the name of an existing file to work.
std::vector<std::filesystem::path> paths_in(std::string_view list) {
  if (list.size() > 1 && list.starts_with('"') && list.ends_with('"')) return {list.substr(1, list.size() - 2)};
  if (std::error_code ignored; std::filesystem::exists(list, ignored)) return {list};
  const std::vector<std::string_view> pieces = split(list, ",");
  return {pieces.begin(), pieces.end()};
}

// The name of the option in a word such as -Ifolder or --name=value.
std::string option_in(const std::string& word) {
  if (word.starts_with("-I") || word.starts_with("-L") || word.starts_with("-D")) return word.substr(0, 2);
  return word.substr(0, word.find('='));
}

bool is_prebuilt(const std::filesystem::path& file) {
  return is_one_of(file.extension().string(), {".o", ".a", ".so", ".ptx", ".cubin", ".fatbin"});
}

}  // namespace

std::vector<std::string> split_flags(std::string_view text) {
  std::vector<std::string> found(1);
  char quote = 0;
  for (const char c : text) {
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      found.emplace_back();
    } else {
      found.back() += c;
    }
  }
  if (quote != 0) throw std::runtime_error(fmt::format("flags:{} has a quote that is not closed", text));
  std::erase(found, "");
  return found;
}

bool is_source(const std::filesystem::path& file) {
  return is_one_of(file.extension().string(), {".cu", ".cpp", ".cc", ".cxx", ".c"});
}

bool is_source_or_header(const std::filesystem::path& file) {
  return is_source(file) || is_one_of(file.extension().string(), {".cuh", ".h", ".hpp", ".hh", ".hxx", ".inl", ".inc"});
}

nvcc_flags parse_flags(const std::vector<std::string>& words) {
  static const std::map<std::string, std::string> path_options{
      {"-I", "-I"}, {"--include-path", "-I"}, {"-isystem", "-isystem"}, {"--system-include", "-isystem"},
      {"-L", "-L"}, {"--library-path", "-L"}, {"-include", "-include"}, {"--pre-include", "-include"}};
  nvcc_flags flags;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-') && (is_source(word) || is_prebuilt(word))) {
      (is_source(word) ? flags.sources : flags.prebuilt).emplace_back(plain_path(word));
      continue;
    }
    const std::string option = option_in(word);
    if (is_one_of(option, {"-o", "--output-file"})) throw std::runtime_error(word + ": lockstep names its own output");
    flags.names_architecture |= is_one_of(option, {"-arch", "-gencode", "--gpu-architecture", "--generate-code"});
    flags.keeps_intermediates |= is_one_of(option, {"-keep", "--keep", "-save-temps", "--save-temps"});

    const bool is_macro = is_one_of(option, {"-D", "--define-macro"});
    const bool is_option_file = is_one_of(option, {"-optf", "--options-file"});
    const bool takes_value = path_options.contains(option) || is_macro || is_option_file || option.starts_with("-X") ||
                             (option.starts_with("--") && option.ends_with("-options"));
    const bool value_follows = takes_value && word == option;
    if (value_follows && ++i == words.size()) throw std::runtime_error(word + " lacks its value");
    std::string_view value = words[i];
    if (!value_follows && consume(value, option)) consume(value, "=");

    if (path_options.contains(option)) {
      for (const std::filesystem::path& path : paths_in(value)) flags.paths.push_back({path_options.at(option), path});
      continue;
    }
    if (is_option_file) std::ranges::move(paths_in(value), std::back_inserter(flags.option_files));
    require_inert(word, is_macro);
    require_inert(words[i], is_macro);
    flags.others.push_back(word);
    if (value_follows) flags.others.push_back(words[i]);
  }
  return flags;
}

}  // namespace lockstep::detail
