#include "compare/text_tables.hpp"

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <utility>

#include "compare/aligned_tables.hpp"
#include "compare/cells.hpp"
#include "compare/labelled_lines.hpp"
#include "compare/markup_tables.hpp"
#include "compare/quantities.hpp"
#include "compare/row_shapes.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace lockstep::detail {
namespace {

constexpr separator every_separator[] = {separator::console,   separator::bar,   separator::tab,
                                         separator::semicolon, separator::comma, separator::spaces};

std::string without_terminal_codes(view text) {
  std::string kept;
  for (std::size_t at = 0; (at = text.find("\x1b[")) != nowhere;) {
    kept += text.substr(0, at);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;", at + 2), text.size() - 1) + 1);
  }
  return replaced(kept.append(text), {{"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}});
}

view unquoted(view line) {
  while (trimmed(line).starts_with('>')) line.remove_prefix(line.find('>') + 1);
  return line;
}

// Whether captions stand above or below their tables shows only at the first table and the last.
void take_captions_below(std::vector<text_table>& tables) {
  if (tables.empty() || tables.back().context.caption_below.empty()) return;
  if (tables[0].header.line != tables.back().header.line && may_be_caption_below(tables[0].context.caption)) return;
  for (std::size_t i = tables.size(); i-- > 0;) {
    table_context& context = tables[i].context;
    const bool is_a_section = i + 1 < tables.size() && tables[i + 1].header.line == tables[i].header.line;
    if (is_a_section && context.caption_below.empty()) context.caption_below = tables[i + 1].context.caption_below;
    // What stands above a table may be the caption of the one before it.
    const bool follows_another = i > 0 && !tables[i - 1].context.caption_below.empty();
    if (follows_another || unit_stated_in(context.caption_below)) context.caption = context.caption_below;
  }
}

class table_finder {
 public:
  explicit table_finder(view text) : text_(text) {
    for (std::size_t at = 0; at < text.size(); at += lines_.back().size() + 1) {
      lines_.push_back(text.substr(at, text.find('\n', at) - at));
    }
  }

  std::vector<text_table> find_all() && {
    for (; at_ < lines_.size(); ++at_) {
      if (is_filler(unquoted(lines_[at_]))) {
        follows_gap_ |= trimmed(unquoted(lines_[at_]), " \t,;").empty();
        continue;
      }
      // PyTorch's rule below the header starts with the number of threads.
      if (is_open_ && tables_.back().rows.empty() && contains(lines_[at_], " threads: -")) continue;
      const bool follows_rows = std::exchange(follows_whole_, false) || is_open_;
      if (opens_markup_table(lines_[at_])) {
        take_markup_table();
      } else if (!(is_open_ && take_row(*by_)) && !take_start()) {
        if (follows_rows && may_be_caption_below(lines_[at_])) tables_.back().context.caption_below = lines_[at_];
        is_open_ = false;
        around_.take_prose(unquoted(lines_[at_]));
      }
      follows_gap_ = false;
    }
    return std::move(tables_);
  }

 private:
  [[nodiscard]] std::span<const view> rest() const { return std::span(lines_).subspan(at_); }

  bool take_whole(std::optional<text_table> table) {
    if (!table) return false;
    table->context = around_.for_next_table();
    at_ = table->rows.back().line - 1;
    tables_.push_back(std::move(*table));
    by_.reset();
    is_open_ = false;
    return follows_whole_ = true;
  }

  bool take_by_position(std::initializer_list<std::size_t> header_lines) {
    return std::ranges::any_of(header_lines,
                               [&](std::size_t count) { return take_whole(read_by_position(rest(), at_ + 1, count)); });
  }

  // The stricter forms come first, since their lines could pass for a plain header.
  bool take_start() {
    return take_by_position({2, 3, 4}) || take_whole(read_labelled_lines(rest(), at_ + 1)) || take_header() ||
           take_stray_row() || take_by_position({1});
  }

  // The next line that holds anything, and whether a Markdown rule comes before it.
  [[nodiscard]] std::pair<view, bool> look_ahead() const {
    bool is_underlined = false;
    for (std::size_t i = at_ + 1; i < lines_.size(); ++i) {
      const view line = unquoted(lines_[i]);
      if (!is_filler(line)) return {line, is_underlined};
      is_underlined |= contains(line, "-") && contains(line, "|");
    }
    return {"", is_underlined};
  }

  [[nodiscard]] bool is_header(const row_cells& row, separator by) const {
    if (by == separator::console || row.size() < 2) return row.size() >= 2;
    const auto [next_line, is_underlined] = look_ahead();
    if (by == separator::bar && is_underlined && !looks_like_a_comparison(row, by)) return true;
    // "A100, old, 40, 20" looks like "GPU, Kernel, 1024, 4096", so after a table that is a header only if it repeats
    // one.
    const bool may_name_two = tables_.empty() || row == tables_.back().header.cells;
    if (!is_all_names(row) && !names_sizes(row) && !(may_name_two && by != separator::spaces && names_sizes(row, 2)))
      return false;
    const auto has_name = [&](view name) {
      return std::ranges::any_of(row, [&](const std::string& cell) { return lower(cell).starts_with(name); });
    };
    if (by != separator::spaces && row.size() > 2 && has_name("ref") && has_name("cmp")) return true;
    // Words with one space between them are a sentence, unless a rule or figures below show them to be columns.
    const row_cells next = split_cells(next_line, by, row.size());
    if (by == separator::spaces && !contains(trimmed(lines_[at_]), "  ") &&
        std::ranges::count_if(next, [](auto& cell) { return any_figure(cell) || is_missing(cell); }) + 1 <
            std::ssize(next)) {
      return false;
    }
    if (ends_in_quotation(next_line, by) || heads_groups(row, next)) return true;
    const auto is_unit_or_gap = [](const std::string& cell) {
      return is_missing(cell) || split_header(cell).in.has_value();
    };
    return next.size() == row.size() &&
           (has_number(next) || (by != separator::spaces && std::ranges::any_of(next, is_size)) ||
            std::all_of(next.begin() + 1, next.end(), is_unit_or_gap));
  }

  // As pandas does: the header starts to the right of the first word of the row below it. A paste may have lost that
  // indentation, but the rows are still counted from 0.
  [[nodiscard]] bool leaves_first_column_blank(view line, std::size_t names) const {
    const view next = look_ahead().first;
    const bool has_lost_indentation = next.starts_with("0  ") && line.size() < next.size();
    return (has_lost_indentation || line.find_first_not_of(' ') >= next.find(' ', next.find_first_not_of(' '))) &&
           split_cells(next, separator::spaces, names + 1).size() == names + 1;
  }

  bool take_header() {
    const view line = unquoted(lines_[at_]);
    for (const separator by : every_separator) {
      // Neither a heading nor a line of code heads columns.
      if (by == separator::spaces && (trimmed(line).starts_with('#') || line.find_first_of("|\";") != nowhere))
        continue;
      row_cells header = split_cells(line, by);
      if (by == separator::spaces && leaves_first_column_blank(line, header.size())) header.insert(header.begin(), "");
      // In PyTorch's tables, the first bar follows a column without a name.
      const bool is_pytorchs =
          by == separator::bar && at_ + 1 < lines_.size() && contains(lines_[at_ + 1], " threads: -");
      if (is_pytorchs && starts_with_bar(line)) header.insert(header.begin(), "");
      if (!(is_pytorchs && !header.empty() && header[0].empty()) && !is_header(header, by)) continue;
      tables_.push_back({around_.for_next_table(), {at_ + 1, std::move(header)}});
      tables_.back().has_semicolons = by == separator::semicolon;
      by_ = by;
      is_open_ = true;
      is_quoted_ = line.size() != lines_[at_].size();
      has_outer_bars_ = starts_with_bar(line) && !is_pytorchs;
      return true;
    }
    return false;
  }

  // A cell of CSV may hold line breaks. Gives the line with its continuations, and their number.
  [[nodiscard]] std::pair<std::string, std::size_t> whole_record(separator by) const {
    constexpr std::size_t most_lines = 20;
    const std::string first(is_quoted_ ? unquoted(lines_[at_]) : lines_[at_]);
    std::string record = first;
    std::size_t more = 0;
    while (ends_in_quotation(record, by)) {
      if (++more > most_lines || at_ + more == lines_.size()) return {first, 0};
      record.append("\n").append(lines_[at_ + more]);
    }
    return {record, more};
  }

  bool take_row(separator by) {
    const row_cells& header = tables_.back().header.cells;
    const auto [line, more] = whole_record(by);
    row_cells row = split_cells(line, by, header.size());
    // Where rows have no outer bars, a bar at the end comes before an empty cell.
    if (by == separator::bar && !has_outer_bars_ && row.size() + 1 == header.size() && trimmed(line).ends_with('|'))
      row.emplace_back();
    if (row.empty() || (by != separator::console && !goes_on_with(row, line, by))) return false;
    add_row({at_ + 1, std::move(row)});
    at_ += more;
    return true;
  }

  // Whether the line is a row of the open table, and neither prose nor the header of another.
  [[nodiscard]] bool goes_on_with(const row_cells& row, view line, separator by) const {
    const row_cells& header = tables_.back().header.cells;
    const auto [next_line, is_underlined] = look_ahead();
    const bool may_be_header = follows_gap_
                                   ? !has_number(row) || is_underlined || (names_sizes(row) && row[0] == header[0])
                                   : is_all_names(row) && (row == header || is_underlined);
    if (may_be_header && is_header(row, by)) return false;
    // A spreadsheet pads a line of prose to the table's width. Between two rows, it is the title of a section.
    if (by != separator::bar && count_filled(row) == 1 && !has_number(row)) {
      return !follows_gap_ && row.size() == header.size() && !row[0].starts_with('#') &&
             has_number(split_cells(next_line, by, header.size()));
    }
    if (by == separator::bar && has_outer_bars_ && starts_with_bar(line)) return true;
    if (row.size() == header.size())
      return has_number(row) || has_verdict(row) || !(by == separator::spaces || follows_gap_);
    // A row that was cut short or has a cell too many is kept, to be refused with its line.
    return (by != separator::spaces && count_measuring(row, dimension::time) > 0) ||
           (has_number(row) && !follows_gap_ && 2 * row.size() > header.size());
  }

  void add_row(text_row row) {
    text_table& table = tables_.back();
    row_cells& header = table.header.cells;
    const row_cells& cells = row.cells;
    const auto is_unit = [](const std::string& cell) {
      return !cell.empty() && !is_digit(cell[0]) && split_header(cell).in;
    };
    if (cells.size() != header.size() || has_number(cells)) {
      table.rows.push_back(std::move(row));
    } else if (count_filled(cells) == 1 && !cells[0].empty() && !is_size(cells[0])) {
      // The title of a section, whose rows are a table of their own.
      text_table section = table.without_rows();
      section.context.heading = cells[0];
      section.context.is_benchmark = false;
      tables_.push_back(std::move(section));
    } else if (table.rows.empty() && table.groups.empty() && heads_groups(header, cells)) {
      table.groups = std::exchange(header, cells);
      for (std::size_t i = 1; i < cells.size(); ++i) {
        if (table.groups[i].empty() && !cells[i].empty()) table.groups[i] = table.groups[i - 1];
      }
    } else if (table.rows.empty() && 2 * std::count_if(cells.begin() + 1, cells.end(), is_unit) >=
                                         count_filled({cells.begin() + 1, cells.end()})) {
      // A second line of the header, which gives the units. Some may be those of sizes, such as MB.
      for (std::size_t i = 0; i < cells.size(); ++i) header[i] = trimmed(header[i] + " " + cells[i]);
    } else {
      table.rows.push_back(std::move(row));
    }
  }

  // Prose, or what a benchmark prints, may interrupt a table. A row like its last one then still belongs to its header.
  bool take_stray_row() {
    const view line = unquoted(lines_[at_]);
    if (!tables_.empty() && by_) {
      const text_table& last = tables_.back();
      row_cells row = split_cells(line, *by_, last.header.cells.size());
      if (looks_like_a_comparison(row, *by_) || (!last.rows.empty() && is_like(row, last.rows.back().cells))) {
        if (!is_open_) tables_.emplace_back(last.without_rows()).context = around_.for_next_table();
        tables_.back().rows.push_back({at_ + 1, std::move(row)});
        return is_open_ = true;
      }
    }
    // Lines of Google Benchmark's are often posted without their header.
    if (const row_cells row = split_cells(line, separator::console, 4);
        row.size() == 4 && (contains(row[0], "/") || row[0].starts_with("BM_")) && !contains(row[0], "|") &&
        count_measuring(row, dimension::time) == 2 && is_digits(row[3])) {
      tables_.push_back(
          {around_.for_next_table(), {at_ + 1, {"Benchmark", "Time", "CPU", "Iterations"}}, {{at_ + 1, row}}});
      by_ = separator::console;
      is_quoted_ = line.size() != lines_[at_].size();
      return is_open_ = true;
    }
    for (const separator by : every_separator) {
      if (looks_like_a_comparison(split_cells(line, by), by)) {
        refuse_line(at_ + 1, "the row has no header above it, with Ref Time and Cmp Time");
      }
    }
    return false;
  }

  void take_markup_table() {
    const std::size_t start = lines_[at_].data() - text_.data();
    markup_table found = read_markup_table(text_.substr(start), at_ + 1);
    table_context context = around_.for_next_table();
    // A caption may stand before or after its tabular.
    if (const std::size_t floating =
            text_.substr(markup_end_, start + found.length - markup_end_).rfind("\\begin{table");
        floating != nowhere) {
      const view rest = text_.substr(markup_end_ + floating);
      context.caption = latex_caption(rest.substr(0, rest.find("\\end{table")));
    }
    markup_end_ = start + found.length;
    at_ += std::ranges::count(text_.substr(start, found.length), '\n');
    is_open_ = false;
    by_.reset();
    if (found.rows.empty()) return;
    tables_.push_back(
        {.context = std::move(context), .header = std::move(found.rows[0]), .groups = std::move(found.groups)});
    for (std::size_t i = 1; i < found.rows.size(); ++i) add_row(std::move(found.rows[i]));
  }

  view text_;
  std::vector<view> lines_;
  std::size_t at_ = 0;
  std::size_t markup_end_ = 0;
  bool follows_gap_ = false;
  bool follows_whole_ = false;
  context_reader around_;
  std::vector<text_table> tables_;
  // About the last table.
  std::optional<separator> by_;  // nothing after one that was read as a whole
  bool is_open_ = false;
  bool is_quoted_ = false;
  bool has_outer_bars_ = false;
};

}  // namespace

void refuse_line(std::size_t line, view cause) { throw std::invalid_argument(fmt::format("line {}: {}", line, cause)); }

void require_whole(const text_table& table, const text_row& row) {
  if (const std::size_t columns = table.header.cells.size(); row.cells.size() != columns) {
    refuse_line(row.line, fmt::format("the row has {} cells, and its header {}", row.cells.size(), columns));
  }
}

std::vector<text_table> find_tables(view bytes) {
  const std::string text = as_utf8(bytes);
  if (text.empty()) throw std::invalid_argument("it is empty");
  require_utf8(text);
  const std::string plain = without_terminal_codes(text);
  std::vector<text_table> tables = table_finder(plain).find_all();
  std::erase_if(tables, [](const text_table& table) { return table.rows.empty(); });
  take_captions_below(tables);
  return tables;
}

}  // namespace lockstep::detail
