#include "sass/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

constexpr std::string_view anonymous = "(anonymous namespace)::";

// Separate compilation puts __nv_static_N_, N characters and an underscore before a name with internal linkage.
std::string_view without_file_prefix(std::string_view symbol) {
  std::string_view rest = symbol;
  if (!consume(rest, "__nv_static_")) return symbol;
  const auto length = to_number(take_until(rest, '_'));
  return length && *length < rest.size() ? rest.substr(*length + 1) : symbol;
}

template <class Predicate>
std::string without_scopes(std::string_view name, Predicate is_dropped) {
  std::string kept;
  while (!name.empty()) {
    const std::string_view word(name.begin(), std::ranges::find_if_not(name, is_word_character));
    const std::string_view piece = word.empty() ? name.substr(0, 1) : word;
    name.remove_prefix(piece.size());
    if (word.empty() || !is_dropped(word) || !consume(name, "::")) kept += piece;
  }
  return kept;
}

// v2, __4, sm_900, sm_900_ptsz, _V_300500_SM_900, CUB_300001_SM_900, THRUST_300001_SM_900_NS.
bool is_version(std::string_view scope) {
  bool has_number = false;
  for (std::string_view part : split(scope, "_")) {
    if (part == "v" || part == "V" || part == "sm" || part == "SM") continue;
    if (part == "CUB" || part == "THRUST" || part == "NS" || part == "ptsz") continue;
    if (!consume(part, "v")) consume(part, "V");
    if (!to_number(part)) return false;
    has_number = true;
  }
  return has_number;
}

std::string without_anonymous(std::string name) {
  for (std::size_t at = 0; (at = name.find(anonymous, at)) != std::string::npos;) name.erase(at, anonymous.size());
  return name;
}

std::string_view without_parameters(std::string_view name) {
  consume(name, "void ");
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 1;) {
    depth += (name[i] == ')') - (name[i] == '(');
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

}  // namespace

std::string demangled(std::string_view symbol) {
  std::string name(without_file_prefix(symbol));
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> readable(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                        std::free);
  if (!readable) return name;
  return without_scopes(readable.get(), [](std::string_view scope) { return scope.starts_with("_INTERNAL_"); });
}

std::string without_versions(std::string_view name) { return without_scopes(name, is_version); }

std::string without_lambda_numbers(std::string_view name) {
  std::string kept(take_until(name, '#'));
  while (!name.empty()) {
    while (!name.empty() && is_digit(name.front())) name.remove_prefix(1);
    kept += take_until(name, '#');
  }
  return kept;
}

std::string template_name(std::string_view name) {
  const std::string plain = without_anonymous(without_versions(without_parameters(name)));
  return plain.substr(0, plain.find('<'));
}

std::string abbreviated(std::string_view name) {
  constexpr std::size_t comfortable = 72, longest = 140;
  if (name.size() <= comfortable) return std::string(name);
  std::string brief(without_parameters(name));
  if (brief.size() > comfortable) brief = without_scopes(without_anonymous(brief), [](auto) { return true; });
  if (brief.size() <= longest) return brief;

  // Cuts fall between the characters of UTF-8.
  const auto boundary = [&](std::size_t at) {
    while (at > 0 && (brief[at] & 0xc0) == 0x80) --at;
    return at;
  };
  return brief.substr(0, boundary(longest * 2 / 3)) + "..." + brief.substr(boundary(brief.size() - longest / 3));
}

}  // namespace lockstep::detail::sass
