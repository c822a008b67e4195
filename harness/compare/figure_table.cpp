// Any table of times, rates or speed-ups: which columns hold the figures, which the variant, and which the axes.
#include <fmt/core.h>

#include <map>
#include <set>

#include "compare/names.hpp"
#include "compare/strings.hpp"
#include "compare/table_forms.hpp"
#include "results/words.hpp"

namespace lockstep::detail {
namespace {

using namespace strings;

struct table_column {
  std::size_t place = 0;
  std::string header;
  std::string variant;        // the header without the unit and the words for the quantity
  std::optional<unit> usual;  // for the cells that state none
  std::optional<unit> in;     // of its figures, if that is known
  bool is_numeric = false;
  bool has_fractions = false;
  bool holds_changes = false;  // percentages that stand for ratios: +41% for 1.41
};

// "CUB mean time" is about CUB.
std::string variant_in(const std::string& name) {
  std::string variant = name;
  std::vector<view> pieces = pieces_of(name, " _()");
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    if (is_one_of(lower(*piece), {"time", "times",   "runtime", "latency",    "duration", "elapsed",     "bandwidth",
                                  "bw",   "bwutil",  "util",    "throughput", "perf",     "performance", "mean",
                                  "avg",  "average", "median",  "speedup",    "speed-up", "of",          "peak"})) {
      variant.erase(piece->data() - name.data(), piece->size());
    }
  }
  return std::string(trimmed(replaced(variant, {{"()", ""}}), " _,:"));
}

bool names_a_speed_up(const std::string& header) {
  const std::string letters = replaced(lower(header), {{" ", ""}, {"-", ""}, {"_", ""}});
  return has(letters, "speedup") || has(letters, "faster");
}

// A figure about the figures: their spread, their extremes or their difference.
bool names_a_statistic(const std::string& header) {
  return has_word(header,
                  {"min", "max", "std",  "stddev",     "stdev", "sd",     "error", "err",         "noise", "iqr", "p90",
                   "p95", "p99", "diff", "difference", "delta", "change", "saved", "improvement", "δ",     "Δ"});
}

std::string quoted_list(const std::vector<const table_column*>& columns) {
  std::vector<std::string> headers;
  for (const table_column* one : columns) headers.push_back('"' + one->header + '"');
  return join(headers, ", ");
}

class figure_layout {
 public:
  figure_layout(const text_table& table, const table_options& options) : table_(table), options_(options) {
    for (std::size_t place = 0; place < table.header.cells.size(); ++place) columns_.push_back(describe(place));
    const bool is_googles = is_one_of(columns_[0].header, {"Benchmark", "name"});
    if (named({"cputime", "cputime(sec)", "cpu", "cpu(ns)"}) != nullptr) counts_ = named({"samples"});
    if (is_googles && counts_ == nullptr) counts_ = named({"iterations"});
    if (is_googles_comparison()) counts_ = &columns_[1];
    unit_column_ = named({"unit", "units", "timeunit"});
    status_ = named({"status", "verdict"});
    gpu_ = named({"devicename", "gpu", "device"});
    if (gpu_ != nullptr && (gpu_->is_numeric || is_axis(*gpu_))) gpu_ = nullptr;
    if (options.values.empty()) {
      choose_values();
    } else {
      take_named_values();
    }
    if (values_.empty()) return;
    // What else a single column's header says, as in "Memory bandwidth", is about the figure and names no variant.
    std::string& name = columns_[values_[0]->place].variant;
    if (values_.size() == 1 && !is_variant(name) && !names_a_speed_up(values_[0]->header) && !is_sizes()) name.clear();
    find_axes();
    find_variants();
    std::vector<view> cells;
    for (const table_column* column : values_) std::ranges::copy(cells_of(column->place), std::back_inserter(cells));
    commas_ = comma_in(cells);
  }

  [[nodiscard]] table_figures read(bool has_sides) const {
    table_figures found{.why_none = why_none_};
    if (values_.empty()) return found;
    require_whole(table_, table_.header);
    if (!left_out_.empty()) {
      found.choice = fmt::format("The figures are those of {}; --value chooses others. Left out: {}.",
                                 quoted_list(values_), quoted_list(left_out_));
    }
    found.is_by_side = has_sides && !table_.context.side.empty() && variant_ == nullptr && values_.size() == 1;
    std::vector<std::string> above(columns_.size());
    for (const text_row& row : table_.rows) {
      if (is_googles_comparison() && (row.cells[0] == "OVERALL_GEOMEAN" || has(row.cells[0], "_pvalue"))) continue;
      require_whole(table_, row);
      // Empty cells at the start of a row repeat those above them, as merged cells do.
      bool is_leading = true;
      for (std::size_t place = 0; place < above.size(); ++place) {
        is_leading &= row.cells[place].empty();
        if (!is_leading) above[place] = row.cells[place];
      }
      for (const table_column* column : values_) {
        pasted_row& made = found.rows.emplace_back(read_cell(row, *column));
        for (const table_column* axis : axes_) made.axes.push_back(axis_in(axis->header, above[axis->place]));
        if (gpu_ != nullptr) made.gpu = above[gpu_->place];
        if (is_across_sizes_) made.axes.push_back({"", column->variant});
        made.reference.name = variant_ != nullptr ? above[variant_->place]
                              : found.is_by_side  ? table_.context.side
                              : is_across_sizes_  ? ""
                                                  : column->variant;
      }
    }
    if (benchmark_ != nullptr) tidy_benchmark_names(found.rows);
    return found;
  }

 private:
  [[nodiscard]] std::vector<view> cells_of(std::size_t place) const {
    std::vector<view> cells;
    for (const text_row& row : table_.rows) {
      if (place < row.cells.size() && !is_missing(row.cells[place])) cells.push_back(row.cells[place]);
    }
    return cells;
  }

  [[nodiscard]] table_column describe(std::size_t place) const {
    const std::string& header = table_.header.cells[place];
    const named_unit split = split_header(header);
    table_column column{place, header, variant_in(split.name), split.in};
    if (!column.usual && names_a_speed_up(header)) column.usual = unit_named("speed-up");
    if (!column.usual && has_word(header, {"slowdown"})) column.usual = unit_named("slowdown");

    const std::vector<view> cells = cells_of(place);
    const comma commas = comma_in(cells) == comma::decimal ? comma::decimal : comma::grouping;
    std::size_t numbers = 0;
    for (const view cell : cells) {
      const std::optional<printed_figure> found = read_figure(cell, commas, column.usual);
      if (!found) continue;
      ++numbers;
      if (!column.in) column.in = found->in;
      column.has_fractions |= has(cell, commas == comma::decimal ? "," : ".");
    }
    // Under a unit, digits that cannot be read are a fault, and no axis.
    if (numbers == 0 && split.in && std::ranges::any_of(cells, [](view cell) { return is_digit(cell[0]); })) {
      column.in = split.in;
      numbers = cells.size();
    }
    column.is_numeric = numbers > 0 && (column.in || 2 * numbers >= cells.size());
    return column;
  }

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

  // Whether the column's figures say how fast something is, and which way.
  static bool shows_speed(const table_column& column) {
    if (!column.is_numeric || !column.in) return false;
    if (column.in->of == dimension::percentage) return names_a_share(column.header);
    // "New/Old" may divide times or rates.
    const bool is_open =
        has(column.header, "/") ||
        has_word(column.header, {"ratio", "relative", "rel", "overhead", "slower", "time", "normalized", "normalised",
                                 "regression", "cost", "latency", "runtime"});
    return !column.in->is_relative() || column.usual.has_value() || !is_open;
  }

  void choose_values() {
    // NVBench and Google Benchmark print several times for a row, of which one is the result.
    const table_column* time = named({"gputime", "gputime(sec)", "realtime", "time", "time(ns)", "cputime"});
    if (is_googles_comparison()) return choose_old_and_new();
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

    std::set<std::string> variants;
    for (const table_column* column : values_) variants.insert(column->variant);
    const bool are_variants = variants.size() == values_.size() && !variants.contains("");
    if (values_.size() > 1 && (!are_variants || (values_[0]->in && values_[0]->in->is_relative() && !is_sizes()))) {
      refuse_choice();
    }
  }

  // Google Benchmark's compare.py prints the relative changes first, and then times without their unit.
  [[nodiscard]] bool is_googles_comparison() const {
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
    refuse_line(table_.header.line,
                fmt::format("the figures could be those of {}; name the column with --value", quoted_list(values_)));
  }

  // Whether the header alone says that a column holds figures: it names a variant, a side, a quantity or a size.
  [[nodiscard]] bool heads_figures(const table_column& column) const {
    const bool names_quantity = has_word(column.header, {"time", "runtime", "latency", "bandwidth", "throughput"});
    return names_quantity || (column.variant.empty() && !column.header.empty()) || is_variant(column.variant) ||
           names_the_reference(column.header) || names_the_compared(column.header) ||
           is_digits(loose_value(column.header));
  }

  // Numbers without a unit are figures if something else gives one. Whole numbers are then axes, unless their header
  // says otherwise. So are fractions, such as an entropy, before columns whose headers leave no doubt.
  void choose_bare_values() {
    std::vector<const table_column*> bare;
    std::vector<const table_column*> numeric;
    for (const table_column& column : columns_) {
      if (!column.is_numeric || column.place == 0) continue;
      numeric.push_back(&column);
      if (is_one_of(plain_axis(column.header), {"n", "m", "k", "size", "items", "elements", "entropy"})) continue;
      if (column.in || is_axis(column) || is_remark(column.header) || names_a_statistic(column.header)) continue;
      if (column.has_fractions || heads_figures(column)) bare.push_back(&column);
    }
    const auto is_certain = [&](const table_column* column) { return heads_figures(*column); };
    const auto certain = std::ranges::find_if(bare, is_certain);
    if (certain != bare.end() && (std::ranges::count_if(bare, is_certain) > 1 || (*certain)->variant.empty())) {
      bare.erase(bare.begin(), certain);
    }
    const std::optional<unit> stated = stated_unit();
    if (!bare.empty() && ((stated && (values_.empty() || !stated->is_relative())) || unit_column_ != nullptr)) {
      values_ = bare;
      for (const table_column* column : bare) columns_[column->place].usual = columns_[column->place].in = stated;
    } else if (!values_.empty()) {
      unused_ = bare;  // the figures behind a speed-up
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

  // A header as it stands, or else without its unit, or else the variant in it.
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
    if (found.size() > 1)
      refuse_line(table_.header.line, fmt::format("\"{}\" could be any of {}", name, quoted_list(found)));
    return found.empty() ? nullptr : found[0];
  }

  [[nodiscard]] std::string no_column(const char* option, const std::string& name) const {
    return fmt::format(R"({} {} is none of its columns, "{}")", option, name, join(table_.header.cells, "\", \""));
  }

  void take_as_changes(table_column& column) const {
    const auto has_sign = [](view cell) { return plain_figure(cell).find_first_of("+-") == 0; };
    if (std::ranges::none_of(cells_of(column.place), has_sign)) {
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
      const bool is_open = column.in && column.in->is_relative() && options_.in;
      if (!column.in || is_open) column.usual = column.in = stated_unit();
      if (options_.in && options_.in->is_relative() && column.in->of == dimension::percentage) take_as_changes(column);
      if (!options_.in && unit_column_ == nullptr && !(column.in && (shows_speed(column) || !column.is_numeric))) {
        refuse_line(table_.header.line, fmt::format("nothing says what \"{}\" measures; give --unit, such as ms, GB/s, "
                                                    "% of the peak as %, speed-up or slowdown",
                                                    column.header));
      }

      if (options_.values.size() > 1 && column.variant.empty()) column.variant = column.header;
      values_.push_back(found);
    }
  }

  // Whether the headers of the figures are sizes, as in "Kernel | 1024 | 4096".
  [[nodiscard]] bool is_sizes() const {
    return std::ranges::all_of(values_, [](const table_column* one) { return is_digits(loose_value(one->variant)); });
  }

  // Leaving out an axis would set a row beside the wrong measurement. So a column is one unless it clearly is not.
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
    const bool is_a_ratio = has(column.header, "/") || has_word(column.header, {"vs"});
    return column.in || is_a_ratio || is_remark(column.header) || (column.is_numeric && column.has_fractions) ||
           cells_of(column.place).empty();
  }

  void find_axes() {
    is_across_sizes_ = is_sizes();
    for (const table_column& column : columns_) {
      if (std::ranges::count(values_, &column) > 0 || &column == unit_column_ || &column == status_ || &column == gpu_)
        continue;
      if (cells_of(column.place).empty() && column.header.empty()) continue;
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
      const std::vector<view> cells = cells_of(axis->place);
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

  [[nodiscard]] pasted_row read_cell(const text_row& row, const table_column& column) const {
    pasted_row made = start_row(table_, row);
    made.form = row_form::single;
    if (status_ != nullptr) made.status = status_in(row.cells[status_->place]);
    const std::optional<unit> usual =
        unit_column_ != nullptr && !column.usual ? unit_named(row.cells[unit_column_->place]) : column.usual;
    made.in = column.holds_changes ? *column.in : usual.value_or(column.in.value_or(unit{}));

    // A word such as "OOM" stands for a figure that the authors did not get.
    const std::string& text = row.cells[column.place];
    if (std::ranges::none_of(text, is_digit)) return made;
    std::optional<printed_figure> found = read_figure(text, commas_, usual);
    if (column.holds_changes && found && found->in->of == dimension::percentage) {
      found = {{1 + found->value.low / 100, 1 + found->value.high / 100}, column.in};
    }
    if (benchmark_ != nullptr && found && found->in && found->in->of == dimension::percentage) return made;
    if (!found || !found->in || (column.in && found->in->standard != column.in->standard) || found->value.high <= 0) {
      const bool is_open = !found && commas_ == comma::unknown && read_figure(text, comma::grouping, usual);
      refuse_line(row.line,
                  fmt::format(R"({} is "{}", {})", column.header, text.substr(0, 60),
                              is_open ? "whose comma could be a decimal point or part the thousands; write "
                                        "it with a point, or without the comma"
                                      : "and should be a figure above 0, with a unit like that of the others"));
    }
    made.in = *found->in;
    if (found->value.low > 1e-12) made.reference.value = found->value;  // 0.00 says only that it is small
    return made;
  }

  // Google Benchmark prints each repetition and then their statistics, of which the mean stands for all.
  void tidy_benchmark_names(std::vector<pasted_row>& rows) const {
    std::set<std::string> summed_up;
    for (const pasted_row& row : rows) {
      if (const view name = row.axes[0].text; name.ends_with("_stddev"))
        summed_up.emplace(name.substr(0, name.size() - 7));
    }
    std::erase_if(rows, [&](const pasted_row& row) {
      const std::string& name = row.axes[0].text;
      const std::size_t mark = std::min(name.rfind('_'), name.size());
      return summed_up.contains(name) || is_one_of(name.substr(mark), {"_BigO", "_RMS"}) ||
             (summed_up.contains(name.substr(0, mark)) && is_one_of(name.substr(mark), {"_median", "_stddev", "_cv"}));
    });
    const bool splits = variant_ == benchmark_ || (options_.has_axis && !options_.has_axis("Benchmark"));
    for (pasted_row& row : rows) {
      row.axes[0].name = "Benchmark";
      std::string& name = row.axes[0].text;
      if (name.ends_with("_mean") && summed_up.contains(name.substr(0, name.size() - 5))) name.resize(name.size() - 5);
      if (!splits) continue;
      const google_name split = split_google_name(name);
      row.axes.erase(row.axes.begin());
      row.axes.insert(row.axes.begin(), split.arguments.begin(), split.arguments.end());
      (variant_ == benchmark_ ? row.reference.name : row.benchmark) = split.family;
      row.is_benchmark |= variant_ != benchmark_;
    }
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
  comma commas_ = comma::unknown;
  std::string why_none_;
};

}  // namespace

table_figures read_figures(const text_table& table, const table_options& options, bool has_sides) {
  return figure_layout(table, options).read(has_sides);
}

}  // namespace lockstep::detail
