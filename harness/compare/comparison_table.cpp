// The tables of NVBench's two comparison scripts, and of CCCL's.
#include <fmt/core.h>

#include <limits>
#include <map>
#include <set>

#include "compare/columns.hpp"
#include "compare/failed_rows.hpp"
#include "compare/names.hpp"
#include "compare/table_forms.hpp"
#include "compare/typography.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

using place = std::optional<std::size_t>;

constexpr double endless = std::numeric_limits<double>::infinity();

struct side_columns {
  std::string name;
  place value;
  place noise;
  place span;
};

class comparison_layout {
 public:
  comparison_layout(const text_table& table, const table_options& options) : table_(table) {
    for (const std::string& header : table.header.cells) {
      const named_unit parsed = split_header(header);
      units_.push_back(parsed.in);
      const std::string key = plain_axis(replaced(parsed.name, {{"[Lo Ce Hi]", ""}}));
      const bool is_percent = parsed.in && parsed.in->of == dimension::percentage;
      keys_.push_back(key == "diff" && is_percent ? "%diff" : key);
    }
    if (!find_usual() && !find_robust() && !find_by_noise()) return;
    for (const place column : {reference_.value, compared_.value}) {
      if (!units_[*column]) units_[*column] = options.in;
    }
    find_axes();
    find_commas();
  }

  [[nodiscard]] bool is_found() const { return reference_.value && compared_.value; }

  [[nodiscard]] published_row read(const text_row& row) const {
    require_whole(table_, row);
    published_row found = start_row(table_, row);
    found.form = is_robust_ ? row_form::robust : row_form::usual;
    for (const std::size_t column : axes_)
      found.axes.push_back(axis_in(table_.header.cells[column], row.cells[column]));
    std::optional<unit> in;
    found.reference = read_side(row, reference_, in);
    found.compared = read_side(row, compared_, in);
    found.in = in.value_or(unit{});
    if (found.has_both() && !is_robust_) {
      found.change = share(row, find("%diff") ? find("%diff") : find("fdiff"));
      if (const place column = find("diff"); column && !is_missing(row.cells[*column])) {
        const auto by =
            read_figure(row.cells[*column], commas_, units_[*column] ? units_[*column] : units_[*reference_.value]);
        if (!by || !by->in || by->in->standard != found.in.standard) refuse(row, *column, "a difference with its unit");
        found.difference = by->value;
      }
    }
    const place status = find("status");
    // Beside a noise, FAIL and the marks are NVBench's verdicts on the time.
    const bool is_verdict = status && reference_.noise && !status_in(row.cells[*status]).empty() &&
                            !has_word(row.cells[*status], {"failed", "failure"});
    text_row rest = row;
    if (is_verdict) rest.cells[*status].clear();
    found.failure = failure_in(table_, rest, *compared_.value);
    if (status && !is_missing(row.cells[*status]) && found.failure.empty()) {
      found.status = status_in(row.cells[*status]);
      if (found.status.empty()) refuse(row, *status, "one of NVBench's verdicts");
    }
    return found;
  }

 private:
  [[nodiscard]] place find(view key) const {
    // From the right, because an axis may have any name.
    const auto found = std::find(keys_.rbegin(), keys_.rend(), key);
    return found == keys_.rend() ? place() : place(keys_.rend() - found - 1);
  }

  bool find_usual() {
    reference_ = {"Ref", find("reftime"), find("refnoise")};
    compared_ = {"Cmp", find("cmptime"), find("cmpnoise")};
    if (is_found()) return true;
    // CCCL's script prints seconds and percentages without their units.
    reference_ = {"Ref", find("meanref"), find("noiseref")};
    compared_ = {"Cmp", find("meancmp"), find("noisecmp")};
    if (!is_found()) return false;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      units_[i] = unit_named(keys_[i].starts_with("noise") || keys_[i] == "fdiff" ? "%" : "s");
    }
    return true;
  }

  bool find_robust() {
    reference_ = {"Ref", find("ref"), {}, find("refspan")};
    compared_ = {"Cmp", find("cmp"), {}, find("cmpspan")};
    const auto has_range = [&](const text_row& row) {
      return *reference_.value < row.cells.size() && contains(row.cells[*reference_.value], "[");
    };
    return is_robust_ = is_found() && (reference_.span || std::ranges::any_of(table_.rows, has_range));
  }

  // Two columns such as "Old Noise" and "New Noise" give the sides' names.
  bool find_by_noise() {
    std::vector<side_columns> sides;
    for (std::size_t noise = 0; noise < keys_.size(); ++noise) {
      if (!keys_[noise].ends_with("noise")) continue;
      const std::string name = keys_[noise].substr(0, keys_[noise].size() - 5);
      if (is_one_of(name, {"", "cpu", "gpu"})) continue;
      // The figure stands before its noise.
      for (std::size_t column = noise; column-- > 0;) {
        if (!keys_[column].starts_with(name) || keys_[column].ends_with("noise")) continue;
        const std::string& header = table_.header.cells[noise];
        sides.push_back({std::string(trimmed(header.substr(0, lower(header).rfind("noise")), " _")), column, noise});
        break;
      }
    }
    reference_ = compared_ = {};
    if (sides.size() != 2) return false;
    const bool is_swapped = names_the_reference(sides[1].name) || names_the_compared(sides[0].name);
    reference_ = sides[is_swapped ? 1 : 0];
    compared_ = sides[is_swapped ? 0 : 1];
    return true;
  }

  [[nodiscard]] bool is_empty_or_index(std::size_t column) const {
    const std::vector<view> cells = cells_of(table_, column);
    const auto has_letters = [](view cell) { return std::ranges::any_of(cell, is_letter); };
    const bool are_numbers = std::ranges::all_of(cells, is_digits);
    return are_numbers ? std::set(cells.begin(), cells.end()).size() == cells.size()
                       : std::ranges::none_of(cells, has_letters);
  }

  // All columns before the figures, and those after them that are neither figures nor remarks.
  void find_axes() {
    const std::set<place> known{reference_.value, reference_.noise, reference_.span, compared_.value, compared_.noise,
                                compared_.span,   find("diff"),     find("%diff"),   find("fdiff"),   find("status")};
    const std::size_t first = std::min(*reference_.value, *compared_.value);
    for (std::size_t column = 0; column < keys_.size(); ++column) {
      const auto is_figure = [&](const text_row& row) {
        const auto found = column < row.cells.size() ? read_figure(row.cells[column]) : std::nullopt;
        return found && found->in;
      };
      const std::string& header = table_.header.cells[column];
      if (known.contains(column) || (header.empty() && (column > first || is_empty_or_index(column)))) continue;
      if (column < first || !(is_remark(header) || std::ranges::any_of(table_.rows, is_figure)))
        axes_.push_back(column);
    }
  }

  // The scripts never group digits, so a comma is read only where a spreadsheet has put it for every point.
  void find_commas() {
    std::vector<view> cells;
    for (const text_row& row : table_.rows) {
      for (const place column : {reference_.value, reference_.noise, compared_.value, find("%diff")}) {
        if (column && *column < row.cells.size()) cells.push_back(row.cells[*column]);
      }
    }
    if (comma_in(cells) == comma::decimal && std::ranges::none_of(cells, [](view one) { return contains(one, "."); })) {
      commas_ = comma::decimal;
    }
  }

  [[noreturn]] void refuse(const text_row& row, std::size_t column, view wanted) const {
    refuse_line(row.line, fmt::format(R"({} is "{}", and should be {})", table_.header.cells[column],
                                      row.cells[column].substr(0, 60), wanted));
  }

  [[nodiscard]] std::optional<bounds> share(const text_row& row, place column) const {
    if (!column || is_missing(row.cells[*column])) return std::nullopt;
    if (is_one_of(row.cells[*column], {"inf", "inf%"})) return bounds{endless, endless};
    const auto found = read_figure(row.cells[*column], commas_, units_[*column]);
    if (!found || !found->in || found->in->of != dimension::percentage)
      refuse(row, *column, "a percentage, such as 2.85%");
    return bounds{found->value.low / 100, found->value.high / 100};
  }

  // `in` holds the other side's unit, if that side was read. It is set to this side's.
  [[nodiscard]] published_side read_side(const text_row& row, const side_columns& columns,
                                         std::optional<unit>& in) const {
    const std::size_t column = *columns.value;
    published_side side{.name = columns.name, .noise = share(row, columns.noise)};
    if (is_missing(row.cells[column])) return side;
    if (is_robust_ && contains(row.cells[column], "[")) {
      if (!read_range(plain_figure(row.cells[column]), side)) {
        refuse(row, column, "a time and its range, such as 3.488 [-0.032, +0.016] us");
      }
      return side;
    }
    const auto found = read_figure(row.cells[column], commas_, units_[column]);
    if (!found || !found->in || !(found->value.low > 1e-12) || (in && in->standard != found->in->standard)) {
      refuse(row, column,
             in && in->of != dimension::time ? "a figure above 0 in " + in->standard
                                             : "a time above 0 with its unit, such as 3.820 us");
    }
    const std::string& header = table_.header.cells[column];
    if (found->in->of == dimension::percentage && !units_[column] && !names_a_share(header)) {
      refuse(row, column, "a time or a rate; if it is a share of the peak, say so with --unit %");
    }
    in = found->in;
    side.value = found->value;
    // A span does not say where the time lies within it.
    const double span = share(row, columns.span).value_or(bounds{endless, endless}).high;
    side.least = {found->value.low * std::max(1 - span, 0.0), found->value.high};
    side.third_quartile = {found->value.low, found->value.high * (1 + span)};
    return side;
  }

  // "3.488 [-0.032, +0.000] us", "1.169 ms [-4, +2] us", "[795.1 / 800.2 / 805.3] us" or "5.1[12 / 20 / 27] ms"
  static bool read_range(view text, published_side& side) {
    const std::size_t open = text.find('[');
    const std::size_t close = text.find(']', open);
    if (close == nowhere) return false;
    const std::optional<unit> usual = unit_named(text.substr(close + 1));
    const std::string before(trimmed(text.substr(0, open)));
    const view inside = text.substr(open + 1, close - open - 1);
    std::vector<std::string> parts;
    for (const view part : split(inside, ",/"))
      parts.push_back((contains(inside, "/") ? before : "") + std::string(trimmed(part)));
    if (!contains(inside, "/")) parts.insert(parts.begin() + (parts.empty() ? 0 : 1), before);

    std::vector<bounds> times;
    for (const std::string& part : parts) {
      const auto found = read_figure(part, comma::unknown, usual);
      if (!found || !found->in || found->in->of != dimension::time) return false;
      times.push_back(found->value);
    }
    if (times.size() != 3 || !(times[1].low > 1e-12)) return false;
    const bounds from = contains(inside, "/") ? bounds{} : times[1];
    side.value = times[1];
    side.least = {from.low + times[0].low, from.high + times[0].high};
    side.third_quartile = {from.low + times[2].low, from.high + times[2].high};
    return true;
  }

  const text_table& table_;
  std::vector<std::string> keys_;  // the headers without case, spaces and units
  std::vector<std::optional<unit>> units_;
  side_columns reference_;
  side_columns compared_;
  std::vector<std::size_t> axes_;
  bool is_robust_ = false;
  comma commas_ = comma::unknown;
};

}  // namespace

std::optional<std::vector<published_row>> read_comparison(const text_table& table, const table_options& options) {
  const comparison_layout columns(table, options);
  if (!columns.is_found()) return std::nullopt;
  require_whole(table, table.header);
  std::vector<published_row> rows;
  for (const text_row& row : table.rows) rows.push_back(columns.read(row));
  return rows;
}

}  // namespace lockstep::detail
