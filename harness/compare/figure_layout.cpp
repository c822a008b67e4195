#include "compare/figure_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

#include "compare/names.hpp"
#include "compare/table_forms.hpp"
#include "compare/typography.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

class layout_finder {
 public:
  layout_finder(const text_table& table, const table_options& options) : table_(table), options_(options) {
    for (std::size_t place = 0; place < table.header.cells.size(); ++place)
      columns_.push_back(describe_column(table, place));
    const bool is_google_output = is_one_of(columns_[0].header, {"Benchmark", "name"});
    if (named({"cputime", "cputime(sec)", "cpu", "cpu(ns)"}) != nullptr) counts_ = named({"samples"});
    if (is_google_output && counts_ == nullptr) counts_ = named({"iterations"});
    if (is_compare_py_output()) counts_ = &columns_[1];
    unit_column_ = named({"unit", "units", "timeunit", "metricunit"});
    const std::vector<view> names = cells_of(table, 0);
    has_units_in_names_ =
        2 * std::ranges::count_if(names, [](view name) { return unit_in_name(name).has_value(); }) > std::ssize(names);
    status_ = named({"status", "verdict"});
    gpu_ = named({"devicename", "gpu", "device"});
    if (gpu_ != nullptr && (gpu_->is_numeric || is_axis(*gpu_))) gpu_ = nullptr;
    if (options.values.empty()) {
      choose_values();
    } else {
      take_named_values();
    }
    if (values_.empty()) return;
    // If only one column has figures, the rest of its header, as in "Memory bandwidth", describes the figure and is not
    // a variant's name.
    std::string& name = columns_[values_[0]->place].variant;
    if (values_.size() == 1 && !is_variant(name) && !names_sides_of_ratio(*values_[0]) && !is_sizes()) name.clear();
    find_axes();
    find_variants();
  }

  figure_layout take() && {
    const bool is_google_comparison = is_compare_py_output();
    return {.columns = std::move(columns_),
            .values = values_,
            .axes = axes_,
            .left_out = left_out_,
            .variant = variant_,
            .benchmark = benchmark_,
            .units = unit_column_,
            .status = status_,
            .gpu = gpu_,
            .is_across_sizes = is_across_sizes_,
            .has_units_in_names = has_units_in_names_,
            .is_google_comparison = is_google_comparison,
            .why_none = why_none_};
  }

 private:
  [[nodiscard]] const table_column* named(std::initializer_list<view> names) const {
    for (const view name : names) {
      const auto found = std::ranges::find(columns_, name, [](auto& column) { return plain_axis(column.header); });
      if (found != columns_.end()) return &*found;
    }
    return nullptr;
  }

  [[nodiscard]] bool is_variant(const std::string& name) const {
    return options_.place_of_variant && options_.place_of_variant(name);
  }

  [[nodiscard]] bool is_axis(const table_column& column) const {
    return options_.has_axis && options_.has_axis(column.header);
  }

  // A ratio's header may say whose it is or what it is over, and then it must not be taken for that of other variants.
  [[nodiscard]] static bool names_sides_of_ratio(const table_column& column) {
    if (names_a_speed_up(column.header)) return true;
    if (!column.in || !column.in->is_relative() || contains(column.header, "/")) return false;
    const std::vector<std::string> words = distinctive_words(column.variant);
    return std::ranges::any_of(words, [](const std::string& word) {
      return !is_one_of(word, {"ratio", "relative", "rel", "normalized", "normalised", "slowdown", "regression",
                               "overhead", "gain", "improvement", "factor", "diff", "delta"});
    });
  }

  // Several columns of ratios may be over one baseline, or each over its own, as under "F16" and "F32".
  [[nodiscard]] bool share_a_baseline() const {
    const auto is_baseline = [&](const table_column* column) {
      return std::ranges::all_of(cells_of(table_, column->place), [](view cell) {
        const std::optional<printed_figure> found = read_figure(cell);
        return found && std::abs(found->value.middle() - 1) < 1e-9;
      });
    };
    return std::ranges::any_of(values_, is_baseline) &&
           std::ranges::none_of(values_, names_a_speed_up, &table_column::header);
  }

  void choose_values() {
    // NVBench and Google Benchmark print several times for a row, of which one is the result.
    const table_column* time = named({"gputime", "gputime(sec)", "realtime", "time", "time(ns)", "cputime"});
    if (is_compare_py_output()) return choose_old_and_new();
    if (counts_ != nullptr && time != nullptr && (time->in || unit_column_ != nullptr)) {
      values_ = {time};
      return;
    }
    for (const table_column& column : columns_) {
      if (!shows_speed(column) || is_axis(column) || (names_a_statistic(column.header) && !is_variant(column.variant)))
        continue;
      if (!values_.empty() && column.in->of < values_[0]->in->of) values_.clear();
      if (values_.empty() || column.in->standard == values_[0]->in->standard) values_.push_back(&column);
    }
    if (values_.empty() || values_[0]->in->is_relative()) choose_bare_values();
    if (values_.empty()) return;
    if (values_.size() > 2 && size_in_header(values_[0]->variant) && names_a_summary(values_.back()->header))
      values_.pop_back();

    std::set<std::string> variants;
    for (const table_column* column : values_) variants.insert(column->variant);
    const bool are_variants = variants.size() == values_.size() && !variants.contains("");
    if (values_.size() > 1 &&
        (!are_variants || (values_[0]->in && values_[0]->in->is_relative() && !is_sizes() && !share_a_baseline()))) {
      refuse_choice();
    }
  }

  // Google Benchmark's compare.py prints the relative changes first, and then times without their unit.
  [[nodiscard]] bool is_compare_py_output() const {
    return columns_[0].header == "Benchmark" && named({"timeold"}) != nullptr && named({"timenew"}) != nullptr;
  }

  void choose_old_and_new() {
    const std::optional<unit> stated = stated_unit();
    if (!stated) {
      why_none_ = "compare.py does not print the unit of its times; give it with --unit, such as ns";
      return;
    }
    values_ = {named({"timeold"}), named({"timenew"})};
    for (const table_column* column : values_) columns_[column->place].usual = columns_[column->place].in = stated;
  }

  [[noreturn]] void refuse_choice() const {
    refuse_line(table_.header.line, fmt::format("the figures could be those of {}; name the column with --value{}",
                                                quoted_list(values_), hint_at_numbers(values_)));
  }

  // Columns with one header can be told apart only by their numbers.
  [[nodiscard]] static std::string hint_at_numbers(const std::vector<const table_column*>& columns) {
    std::set<std::string> headers;
    std::vector<std::string> numbers;
    for (const table_column* column : columns) {
      headers.insert(column->header);
      numbers.push_back(fmt::format("'#{}'", column->place + 1));
    }
    return headers.size() == columns.size() ? "" : ", by number: " + join(numbers, ", ");
  }

  // Whether the header alone says that a column holds figures: it names a variant, a side, a quantity or a size.
  [[nodiscard]] bool heads_figures(const table_column& column) const {
    const bool names_quantity = has_word(column.header, {"time", "runtime", "latency", "bandwidth", "throughput"});
    return names_quantity || (column.variant.empty() && !column.header.empty()) || is_variant(column.variant) ||
           names_the_reference(column.header) || names_the_compared(column.header) ||
           size_in_header(column.header).has_value();
  }

  // Beside fractions, whole numbers are axes unless their header says otherwise. Triton prints its axes as 64.0, before
  // figures with many more decimals.
  void drop_whole_axes(std::vector<const table_column*>& bare) const {
    const auto has_decimals = [&](const table_column* column, std::size_t least) {
      return std::ranges::any_of(cells_of(table_, column->place), [&](view cell) {
        const view decimals = cell.substr(std::min(cell.find('.'), cell.size()));
        return decimals.size() > least && decimals.find_first_not_of(".0") != nowhere;
      });
    };
    const auto is_precise = [&](const table_column* column) { return has_decimals(column, 3); };
    const auto precise = std::ranges::find_if(bare, is_precise);
    const std::size_t first_precise = precise == bare.end() ? 0 : (*precise)->place;
    const bool has_fractions = std::ranges::any_of(bare, &table_column::has_fractions);
    std::erase_if(bare, [&](const table_column* column) {
      if (heads_figures(*column)) return false;
      return column->has_fractions ? column->place < first_precise && !has_decimals(column, 1) : has_fractions;
    });
  }

  // Chooses among the columns whose numbers have no unit. They are figures only if --unit, the caption, a column of
  // units or the lines' names give one. Fractions, such as an entropy, are axes if they come before columns that are
  // clearly figures.
  void choose_bare_values() {
    std::vector<const table_column*> bare;
    std::vector<const table_column*> numeric;
    for (const table_column& column : columns_) {
      if (!column.is_numeric || column.place == 0) continue;
      numeric.push_back(&column);
      if (is_one_of(plain_axis(column.header), {"n", "m", "k", "size", "items", "elements", "entropy"})) continue;
      if (column.in || is_axis(column) || is_remark(column.header) || names_a_statistic(column.header)) continue;
      if (column.has_fractions || heads_figures(column) || looks_measured(table_, column)) bare.push_back(&column);
    }
    drop_whole_axes(bare);
    const auto is_certain = [&](const table_column* column) { return heads_figures(*column); };
    const auto certain = std::ranges::find_if(bare, is_certain);
    if (certain != bare.end() && (std::ranges::count_if(bare, is_certain) > 1 || (*certain)->variant.empty())) {
      const auto is_fraction = [](const table_column* column) { return column->has_fractions; };
      bare.erase(std::remove_if(bare.begin(), certain, is_fraction), certain);
    }
    const std::optional<unit> stated = stated_unit();
    if (!bare.empty() &&
        ((stated && (values_.empty() || !stated->is_relative())) || unit_column_ != nullptr || has_units_in_names_)) {
      values_ = bare;
      for (const table_column* column : bare) columns_[column->place].usual = columns_[column->place].in = stated;
    } else if (!values_.empty()) {
      // The figures behind a speed-up. Whole numbers may as well be an axis, which must not be lost.
      std::ranges::copy_if(bare, std::back_inserter(unused_),
                           [&](const table_column* column) { return column->has_fractions || heads_figures(*column); });
    } else if (!numeric.empty()) {
      why_none_ = fmt::format(
          "nothing says what the numbers under {} measure; name the columns with --value, and "
          "their unit with --unit",
          quoted_list(bare.empty() ? numeric : bare));
    }
  }

  [[nodiscard]] std::optional<unit> stated_unit() const {
    if (options_.in) return options_.in;
    for (const std::string* text : {&table_.header.cells[0], &table_.context.caption, &table_.context.heading}) {
      if (const std::optional<unit> stated = unit_stated_in(*text)) return stated;
    }
    return std::nullopt;
  }

  // Finds a column by its exact header, or else ignoring case, or else without its unit, or else by the variant in it,
  // or else by its number, as in "#3".
  [[nodiscard]] const table_column* column_called(const std::string& name) const {
    std::vector<const table_column*> found;
    for (int form = 0; form < 4 && found.empty(); ++form) {
      for (const table_column& column : columns_) {
        const std::string text = form < 2    ? column.header
                                 : form == 2 ? split_header(column.header).name
                                             : column.variant;
        if (form == 0 ? text == name : plain_axis(text) == plain_axis(name)) found.push_back(&column);
      }
    }
    if (found.size() > 1) {
      refuse_line(table_.header.line,
                  fmt::format("\"{}\" could be any of {}{}", name, quoted_list(found), hint_at_numbers(found)));
    }
    const std::uint64_t number = name.starts_with('#') ? to_number(view(name).substr(1)).value_or(0) : 0;
    if (found.empty() && number > 0 && number <= columns_.size()) return &columns_[number - 1];
    return found.empty() ? nullptr : found[0];
  }

  [[nodiscard]] std::string no_column(const char* option, const std::string& name) const {
    return fmt::format(R"({} {} is none of its columns, "{}")", option, name, join(table_.header.cells, "\", \""));
  }

  void take_as_changes(table_column& column) const {
    const auto has_sign = [](view cell) { return plain_figure(cell).find_first_of("+-") == 0; };
    if (std::ranges::none_of(cells_of(table_, column.place), has_sign)) {
      refuse_line(table_.header.line,
                  fmt::format(R"(under "{}", 41% could be 1.41x or 0.41x; write a change as +41%)", column.header));
    }
    column.holds_changes = true;
    column.usual = std::exchange(column.in, options_.in);
  }

  void take_named_values() {
    for (const std::string& name : options_.values) {
      const table_column* found = column_called(name);
      if (found == nullptr) {
        values_.clear();
        why_none_ = no_column("--value", name);
        return;
      }
      table_column& column = columns_[found->place];
      if (std::ranges::count(values_, found) > 0) refuse_line(table_.header.line, "--value names one column twice");
      const bool is_ambiguous = column.in && column.in->is_relative() && options_.in;
      if (!column.in || is_ambiguous) column.usual = column.in = stated_unit();
      if (options_.in && options_.in->is_relative() && column.in->of == dimension::percentage) take_as_changes(column);
      if (!options_.in && unit_column_ == nullptr && !has_units_in_names_ &&
          !(column.in && (shows_speed(column) || !column.is_numeric))) {
        refuse_line(table_.header.line, fmt::format("nothing says what \"{}\" measures; give --unit, such as ms, GB/s, "
                                                    "% of the peak as %, speed-up or slowdown",
                                                    column.header));
      }

      if (options_.values.size() > 1 && column.variant.empty()) column.variant = column.header;
      if (options_.values.size() > 1 && std::ranges::count(columns_, column.header, &table_column::header) > 1)
        column.variant = name;
      values_.push_back(found);
    }
  }

  // Whether the headers of the figures are sizes, as in "Kernel | 1024 | 4096".
  [[nodiscard]] bool is_sizes() const {
    return std::ranges::all_of(values_,
                               [](const table_column* one) { return size_in_header(one->variant).has_value(); });
  }

  // Whether a column holds other figures or remarks, and so is no axis. In doubt it is an axis, since dropping one
  // would match a row to the wrong measurement.
  [[nodiscard]] bool holds_other_figures(const table_column& column) const {
    if (column.place == 0 || is_axis(column)) return false;
    if (counts_ != nullptr && (column.place >= counts_->place || is_one_of(column.header, {"Device", "Skipped"})))
      return true;
    // "2x" by itself may be a setting.
    if ((shows_speed(column) && (column.usual || !column.in->is_relative())) ||
        std::ranges::count(unused_, &column) > 0)
      return true;
    if (column.is_numeric && heads_figures(column)) return true;
    if (column.place < std::ranges::min(values_, {}, &table_column::place)->place) return false;
    const bool is_a_ratio = contains(column.header, "/") || has_word(column.header, {"vs"});
    if (column.in || is_a_ratio || is_remark(column.header) || cells_of(table_, column.place).empty()) return true;
    return column.is_numeric && column.has_fractions && (names_a_statistic(column.header) || !has_rows_alike());
  }

  // Whether two rows agree in all the axes found so far, so that a later column may be what tells them apart.
  [[nodiscard]] bool has_rows_alike() const {
    std::set<std::vector<view>> seen;
    return std::ranges::any_of(table_.rows, [&](const text_row& row) {
      std::vector<view> cells;
      for (const table_column* axis : axes_)
        cells.push_back(axis->place < row.cells.size() ? view(row.cells[axis->place]) : "");
      if (gpu_ != nullptr && gpu_->place < row.cells.size()) cells.push_back(row.cells[gpu_->place]);
      return std::ranges::count(cells, "") == 0 && !seen.insert(cells).second;
    });
  }

  void find_axes() {
    is_across_sizes_ = is_sizes();
    for (const table_column& column : columns_) {
      if (std::ranges::count(values_, &column) > 0 || &column == unit_column_ || &column == status_ || &column == gpu_)
        continue;
      if (cells_of(table_, column.place).empty() && column.header.empty()) continue;
      (holds_other_figures(column) ? left_out_ : axes_).push_back(&column);
    }
    const bool has_names = !axes_.empty() && axes_[0]->place == 0 && is_one_of(axes_[0]->header, {"Benchmark", "name"});
    if (counts_ != nullptr && has_names) benchmark_ = axes_[0];
  }

  void find_variants() {
    if (!options_.variant_column.empty()) {
      variant_ = column_called(options_.variant_column);
      if (variant_ == nullptr || std::ranges::count(values_, variant_) > 0) {
        why_none_ = variant_ == nullptr ? no_column("--variant-column", options_.variant_column)
                                        : "--variant-column names the column of the figures";
        return values_.clear();
      }
    }
    for (const table_column* axis : axes_) {
      if (variant_ != nullptr || is_axis(*axis)) continue;
      const std::vector<view> cells = cells_of(table_, axis->place);
      const auto is_known = [&](view cell) {
        return is_variant(axis == benchmark_ ? split_google_name(cell).family : std::string(cell));
      };
      if (std::ranges::any_of(cells, is_known) ||
          (std::ranges::any_of(cells, names_the_reference) && std::ranges::any_of(cells, names_the_compared))) {
        variant_ = axis;
      }
    }
    if (variant_ == nullptr) return;
    if (values_.size() > 1 && !is_across_sizes_) refuse_choice();
    if (variant_ != benchmark_) std::erase(axes_, variant_);
    if (variant_ == gpu_) gpu_ = nullptr;
  }

  const text_table& table_;
  const table_options& options_;
  std::vector<table_column> columns_;
  std::vector<const table_column*> values_;
  std::vector<const table_column*> unused_;  // figures that were not chosen
  std::vector<const table_column*> axes_;
  std::vector<const table_column*> left_out_;
  const table_column* variant_ = nullptr;
  const table_column* benchmark_ = nullptr;  // the first, in a program's own output
  const table_column* counts_ = nullptr;     // in a program's own output: after it come only figures
  const table_column* unit_column_ = nullptr;
  const table_column* status_ = nullptr;
  const table_column* gpu_ = nullptr;
  bool is_across_sizes_ = false;
  bool has_units_in_names_ = false;
  std::string why_none_;
};

}  // namespace

figure_layout find_layout(const text_table& table, const table_options& options) {
  return layout_finder(table, options).take();
}

}  // namespace lockstep::detail
