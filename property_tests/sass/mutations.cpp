#include "mutations.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "sass/instruction_words.hpp"
#include "support/strings.hpp"

namespace lockstep::testing {
namespace {

// One cycle through all of `count` places: Sattolo's shuffle.
std::vector<int> cycle(int count, std::mt19937_64& random) {
  std::vector<int> places(count);
  std::iota(places.begin(), places.end(), 0);
  for (int i = count - 1; i > 0; --i) std::swap(places[i], places[random() % i]);
  return places;
}

bool is_arithmetic(const sass::instruction& one) {
  static const std::set<std::string_view> families{"IADD3", "IMAD",  "LOP3",   "SHF",  "LEA",  "ISETP",
                                                   "SEL",   "PRMT",  "FADD",   "FMUL", "FFMA", "DFMA",
                                                   "DMUL",  "VIADD", "UIADD3", "POPC", "FSETP"};
  return families.contains(sass::instruction_words(one.text).family());
}

}  // namespace

std::string with_registers(std::string_view text, const std::function<int(std::string_view, int)>& replace) {
  std::string result;
  while (!text.empty()) {
    const std::string_view word(text.begin(),
                                std::find_if_not(text.begin() + 1, text.end(), detail::is_word_character));
    const std::string_view name = detail::is_word_character(word[0]) ? word : word.substr(1);
    const std::string_view file = name.substr(0, name.find_first_of("0123456789"));
    const auto number = to_number(name.substr(file.size()));
    const bool is_register =
        word[0] != '.' && number && (file == "R" || file == "UR" || file == "P" || file == "UP" || file == "B");
    result += is_register ? word.substr(0, word.size() - name.size() + file.size()) : word;
    if (is_register) result += std::to_string(replace(file, static_cast<int>(*number)));
    text.remove_prefix(word.size());
  }
  return result;
}

sass::kernel with_registers_renamed(sass::kernel function, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::vector<int> groups = cycle(63, random), uniform_groups = cycle(15, random);
  const std::vector<int> predicates = cycle(7, random), uniform_predicates = cycle(7, random),
                         barriers = cycle(16, random);
  // P2R and R2P name predicates by their bits in a mask, and sm_80 hides a uniform register in the encoding.
  const bool has_masks = std::ranges::any_of(function.code, [](auto& one) { return contains(one.text, "PR,"); });
  const bool hides_registers = function.architecture.starts_with("sm_8");

  for (sass::instruction& one : function.code) {
    one.text = with_registers(one.text, [&](std::string_view file, int n) {
      if (file == "R") return n >= 252 ? n : 4 * groups[n / 4] + n % 4;
      if (file == "UR") return hides_registers || n >= 60 ? n : 4 * uniform_groups[n / 4] + n % 4;
      if (file == "P") return has_masks ? n : predicates[n];
      return file == "UP" ? uniform_predicates[n] : barriers[n];
    });
  }
  return function;
}

void exchange(sass::kernel& function, std::size_t first, std::size_t second) {
  std::swap(function.code[first], function.code[second]);
  std::swap(function.code[first].address, function.code[second].address);
}

std::vector<std::size_t> arithmetic_neighbours(const sass::kernel& function) {
  std::set<std::uint64_t> targets;
  for (const auto& [address, table] : function.jump_tables) targets.insert(table.begin(), table.end());
  for (const sass::instruction& one : function.code) {
    if (!is_arithmetic(one)) targets.insert(to_number(one.text.substr(one.text.rfind(' ') + 1), 16).value_or(0));
  }
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i + 1 < function.code.size(); ++i) {
    const sass::instruction& next = function.code[i + 1];
    if (is_arithmetic(function.code[i]) && is_arithmetic(next) && !targets.contains(next.address)) found.push_back(i);
  }
  return found;
}

bool are_unrelated(const sass::instruction& one, const sass::instruction& other) {
  const auto group = [](std::string_view file, int n) { return std::pair(file, file.ends_with('R') ? n / 4 : n); };
  std::set<std::pair<std::string_view, int>> used;
  bool shares = false;
  with_registers(one.text, [&](std::string_view file, int n) { return used.insert(group(file, n)).second; });
  with_registers(other.text, [&](std::string_view file, int n) { return shares |= used.contains(group(file, n)); });
  return !shares && sass::instruction_words(one.text).opcode != sass::instruction_words(other.text).opcode;
}

}  // namespace lockstep::testing
