#include "compare/wanted_rows.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>
#include <stdexcept>

#include "compare/row_matcher.hpp"
#include "storage/json_node.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// The values that a benchmark lists on one axis.
class listed_axis {
 public:
  void add(const std::string& text) {
    const std::string value = loose_value(text);
    values_.insert(value);
    are_numbers_ &= parse_number(value).has_value();
    are_whole_ &= is_digits(value);
    has_powers_ |= text.starts_with("2^");
  }

  [[nodiscard]] bool has(const std::string& text) const {
    return values_.contains(loose_value(text)) || values_.contains(loose_value(text, multiples::decimal));
  }

  // A value from the table that the axis does not list but could take, spelt like its own values. Only numbers qualify:
  // a benchmark cannot handle a word that it does not list.
  [[nodiscard]] std::optional<std::string> further_number(const std::string& text) const {
    const std::string value = loose_value(text);
    const std::optional<double> number = parse_number(value);
    if (has(text) || !number || !are_numbers_ || (are_whole_ && !is_digits(value))) return std::nullopt;
    const int power = *number >= 1 ? std::ilogb(*number) : 0;
    return has_powers_ && fmt::format("{:.0f}", std::exp2(power)) == value ? fmt::format("2^{}", power) : value;
  }

 private:
  std::set<std::string> values_;
  bool are_numbers_ = true;
  bool are_whole_ = true;
  bool has_powers_ = false;
};

struct listed_benchmark {
  std::vector<const measured_row*> rows;
  std::map<std::string, listed_axis> axes;
  axis_catalogue catalogue;
};

using listed_benchmarks = std::map<std::string, listed_benchmark>;

listed_benchmarks benchmarks_in(const measured_set& listed) {
  listed_benchmarks benchmarks;
  for (const measured_row& row : listed.rows) {
    listed_benchmark& benchmark = benchmarks[row.benchmark];
    benchmark.rows.push_back(&row);
    benchmark.catalogue.add(row.axes);
    for (const auto& [name, text] : row.axes) benchmark.axes[name].add(text);
  }
  return benchmarks;
}

// The benchmark's rows again, with each combination of further numbers that the table or --where has.
void add_further_rows(const listed_benchmark& benchmark, const published_tables& published, const matching& names,
                      std::vector<measured_row>& rows) {
  std::set<std::map<std::string, std::string>> combinations;
  for (const published_row& row : published.rows) {
    axis_values theirs = names.our_axes(row.axes);
    theirs.insert(theirs.end(), names.where.begin(), names.where.end());
    benchmark.catalogue.name_arguments(theirs);
    std::map<std::string, std::string> numbers;
    for (const auto& [name, axis] : benchmark.axes) {
      const axis_value* given = find_axis(theirs, name);
      if (const auto number = given != nullptr ? axis.further_number(given->text) : std::nullopt)
        numbers[name] = *number;
    }
    if (!numbers.empty()) combinations.insert(numbers);
  }
  std::set<std::string> added;
  for (const std::map<std::string, std::string>& numbers : combinations) {
    for (const measured_row* listed : benchmark.rows) {
      measured_row row{.benchmark = listed->benchmark, .axes = listed->axes};
      for (auto& [name, text] : row.axes) text = numbers.contains(name) ? numbers.at(name) : text;
      if (added.insert(axes_text(row.axes)).second) rows.push_back(std::move(row));
    }
  }
}

[[noreturn]] void refuse_ambiguity(const published_row& row, const measured_row& one, const measured_row& other) {
  if (one.benchmark != other.benchmark) {
    throw std::runtime_error(
        fmt::format(R"(line {} of the table could be about "{}" or "{}"; choose with --map '{}={}')", row.line,
                    one.benchmark, other.benchmark, row.benchmark, one.benchmark));
  }
  const auto [ours, others] = std::ranges::mismatch(one.axes, other.axes);
  if (ours == one.axes.end()) throw std::runtime_error("the benchmark has this row twice: " + axes_text(one.axes));
  throw std::runtime_error(fmt::format(
      "line {0} of the table does not say whether {1} is {2} or {3}; choose with --where '{1}={2}', or name the "
      "table's column with --map 'COLUMN={1}'",
      row.line, ours->name, ours->text, others->text));
}

// Adds each "Axis=value" of the row that the benchmark does not list.
void add_unlisted(const listed_benchmark& benchmark, const axis_values& row, bool are_numbers,
                  std::set<std::string>& found) {
  for (const auto& [name, axis] : benchmark.axes) {
    const axis_value* given = find_axis(row, name);
    if (given != nullptr && !axis.has(given->text) && axis.further_number(given->text).has_value() == are_numbers)
      found.insert(name + "=" + given->text);
  }
}

}  // namespace

void keep_chosen_rows(published_tables& published, const matching& names) {
  const std::size_t removed = std::erase_if(published.rows, [&](const published_row& row) {
    const axis_values theirs = names.our_axes(row.axes);
    return std::ranges::any_of(names.where, [&](const axis_value& wanted) {
      listed_axis chosen;
      chosen.add(wanted.text);
      const axis_value* given = find_axis(theirs, wanted.name);
      return given != nullptr && !chosen.has(given->text);
    });
  });
  if (published.rows.empty()) throw std::runtime_error("no row of the table has " + axes_text(names.where));
  if (removed > 0) published.notes.push_back(fmt::format("Left out by --where: {}.", rows_text(removed)));
}

wanted_rows rows_wanted_by(const published_tables& published, const measured_set& listed, const matching& names) {
  const listed_benchmarks benchmarks = benchmarks_in(listed);
  measured_set possible = listed;
  for (const auto& [name, benchmark] : benchmarks) add_further_rows(benchmark, published, names, possible.rows);

  row_matcher matcher(published.rows, possible, names);
  wanted_rows wanted;
  std::set<std::size_t> taken;
  std::set<std::string> further;
  std::set<std::string> lacking;
  for (const published_row& row : published.rows) {
    const std::span<const std::size_t> found = matcher.find(row).rows;
    if (found.size() > 1) refuse_ambiguity(row, possible.rows[found[0]], possible.rows[found[1]]);
    if (found.empty() && benchmarks.size() == 1)
      add_unlisted(benchmarks.begin()->second, names.our_axes(row.axes), false, lacking);
    if (found.empty() || !taken.insert(found[0]).second) continue;
    const measured_row& ours = wanted.rows.emplace_back(possible.rows[found[0]]);
    add_unlisted(benchmarks.at(ours.benchmark), ours.axes, true, further);
  }
  const auto add_note = [&](const std::string& start, const std::set<std::string>& values) {
    if (!values.empty()) wanted.notes.push_back(start + join({values.begin(), values.end()}, ", ") + ".");
  };
  add_note("Taken from the table, though the benchmark does not list them: ", further);
  add_note("Not measured, since the benchmark lacks them: ", lacking);
  return wanted;
}

}  // namespace lockstep::detail
