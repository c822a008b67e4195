// Real kernels, edited in ways whose grade is known.
#include <algorithm>

#include "mutations.hpp"
#include "sass/compare.hpp"
#include "sass/instruction_words.hpp"
#include "sass/operations.hpp"
#include "support/strings.hpp"

namespace lockstep::testing {
namespace {

using sass::grade;

// An instruction that is not understood pins every register, and so does a caller.
bool may_be_renamed(const sass::kernel& function) {
  return function.is_entry && std::ranges::none_of(sass::decode(function, true), &sass::operation::is_opaque);
}

// A real kernel, and one of the places in it that `places_in` finds.
template <class Find>
std::pair<const sass::kernel&, std::size_t> draw_place(Find places_in) {
  random_bits random = random_bits::drawn();
  for (int attempt = 0;; ++attempt) {
    REQUIRE(attempt < 1000);
    const sass::kernel& function = real_kernels()[random.below(real_kernels().size())];
    const std::vector<std::size_t> places = places_in(function);
    if (!places.empty()) return {function, places[random.below(places.size())]};
  }
}

// Half the time, the edit must be found through a renaming as well.
sass::kernel perhaps_renamed(const sass::kernel& function) {
  random_bits random = random_bits::drawn();
  return draw_bool("renamed too") && may_be_renamed(function) ? with_registers_renamed(function, random()) : function;
}

CASE(mutation, every_kernel_is_renamed_by_a_consistent_renaming) {
  random_bits random(1);
  std::size_t modern = 0, tried = 0;
  for (const sass::kernel& function : real_kernels()) {
    const bool is_modern = function.architecture != "sm_75";  // whose BMOV is not understood
    modern += is_modern ? 1 : 0;
    if (!may_be_renamed(function)) continue;
    require_grade(function, with_registers_renamed(function, random()), grade::renamed, "");
    tried += is_modern ? 1 : 0;
  }
  require(tried * 10 >= modern * 9, std::to_string(tried) + " kernels have only instructions that are understood");
}

PROPERTY(mutation, a_consistent_renaming_is_renamed) {
  const auto [function, unused] = draw_place([](auto& one) { return std::vector<std::size_t>(may_be_renamed(one)); });
  random_bits random = random_bits::drawn();
  require_grade(function, with_registers_renamed(function, random()), grade::renamed, "");
}

PROPERTY(mutation, a_control_bit_is_scheduling) {
  const sass::kernel& function = draw_item("kernel", real_kernels());
  sass::kernel edited = function;
  edited.code[draw("instruction", 0, std::ssize(edited.code) - 1)].high ^= std::uint64_t{1}
                                                                           << (draw("bit", 105, 125) - 64);
  require_grade(function, edited, grade::scheduling, "");
}

PROPERTY(mutation, any_other_bit_is_changed) {
  const auto [function, i] = draw_place([](const sass::kernel& one) {
    std::vector<std::size_t> places = arithmetic_neighbours(one);
    std::erase_if(places, [&](std::size_t k) { return one.code[k].reference >= 0; });
    return places;
  });
  sass::kernel edited = function;
  const std::int64_t bit = draw("bit", 0, 104);
  (bit < 64 ? edited.code[i].low : edited.code[i].high) ^= std::uint64_t{1} << bit % 64;
  require_grade(function, edited, grade::changed, function.code[i].text);
}

PROPERTY(mutation, a_swap_of_independent_instructions_is_reordered) {
  const auto [function, i] = draw_place([](const sass::kernel& one) {
    std::vector<std::size_t> places = arithmetic_neighbours(one);
    std::erase_if(places, [&](std::size_t k) { return !are_unrelated(one.code[k], one.code[k + 1]); });
    return places;
  });
  sass::kernel edited = perhaps_renamed(function);
  exchange(edited, i, i + 1);
  require_grade(function, edited, grade::reordered, function.code[i].text + "; " + function.code[i + 1].text);
}

PROPERTY(mutation, a_swap_with_the_writer_of_an_operand_is_changed) {
  const auto feeds = [](const sass::instruction& first, const sass::instruction& second) {
    const sass::instruction_words writer(first.text), reader(second.text);
    const std::string_view result = split(writer.operands, ", ")[0];
    const std::vector<std::string_view> operands = split(reader.operands, ", .-~|");
    return writer.guard.empty() && result.starts_with('R') && result != "RZ" && operands[0].starts_with('R') &&
           std::count(operands.begin() + 1, operands.end(), result) > 0 && writer.opcode != reader.opcode;
  };
  const auto [function, i] = draw_place([&](const sass::kernel& one) {
    std::vector<std::size_t> places = arithmetic_neighbours(one);
    std::erase_if(places, [&](std::size_t k) { return !feeds(one.code[k], one.code[k + 1]); });
    return places;
  });
  sass::kernel edited = perhaps_renamed(function);
  exchange(edited, i, i + 1);
  require_grade(function, edited, grade::changed, function.code[i].text + "; " + function.code[i + 1].text);
}

// The last register of these is always one that they read.
std::vector<std::size_t> readers_in(const sass::kernel& function) {
  std::vector<std::size_t> places = arithmetic_neighbours(function);
  std::erase_if(places, [&](std::size_t k) {
    const std::string& text = function.code[k].text;
    const std::size_t last = text.rfind(", R");
    return last == std::string::npos || !detail::is_digit(text[last + 3]) || text.starts_with('@') ||
           contains(text, "LOP3.LUT P");
  });
  for (std::size_t k = 0; k < function.code.size(); ++k) {
    if (function.code[k].text.starts_with("ST") && !function.code[k].text.ends_with("RZ")) places.push_back(k);
  }
  return places;
}

PROPERTY(mutation, a_changed_register_operand_is_changed) {
  const auto [function, i] = draw_place(readers_in);
  sass::kernel edited = perhaps_renamed(function);
  std::string& text = edited.code[i].text;
  const std::size_t last = text.rfind(", R");
  const int step = 4 * static_cast<int>(draw("step", 1, 7));
  text = text.substr(0, last) +
         with_registers(text.substr(last), [&](std::string_view file, int n) { return file == "R" ? n ^ step : n; });
  require_grade(function, edited, grade::changed, function.code[i].text + " became " + text);
}

PROPERTY(mutation, a_changed_number_is_changed) {
  const auto [function, i] = draw_place([](const sass::kernel& one) {
    std::vector<std::size_t> places;
    for (std::size_t k = 0; k < one.code.size(); ++k) {
      if (contains(one.code[k].text, "0x") && one.code[k].reference < 0) places.push_back(k);
    }
    return places;
  });
  sass::kernel edited = perhaps_renamed(function);
  std::string& text = edited.code[i].text;
  text.insert(text.rfind("0x") + 2, "1");
  require_grade(function, edited, grade::changed, function.code[i].text + " became " + text);
}

PROPERTY(pairing, kernels_find_their_partners_when_every_name_is_new) {
  random_bits random = random_bits::drawn();
  const std::string architecture = draw_item("kernel", real_kernels()).architecture;
  sass::binary ref, cmp;
  for (const sass::kernel& function : real_kernels()) {
    if (function.architecture != architecture || random.below(4) != 0 || !may_be_renamed(function)) continue;
    ref.kernels.push_back(function);
    cmp.kernels.insert(cmp.kernels.begin(), with_registers_renamed(function, random()))->name =
        "k" + std::to_string(random());
  }
  if (ref.kernels.empty()) return;
  const sass::comparison result = sass::compare(ref, cmp);
  REQUIRE(result.pairs.size() == ref.kernels.size() && result.count(grade::renamed) == result.pairs.size());
}

}  // namespace
}  // namespace lockstep::testing
