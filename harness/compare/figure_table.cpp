// Reads the rows of any table of times, rates or speed-ups, once figure_layout.hpp has given each column its role.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "compare/failed_rows.hpp"
#include "compare/figure_layout.hpp"
#include "compare/names.hpp"
#include "compare/table_forms.hpp"
#include "compare/typography.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// As with 1.200 beside 600. Where spreadsheets separate by semicolons, they also part thousands by points.
bool may_group_with_points(const std::vector<view>& cells) {
  const auto fits = [](view cell) { return read_figure(cell, comma::decimal).has_value(); };
  const auto has_point = [](view cell) { return contains(cell, "."); };
  return std::ranges::any_of(cells, has_point) && std::ranges::all_of(cells, fits) &&
         std::ranges::any_of(cells, [](view cell) { return cell.size() == 3 && is_digits(cell); });
}

// Of a caption such as "Speed-up over cuBLAS". In "speed-up over all sizes" there is none.
std::string baseline_in(const std::string& caption, const table_options& options) {
  const std::vector<view> words = split(caption, " ,:;.()*");
  for (std::size_t i = 1; i + 1 < words.size(); ++i) {
    if (!is_one_of(lower(words[i]), {"over", "vs", "against", "to"}) ||
        !names_a_speed_up(std::string(caption.data(), words[i].data())))
      continue;
    const std::string name(words[i + (words[i + 1] == "the" && i + 2 < words.size() ? 2 : 1)]);
    const bool is_a_name = is_letter(name[0]) && name.size() > 1 && std::ranges::any_of(name, is_upper);
    if (is_a_name || (options.place_of_variant && options.place_of_variant(name))) return name;
  }
  return "";
}

class figure_reader {
 public:
  figure_reader(const text_table& table, const table_options& options) : table_(table), options_(options) {
    std::vector<view> cells;
    for (const table_column* column : layout_.values)
      std::ranges::copy(cells_of(table, column->place), std::back_inserter(cells));
    commas_ = comma_in(cells);
    if (table.has_semicolons && commas_ != comma::decimal && may_group_with_points(cells)) {
      refuse_line(
          table.header.line,
          fmt::format(
              R"(the point in "{}" could be a decimal point or part the thousands; write the figures without grouping, or all with decimals)",
              *std::ranges::find_if(cells, [](view cell) { return contains(cell, "."); })));
    }
  }

  [[nodiscard]] table_figures read(bool has_sides) const {
    table_figures found{.why_none = layout_.why_none};
    if (layout_.values.empty()) return found;
    require_whole(table_, table_.header);
    if (!layout_.left_out.empty()) {
      found.choices.push_back(fmt::format("The figures are those of {}; --value chooses others. Left out: {}.",
                                          quoted_list(layout_.values), quoted_list(layout_.left_out)));
    }
    found.is_by_side =
        has_sides && !table_.context.side.empty() && layout_.variant == nullptr && layout_.values.size() == 1;
    std::vector<std::string> above(layout_.columns.size());
    for (const text_row& row : table_.rows) {
      if (layout_.is_google_comparison && (row.cells[0] == "OVERALL_GEOMEAN" || contains(row.cells[0], "_pvalue")))
        continue;
      // A line of totals may leave cells out.
      const bool is_short_total = row.cells.size() < above.size() && names_a_summary(row.cells[0]);
      if (!is_short_total) require_whole(table_, row);
      if (is_short_total || sums_up_others(row)) {
        found.choices.push_back(fmt::format("Line {} sums up the others, and was left out.", row.line));
        continue;
      }
      if (layout_.has_units_in_names && !states_speed(row.cells[0])) {
        found.choices.push_back(fmt::format("Line {} names no unit of time or rate, and was left out.", row.line));
        continue;
      }
      // Empty cells at the start of a row repeat those above them, as merged cells do. But if the first row has one,
      // the text of a merged cell may be in any of its rows.
      bool is_leading = true;
      for (std::size_t place = 0; place < above.size(); ++place) {
        is_leading &= row.cells[place].empty();
        if (!is_leading || table_.rows[0].cells[place].empty()) above[place] = row.cells[place];
      }
      for (const table_column* column : layout_.values) {
        published_row& made = found.rows.emplace_back(read_cell(row, *column));
        for (const table_column* axis : layout_.axes) add_axes(made.axes, axis_in(axis->header, above[axis->place]));
        if (layout_.gpu != nullptr) made.gpu = above[layout_.gpu->place];
        if (layout_.is_across_sizes) add_axes(made.axes, size_in_header(column->variant).value());
        made.reference.name = layout_.variant != nullptr ? above[layout_.variant->place]
                              : found.is_by_side         ? table_.context.side
                              : layout_.is_across_sizes  ? ""
                                                         : column->variant;
        if (made.in.is_relative() && !baseline_.empty() && !has_word(made.reference.name, {"vs", "over"}))
          made.compared.name = baseline_;
      }
    }
    if (layout_.benchmark != nullptr) tidy_benchmark_names(found.rows);
    return found;
  }

 private:
  [[nodiscard]] static bool states_speed(const std::string& name) {
    const std::optional<unit> in = unit_in_name(name);
    return in && (in->of < dimension::percentage || (in->of == dimension::percentage && names_a_share(name)));
  }

  // A benchmark may be called "mean", but a size may not.
  [[nodiscard]] bool sums_up_others(const text_row& row) const {
    const auto is_blank = [&](const table_column* axis) { return row.cells[axis->place].empty(); };
    const auto sums_up = [&](const table_column& one) {
      return &one != layout_.variant && names_a_summary(row.cells[one.place]);
    };
    if (std::ranges::all_of(layout_.axes, is_blank)) return std::ranges::any_of(layout_.columns, sums_up);
    return std::ranges::any_of(layout_.axes, [&](const table_column* axis) {
      const std::string& cell = row.cells[axis->place];
      const std::string& first = table_.rows[0].cells[axis->place];
      const bool holds_sizes = !first.empty() && (is_digit(first[0]) || first[0] == '(');
      const bool is_last_total =
          axis->place == 0 && row.line == table_.rows.back().line && has_word(cell, {"total", "overall"});
      return names_a_summary(cell) && (holds_sizes || lower(cell).starts_with("geo") || is_last_total);
    });
  }

  // A shape becomes several axes if the measurement has those, and none for the shape itself.
  void add_axes(axis_values& axes, axis_value axis) const {
    if (commas_ == comma::decimal && axis.text.find_first_not_of("0123456789.,") == nowhere &&
        read_figure(axis.text, comma::decimal)) {
      axis.text = replaced(axis.text, {{".", ""}, {",", "."}});
    }
    const axis_values parts = options_.has_axis ? parts_of_shape(axis) : axis_values();
    const auto is_measured = [&](const axis_value& one) { return options_.has_axis(one.name); };
    if (parts.empty() || is_measured(axis) || std::ranges::none_of(parts, is_measured)) return axes.push_back(axis);
    axes.insert(axes.end(), parts.begin(), parts.end());
  }

  [[nodiscard]] published_row read_cell(const text_row& row, const table_column& column) const {
    published_row made = start_row(table_, row);
    made.form = row_form::single;
    made.failure = failure_in(table_, row, column.place);
    if (layout_.status != nullptr && made.failure.empty()) made.status = status_in(row.cells[layout_.status->place]);
    // compare.py prints the change with more digits than the times.
    if (const auto change = layout_.is_google_comparison ? read_figure(row.cells[1]) : std::nullopt)
      made.change = change->value;
    const std::optional<unit> usual = layout_.has_units_in_names ? unit_in_name(row.cells[0])
                                      : layout_.units != nullptr && !column.usual
                                          ? unit_named(row.cells[layout_.units->place])
                                          : column.usual;
    made.in = column.holds_changes ? *column.in : usual.value_or(column.in.value_or(unit{}));

    const std::string& text = row.cells[column.place];
    if (made.in.is_relative() && names_the_reference(text)) made.reference.value = bounds{1, 1};
    // A word such as "OOM", or a bound such as "<0.01", stands for a figure that the authors did not get.
    if (std::ranges::none_of(with_ascii_digits(text), is_digit)) return made;
    if (contains("<>", text.substr(0, 1)) && read_figure(text.substr(1), commas_, usual)) return made;
    std::optional<printed_figure> found = read_figure(text, commas_, usual);
    if (column.holds_changes && found && found->in->of == dimension::percentage) {
      found = {{1 + found->value.low / 100, 1 + found->value.high / 100}, column.in};
    }
    if (layout_.benchmark != nullptr && found && found->in && found->in->of == dimension::percentage) return made;
    const std::optional<unit>& expected = layout_.has_units_in_names ? usual : column.in;
    if (!found || !found->in || (expected && found->in->standard != expected->standard) || found->value.high <= 0) {
      const bool is_ambiguous = !found && commas_ == comma::unknown && read_figure(text, comma::grouping, usual);
      refuse_line(row.line,
                  fmt::format(R"({} is "{}", {})", column.header, text.substr(0, 60),
                              is_ambiguous ? "whose comma could be a decimal point or part the thousands; write "
                                             "it with a point, or without the comma"
                                           : "and should be a figure above 0, with a unit like that of the others; "
                                             "--value chooses other columns"));
    }
    made.in = *found->in;
    if (found->value.low > 1e-12) made.reference.value = found->value;  // 0.00 says only that it is small
    return made;
  }

  // Google Benchmark prints each repetition and then their statistics. Keep only the mean, and split the names into
  // axes.
  void tidy_benchmark_names(std::vector<published_row>& rows) const {
    std::set<std::string> summed_up;
    for (const published_row& row : rows) {
      if (const view name = row.axes[0].text; name.ends_with("_stddev"))
        summed_up.emplace(name.substr(0, name.size() - 7));
    }
    std::erase_if(rows, [&](const published_row& row) {
      const std::string& name = row.axes[0].text;
      const std::size_t mark = std::min(name.rfind('_'), name.size());
      return summed_up.contains(name) || is_one_of(name.substr(mark), {"_BigO", "_RMS"}) ||
             (summed_up.contains(name.substr(0, mark)) && is_one_of(name.substr(mark), {"_median", "_stddev", "_cv"}));
    });
    const bool splits = layout_.variant == layout_.benchmark || (options_.has_axis && !options_.has_axis("Benchmark"));
    for (published_row& row : rows) {
      row.axes[0].name = "Benchmark";
      std::string& name = row.axes[0].text;
      if (name.ends_with("_mean") && summed_up.contains(name.substr(0, name.size() - 5))) name.resize(name.size() - 5);
      if (!splits) continue;
      const google_name parsed = split_google_name(name);
      row.axes.erase(row.axes.begin());
      row.axes.insert(row.axes.begin(), parsed.arguments.begin(), parsed.arguments.end());
      (layout_.variant == layout_.benchmark ? row.reference.name : row.benchmark) = parsed.family;
      row.is_benchmark |= layout_.variant != layout_.benchmark;
    }
  }

  const text_table& table_;
  const table_options& options_;
  figure_layout layout_ = find_layout(table_, options_);
  std::string baseline_ = baseline_in(table_.context.caption, options_);
  comma commas_ = comma::unknown;
};

}  // namespace

table_figures read_figures(const text_table& table, const table_options& options, bool has_sides) {
  return figure_reader(table, options).read(has_sides);
}

}  // namespace lockstep::detail
