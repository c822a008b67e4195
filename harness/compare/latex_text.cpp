#include "compare/latex_text.hpp"

#include <optional>

#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

std::optional<view> latex_symbol(view name) {
  static const std::pair<view, view> symbols[] = {
      {"times", "x"}, {"cdot", "x"},    {"pm", "+-"},    {"mu", "u"},   {"textmu", "u"}, {"upmu", "u"}, {"micro", "u"},
      {"milli", "m"}, {"nano", "n"},    {"second", "s"}, {"giga", "G"}, {"tera", "T"},   {"mega", "M"}, {"byte", "B"},
      {"per", "/"},   {"percent", "%"}, {",", " "},      {";", " "},    {"\\", " "},     {"!", ""},     {"(", ""},
      {")", ""},      {"sim", "~"},     {"approx", "~"}, {"quad", " "}};
  const auto* found = std::ranges::find(symbols, name, &std::pair<view, view>::first);
  if (found != std::end(symbols)) return found->second;
  const bool prints_nothing =
      is_one_of(name, {"bf", "it", "tt", "sc", "rm", "em", "bfseries", "itshape", "ttfamily", "small", "footnotesize",
                       "scriptsize", "centering", "uparrow", "downarrow", "dagger", "ddagger", "boldmath"});
  return prints_nothing ? std::optional<view>("") : std::nullopt;
}

}  // namespace

view take_argument(view& text, view brackets) {
  const std::size_t open = text.find_first_not_of(" \t\n");
  if (open == nowhere || text[open] != brackets[0]) return "";
  std::size_t at = open;
  for (int depth = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if ((depth += text[at] == brackets[0] ? 1 : text[at] == brackets[1] ? -1 : 0) == 0) {
      break;
    }
  }
  const view contents = text.substr(open + 1, at - open - 1);
  text.remove_prefix(std::min(at + 1, text.size()));
  return contents;
}

view take_command(view& text) {
  std::size_t end = 1;
  while (end < text.size() && is_letter(text[end])) ++end;
  const view name = text.substr(1, std::max<std::size_t>(end - 1, 1));
  text.remove_prefix(1 + name.size());
  return name;
}

std::string latex_text(view text) {
  std::string plain;
  while (!text.empty()) {
    if (text[0] != '\\') {
      if (text.starts_with("}{")) plain += ' ';
      if (!contains("{}$", text.substr(0, 1))) plain += contains("~\n\t", text.substr(0, 1)) ? ' ' : text[0];
      text.remove_prefix(1);
      continue;
    }
    const view name = take_command(text);
    if (const std::optional<view> symbol = latex_symbol(name)) {
      plain += *symbol;
      if (symbol == "u") text.remove_prefix(std::min(text.find_first_not_of(" $}"), text.size()));
    } else if (is_one_of(name, {"cite", "citep", "citet", "footnote", "tnote", "label", "cellcolor", "color",
                                "textcolor", "phantom", "hphantom", "hspace", "rotatebox", "multirow", "end"})) {
      take_argument(text, "[]");
      take_argument(text);
      if (name == "multirow" && text.starts_with('*'))
        text.remove_prefix(1);
      else if (name == "multirow")
        take_argument(text);
    } else if (name == "begin") {  // a tabular within a cell, for a line break
      take_argument(text);
      take_argument(text, "[]");
      take_argument(text);
    } else if (!name.empty() && is_letter(name[0]) && !text.starts_with("{}") &&
               (take_argument(text, "[]"), text.starts_with('{'))) {
      // A style, such as \textbf: its argument follows.
    } else {
      plain += name;
    }
  }
  std::vector<std::string> words;
  for (const view word : split(plain, " ")) words.emplace_back(word);
  return join(words, " ");
}

std::string with_formulas_as_text(view text) {
  std::string plain;
  for (std::size_t open = 0, close = 0;
       (open = text.find('$')) != nowhere && (close = text.find('$', open + 1)) != nowhere;) {
    plain.append(text.substr(0, open)).append(latex_text(text.substr(open, close - open)));
    text.remove_prefix(close + 1);
  }
  return plain.append(text);
}

}  // namespace lockstep::detail
