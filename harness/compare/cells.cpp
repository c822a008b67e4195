#include "compare/cells.hpp"

#include "compare/quantities.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

using cell_list = std::vector<std::string>;

std::string with_plain_bars(view line) { return replaced(line, {{"│", "|"}, {"┃", "|"}, {"║", "|"}}); }

cell_list split_at_bars(view whole_line) {
  const std::string plain = with_plain_bars(trimmed(whole_line));
  view line = plain;
  if (!contains(line, "|")) return {};
  if (starts_with_bar(line)) line.remove_prefix(line.find('|') + 1);
  cell_list cells(1);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i, 2) == "\\|") {
      cells.back() += line[++i];
    } else if (line[i] == '|') {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  if (cells.back().empty()) cells.pop_back();
  for (std::string& one : cells) one = cell_text(one);
  return cells;
}

char character_of(separator by) { return by == separator::tab ? '\t' : by == separator::semicolon ? ';' : ','; }

// As in RFC 4180.
cell_list split_fields(view line, char between, bool& quoted) {
  cell_list cells(1);
  quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (quoted && line.substr(i, 2) == "\"\"") {
      cells.back() += line[++i];
    } else if (line[i] == '"' && (quoted || trimmed(cells.back()).empty())) {
      quoted = !quoted;
    } else if (line[i] == between && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  for (std::string& one : cells) one = cell_text(one);
  return cells;
}

cell_list split_delimited(view line, separator by, std::size_t columns) {
  bool quoted = false;
  cell_list cells = split_fields(line, character_of(by), quoted);
  if (cells.size() < 2) return {};
  while (columns > 0 && cells.size() > columns && cells.back().empty()) cells.pop_back();
  if (by == separator::tab && columns > 0) {
    // Editors indent with tabs, and remove those at the end of a line.
    while (cells.size() > columns && cells.front().empty()) cells.erase(cells.begin());
    if (cells.size() + 1 == columns) cells.emplace_back();
  }
  return cells;
}

// A unit stays with its number, and a verdict with its emoji.
cell_list split_at_any_space(view line) {
  cell_list cells;
  bool takes_more = false;
  for (const view word : split(line, " \t")) {
    const bool is_unit = !cells.empty() && is_digit(cells.back().back()) && unit_named(word);
    if (is_unit || takes_more) {
      cells.back().append(" ").append(word);
    } else {
      cells.emplace_back(word);
    }
    takes_more = word.size() == 4 && word.starts_with("\xF0\x9F");
  }
  return cells;
}

// A copy from a PDF has one space between the cells, and also within a name such as "Block sparse [12]".
void join_name(cell_list& words, std::size_t columns) {
  const auto figures = words.end() - static_cast<std::ptrdiff_t>(columns - 1);
  const auto is_figure = [](const std::string& word) { return is_missing(word) || read_figure(word); };
  if (read_figure(figures[-1]) || !std::all_of(figures, words.end(), is_figure)) return;
  words[0] = join({words.begin(), figures}, " ");
  words.erase(words.begin() + 1, figures);
}

cell_list split_aligned(view whole_line, std::size_t columns) {
  cell_list cells;
  for (view line = trimmed(whole_line); !line.empty();) {
    const std::size_t end = std::min(line.find("  "), line.size());
    cells.push_back(cell_text(line.substr(0, end)));
    line = trimmed(line.substr(end));
  }
  if (cells.size() == columns || (columns == 0 && cells.size() > 1)) return cells;
  cell_list words = split_at_any_space(whole_line);
  if (columns > 2 && cells.size() == 1 && words.size() > columns) join_name(words, columns);
  return columns == 0 || words.size() == columns ? words : cells;
}

// The name, the two times and the iterations. The counters after them vary from row to row.
cell_list split_console(view line, std::size_t columns) {
  const std::vector<view> words = split(line, " \t");
  if (columns == 0) {
    // Old versions print the unit in the header, as Time(ns).
    const bool is_header = words.size() >= 4 && words[0] == "Benchmark" && words[1].starts_with("Time") &&
                           words[2].starts_with("CPU") && words[3] == "Iterations";
    return is_header ? cell_list(words.begin(), words.begin() + 4) : cell_list{};
  }
  const auto text = [&](std::size_t first, std::size_t last) {
    return std::string(words[first].data(), words[last].data() + words[last].size());
  };
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "ERROR" || words[i].starts_with("SKIPPED")) return {text(0, i - 1), std::string(words[i]), "", ""};
    if (i + 2 < words.size() && is_digits(words[i]) && is_digits(words[i + 1]) && is_digits(words[i + 2])) {
      return {text(0, i - 1), text(i, i), text(i + 1, i + 1), text(i + 2, i + 2)};
    }
    if (i + 1 == words.size() || !is_digit(words[i][0]) || !unit_named(words[i + 1])) continue;
    if (i + 3 >= words.size()) return {text(0, i - 1), text(i, i + 1)};
    return {text(0, i - 1), text(i, i + 1), text(i + 2, i + 3), i + 4 < words.size() ? text(i + 4, i + 4) : ""};
  }
  // A _BigO line holds no time. It becomes a row without a figure, so that it does not end the table.
  return !words.empty() && words[0].ends_with("_BigO") ? cell_list{std::string(words[0]), "-", "", ""} : cell_list{};
}

}  // namespace

std::vector<std::string> split_cells(view line, separator by, std::size_t columns) {
  if (by == separator::bar) return split_at_bars(line);
  if (by != separator::console && by != separator::spaces) return split_delimited(line, by, columns);
  // Text copied from a web page is aligned with non-breaking spaces.
  const std::string plain = replaced(line, {{"\u00A0", " "}});
  return by == separator::console ? split_console(plain, columns) : split_aligned(plain, columns);
}

bool starts_with_bar(view line) { return with_plain_bars(trimmed(line, "+-! \t").substr(0, 3)).starts_with('|'); }

bool ends_in_quotation(view line, separator by) {
  bool quoted = false;
  if (by == separator::tab || by == separator::semicolon || by == separator::comma) {
    if (contains(line, "\"")) split_fields(line, character_of(by), quoted);
  }
  return quoted;
}

bool is_filler(view line) {
  if (line.starts_with("1 threads: -")) return true;  // PyTorch's benchmark module draws its rule so
  if (line.starts_with('[') && line.ends_with(" columns]")) return true;  // pandas ends a long table with its size
  while (!(line = trimmed(line, "-:=+.|,;\" \t")).empty()) {
    const bool is_drawn = line.starts_with("\xE2\x94") || line.starts_with("\xE2\x95");  // Unicode's box drawing
    if (!is_drawn && !line.starts_with("\u2026")) return false;
    line.remove_prefix(std::min<std::size_t>(3, line.size()));
  }
  return true;
}

std::string cell_text(view text) {
  for (std::size_t before = nowhere; text.size() != before;) {
    before = text.size();
    text = trimmed(text);
    for (const view space : {"\u00A0", "\u202F", "\u200B", "&nbsp;"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    for (const view mark : {"**", "`"}) {
      if (text.size() > 2 * mark.size() && text.starts_with(mark) &&
          text.find(mark, mark.size()) == text.size() - mark.size()) {
        text = text.substr(mark.size(), text.size() - 2 * mark.size());
      }
    }
  }
  return std::string(text);
}

}  // namespace lockstep::detail
