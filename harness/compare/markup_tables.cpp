#include "compare/markup_tables.hpp"

#include "compare/cells.hpp"
#include "compare/latex_text.hpp"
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
markup_table with_header(std::vector<marked_row> marked, std::size_t length) {
  markup_table table{.length = length};
  std::vector<text_row>& rows = table.rows;
  bool is_in_header = true;
  for (std::size_t i = 0; i < marked.size(); ++i) {
    std::vector<std::string>& cells = marked[i].row.cells;
    is_in_header &= i == 0 || marked[i - 1].spans;
    if (i > 0 && is_in_header && cells.size() == rows[0].cells.size()) {
      table.groups.resize(cells.size());
      for (std::size_t column = 0; column < cells.size(); ++column) {
        table.groups[column] = trimmed(table.groups[column] + " " + rows[0].cells[column]);
      }
      rows[0].cells = cells;
      continue;
    }
    // One cell across the whole body is the title of a section.
    if (i > 0 && marked[i].spans && std::ranges::count(cells, cells[0]) == std::ssize(cells)) {
      std::fill(cells.begin() + 1, cells.end(), "");
    }
    rows.push_back(std::move(marked[i].row));
  }
  return table;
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

// Such as "1024 & 1.5 \\ \hline".
bool is_a_latex_row(view line) {
  const std::size_t end = line.rfind("\\\\");
  if (end == nowhere || !contains(line.substr(0, end), " & ") || trimmed(line).starts_with('%')) return false;
  skip_to_row(line = line.substr(end + 2));
  return line.empty();
}

// Rows that were copied without their tabular end at the first line that is neither a row nor a rule.
view copied_rows(view text) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < text.size();) {
    view line = text.substr(at, text.find('\n', at) - at);
    at += line.size() + 1;
    const bool is_a_row = contains(line, "&") || contains(line, "\\\\");
    if (skip_to_row(line); !is_a_row && !line.empty()) break;
    if (is_a_row) end = at - 1;
  }
  return text.substr(0, end);
}

markup_table read_latex(view whole, std::size_t line) {
  const std::size_t start = latex_start(whole.substr(0, whole.find('\n')));
  if (start == nowhere) whole = copied_rows(whole);
  view text = whole;
  if (start != nowhere) {
    text.remove_prefix(start + view("\\begin").size());
    if (is_one_of(take_argument(text), {"tabular*", "tabularx", "tabulary"})) take_argument(text);  // the width
    take_argument(text, "[]");
    take_argument(text);
  }

  line_counter lines(whole, line);
  std::vector<marked_row> rows;
  while (skip_to_row(text), !text.starts_with("\\end{") && !(text.empty() && start == nowhere)) {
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
  // A row may leave out the empty cells at its end.
  for (marked_row& one : rows) one.row.cells.resize(std::max(one.row.cells.size(), rows[0].row.cells.size()));
  return with_header(std::move(rows), whole.size() - text.size());
}

view attribute_of(view tag, view name) {
  const std::vector<view> words = split(tag, " \n=\"'");
  const auto found = std::ranges::find(words, name);
  return words.end() - found > 1 ? found[1] : "";
}

std::string html_text(view cell) {
  return cell_text(replaced(cell, {{"\n", " "},
                                   {"&lt;", "<"},
                                   {"&gt;", ">"},
                                   {"&amp;", "&"},
                                   {"&mu;", "\u03BC"},
                                   {"&micro;", "\u00B5"},
                                   {"&plusmn;", "\u00B1"},
                                   {"&times;", "\u00D7"}}));
}

// HTML leaves out the cells that one above them spans. In the header they become empty, and below it they repeat it.
class html_rows {
 public:
  void start_row(std::size_t line) {
    is_in_header_ &= rows.empty() || rows.back().spans;
    rows.push_back({.row = {line}});
    add_spanned();
  }

  void add_cell(view tag, const std::string& text) {
    const std::size_t first = rows.back().row.cells.size();
    rows.back().add(text, attribute_of(tag, "colspan"));
    const std::size_t end_row = rows.size() + to_number(attribute_of(tag, "rowspan")).value_or(1);
    spanned_.resize(std::max(spanned_.size(), rows.back().row.cells.size()));
    for (std::size_t i = first; i < rows.back().row.cells.size(); ++i)
      spanned_[i] = {end_row, is_in_header_ ? "" : text};
    add_spanned();
  }

  std::vector<marked_row> rows;

 private:
  void add_spanned() {
    std::vector<std::string>& cells = rows.back().row.cells;
    while (cells.size() < spanned_.size() && rows.size() < spanned_[cells.size()].first) {
      cells.push_back(spanned_[cells.size()].second);
    }
  }

  std::vector<std::pair<std::size_t, std::string>> spanned_;  // by column: the row after its last cell, and the text
  bool is_in_header_ = true;
};

markup_table read_html(const view whole, std::size_t line) {
  const std::size_t end = whole.find("</table");
  if (end == nowhere) refuse_line(line, "the <table> has no end");
  line_counter lines(whole, line);
  html_rows found;
  std::optional<std::string> cell;
  view cell_tag;
  for (std::size_t at = whole.find("<table"); at <= end;) {
    const std::size_t close = std::min(whole.find('>', at), end);
    const view tag = whole.substr(at + 1, std::max(close, at + 1) - at - 1);
    const view name = tag.substr(0, tag.find_first_of(" \n"));
    if (cell && (at == end || is_one_of(name, {"td", "th", "tr", "/td", "/th", "/tr"}))) {
      found.add_cell(cell_tag, html_text(*cell));
      cell.reset();
    }
    if (name == "tr") found.start_row(lines.at(&whole[at]));
    if (is_one_of(name, {"td", "th"}) && !found.rows.empty()) {
      cell.emplace();
      cell_tag = tag;
    }
    if (at == end) break;
    at = whole.find('<', close);
    if (cell && at > close)
      cell->append(name == "sup"                    ? "^"
                   : is_one_of(name, {"br", "br/"}) ? " "
                                                    : "")
          .append(whole, close + 1, at - close - 1);
  }
  std::erase_if(found.rows, [](const marked_row& one) { return one.row.cells.empty(); });
  return with_header(std::move(found.rows), end);
}

}  // namespace

bool opens_markup_table(view line) {
  return latex_start(line.substr(0, line.find('%'))) != nowhere || is_a_latex_row(line) ||
         trimmed(line).starts_with("<table");
}

markup_table read_markup_table(view text, std::size_t line) {
  return trimmed(text).starts_with("<table") ? read_html(text, line) : read_latex(text, line);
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
