#include "compare/markup_tables.hpp"

#include "compare/cells.hpp"
#include "compare/words.hpp"
#include "storage/json_node.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

struct marked_row {
  text_row row;
  bool spans = false;  // a cell covers several columns

  // A cell that spans several columns is repeated in each.
  void add(const std::string& text, view columns) {
    const auto count = static_cast<std::size_t>(is_digits(columns) ? std::min(*parse_number(columns), 100.0) : 1);
    row.cells.insert(row.cells.end(), std::max<std::size_t>(count, 1), text);
    spans |= count > 1;
  }
};

// The header is the first row, and the rows below it for as long as one groups the columns of the next.
std::vector<text_row> with_one_header(std::vector<marked_row> marked) {
  std::vector<text_row> rows;
  bool is_in_header = true;
  for (std::size_t i = 0; i < marked.size(); ++i) {
    std::vector<std::string>& cells = marked[i].row.cells;
    is_in_header &= i == 0 || marked[i - 1].spans;
    if (i > 0 && is_in_header && cells.size() == rows[0].cells.size()) {
      for (std::size_t column = 0; column < cells.size(); ++column) {
        rows[0].cells[column] = trimmed(rows[0].cells[column] + " " + cells[column]);
      }
      continue;
    }
    // One cell across the whole body is the title of a section.
    if (i > 0 && marked[i].spans && std::ranges::count(cells, cells[0]) == std::ssize(cells)) {
      std::fill(cells.begin() + 1, cells.end(), "");
    }
    rows.push_back(std::move(marked[i].row));
  }
  return rows;
}

// Takes an argument such as {...} off the front, if there is one, and gives its contents.
view take_argument(view& text, view brackets = "{}") {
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

// After its backslash: a run of letters, or one other character.
view take_command(view& text) {
  std::size_t end = 1;
  while (end < text.size() && is_letter(text[end])) ++end;
  const view name = text.substr(1, std::max<std::size_t>(end - 1, 1));
  text.remove_prefix(1 + name.size());
  return name;
}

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

// What LaTeX would print. A macro of the author's own, such as \ours, stands for its name.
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

// Skips what lies between two rows: spaces, comments and rules.
void skip_to_row(view& text) {
  while (!(text = text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()))).empty()) {
    if (text[0] == '%') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
      continue;
    }
    view rest = text;
    if (text[0] != '\\' || !is_one_of(take_command(rest),
                                      {"hline", "toprule", "midrule", "bottomrule", "cline", "cmidrule", "addlinespace",
                                       "rowcolor", "hdashline", "noalign", "Xhline", "endhead", "endfirsthead"})) {
      return;
    }
    const bool has_argument = !text.starts_with("\\h") && !text.starts_with("\\t") && !text.starts_with("\\m");
    for (const view brackets : {"[]", "()"}) {
      if (rest.starts_with(brackets[0])) take_argument(rest, brackets);
    }
    if (has_argument && rest.starts_with('{')) take_argument(rest);
    text = rest;
  }
}

// Up to the & or the \\ that ends it, or the table's \end.
std::string take_latex_cell(view& text) {
  std::string cell;
  for (int depth = 0; !text.empty();) {
    const bool is_end = text.starts_with("\\end{");
    if (depth <= 0 && (text[0] == '&' || text.starts_with("\\\\") || text.starts_with("\\tabularnewline") || is_end))
      break;
    if (text[0] == '%') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
      continue;
    }
    depth += text[0] == '{' || text.starts_with("\\begin{") ? 1 : text[0] == '}' || is_end ? -1 : 0;
    const view step = text.substr(0, text[0] == '\\' ? 2 : 1);
    cell += step;
    text.remove_prefix(step.size());
  }
  return cell;
}

// The number of the line at a place in the text. Places are asked for in order.
class line_counter {
 public:
  line_counter(view text, std::size_t line) : counted_(text.data()), line_(line) {}

  std::size_t at(const char* place) {
    line_ += std::count(std::exchange(counted_, place), place, '\n');
    return line_;
  }

 private:
  const char* counted_;
  std::size_t line_;
};

std::size_t latex_start(view line) { return std::min(line.find("\\begin{tabular"), line.find("\\begin{longtable")); }

markup_table read_latex(const view whole, std::size_t line) {
  view text = whole.substr(latex_start(whole.substr(0, whole.find('\n'))) + view("\\begin").size());
  if (is_one_of(take_argument(text), {"tabular*", "tabularx", "tabulary"})) take_argument(text);  // the width
  take_argument(text, "[]");
  take_argument(text);

  line_counter lines(whole, line);
  std::vector<marked_row> rows;
  while (skip_to_row(text), !text.starts_with("\\end{")) {
    if (text.empty()) refuse_line(line, "the tabular has no \\end");
    marked_row made{.row = {lines.at(text.data())}};
    for (bool goes_on = true; goes_on;) {
      const std::string source = take_latex_cell(text);
      view cell = trimmed(source, " \t\n");
      view columns;
      if (cell.starts_with("\\multicolumn")) {
        take_command(cell);
        columns = take_argument(cell);
        take_argument(cell);
      }
      made.add(latex_text(cell), columns);
      if ((goes_on = text.starts_with('&'))) text.remove_prefix(1);
    }
    if (!text.empty() && !text.starts_with("\\end{")) take_command(text);
    if (text.starts_with('[')) take_argument(text, "[]");
    if (made.row.cells.size() > 1) rows.push_back(std::move(made));
  }
  return {with_one_header(std::move(rows)), whole.size() - text.size()};
}

markup_table read_html(const view whole, std::size_t line) {
  const std::size_t end = whole.find("</table");
  if (end == nowhere) refuse_line(line, "the <table> has no end");
  line_counter lines(whole, line);
  std::vector<marked_row> rows;
  std::optional<std::string> cell;
  view columns;
  for (std::size_t at = whole.find("<table"); at <= end;) {
    const std::size_t close = std::min(whole.find('>', at), end);
    const view tag = whole.substr(at + 1, std::max(close, at + 1) - at - 1);
    const view name = tag.substr(0, tag.find_first_of(" \n"));
    if (cell && (at == end || is_one_of(name, {"td", "th", "tr", "/td", "/th", "/tr"}))) {
      rows.back().add(cell_text(replaced(*cell, {{"\n", " "}, {"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}})), columns);
      cell.reset();
    }
    if (name == "tr") rows.push_back({.row = {lines.at(&whole[at])}});
    if (is_one_of(name, {"td", "th"}) && !rows.empty()) {
      cell.emplace();
      const std::vector<view> words = split(tag, " \n=\"'");
      const auto span = std::ranges::find(words, "colspan");
      columns = words.end() - span > 1 ? span[1] : "";
    }
    if (at == end) break;
    at = whole.find('<', close);
    if (cell && at > close)
      cell->append(name == "sup" ? "^" : name == "br" ? " " : "").append(whole, close + 1, at - close - 1);
  }
  std::erase_if(rows, [](const marked_row& one) { return one.row.cells.empty(); });
  return {with_one_header(std::move(rows)), end};
}

}  // namespace

bool opens_markup_table(view line) {
  return latex_start(line.substr(0, line.find('%'))) != nowhere || trimmed(line).starts_with("<table");
}

markup_table read_markup_table(view text, std::size_t line) {
  return latex_start(text.substr(0, text.find('\n'))) != nowhere ? read_latex(text, line) : read_html(text, line);
}

std::string latex_caption(view text) {
  const std::size_t at = text.find("\\caption");
  if (at == nowhere) return "";
  text.remove_prefix(at);
  take_command(text);
  take_argument(text, "[]");
  return latex_text(take_argument(text));
}

}  // namespace lockstep::detail
