#include <lockstep/harness/benchmark.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "storage/json_node.hpp"
#include "support/strings.hpp"
#include "timing/provenance.hpp"
#include "timing/registry.hpp"

namespace lockstep::harness {
namespace {

// The last axis varies fastest.
std::vector<std::vector<std::string>> combinations(const std::vector<axis>& axes) {
  std::vector<std::vector<std::string>> rows(1);
  for (const axis& next : axes) {
    if (next.values.empty()) throw std::invalid_argument(fmt::format("axis \"{}\" has no values", next.name));
    std::vector<std::vector<std::string>> longer;
    for (const std::vector<std::string>& start : rows) {
      for (const std::string& value : next.values) longer.emplace_back(start).push_back(value);
    }
    rows = std::move(longer);
  }
  return rows;
}

// Whether only the last axis is numeric. Otherwise the size is ambiguous: with Rows and Cols it is their product, but
// with Threads and Items it is only Items.
bool has_one_size(const benchmark& given) {
  return std::none_of(given.axes.begin(), given.axes.end() - 1, [](const axis& one) {
    return std::ranges::any_of(one.values,
                               [](const std::string& value) { return detail::axis_number(value).has_value(); });
  });
}

work work_of(const benchmark& given, const point& at) {
  const double size =
      static_cast<double>(std::max<std::int64_t>(detail::axis_number(at.text(given.axes.back().name)).value_or(0), 0));
  work stated = given.work ? given.work(at) : work{};
  if (stated.items.value == 0) stated.items = size;
  if (stated.bytes.value == 0 && given.bytes) {
    stated.bytes = given.bytes(at);
  } else if (stated.bytes.value == 0 && has_one_size(given)) {
    stated.bytes = size * static_cast<double>(given.bytes_per_item);
  }
  return stated;
}

point point_at(const benchmark& given, const std::vector<std::string>& values) {
  std::map<std::string, std::string> by_axis;
  for (std::size_t i = 0; i < given.axes.size(); ++i) by_axis[given.axes[i].name] = values.at(i);
  return point(by_axis);
}

row row_of(const benchmark& given, const std::vector<std::string>& values) {
  const point at = point_at(given, values);
  return {.description = describe_row(given.name, values, work_of(given, at)),
          .set_up = [set_up = given.set_up, at](workspace& memory) { return set_up(memory, at); }};
}

study as_study(const benchmark& given) {
  if (given.variants.empty() || !given.set_up) {
    throw std::invalid_argument(
        fmt::format("benchmark \"{}\" needs the names of its variants, and a set-up", given.name));
  }
  study made{.description = {.name = given.name,
                             .question = given.question,
                             .variants = given.variants,
                             .margin = given.margin,
                             .flags_slow_rows = true,
                             .shows_rates = true},
             .libraries = {{"Program", detail::program_digest()}},
             .sampling = given.sampling};
  study_description& described = made.description;
  if (described.question.empty())
    described.question = "How fast is " + detail::join(given.variants, ", against ") + "?";
  for (const axis& one : given.axes) described.axes.push_back(one.name);
  for (std::size_t i = 1; i < given.variants.size(); ++i) {
    described.comparisons.push_back({given.variants[i] + " speed-up", given.variants[0], given.variants[i]});
  }
  if (given.axes.empty()) return made;
  if (given.bytes_per_item != 0 && !given.bytes && !given.work && !has_one_size(given)) {
    described.notes = {
        "There is no bandwidth, because several axes are numbers and any of them could be part of the "
        "size. Give the benchmark `work`, a function of the row, in place of `bytes_per_item`."};
  }
  const std::vector panels(described.axes.begin(), described.axes.begin() + (given.axes.size() > 1 ? 1 : 0));
  described.figures = {{.title = "Speed-up over " + given.variants[0], .shows = quantity::ratio, .panels = panels},
                       {.title = "Time", .panels = panels}};

  made.row_at = std::bind_front(row_of, given);
  described.states_work = static_cast<bool>(given.work);
  for (const std::vector<std::string>& values : combinations(given.axes)) {
    made.rows.push_back(made.row_at(values));
    if (given.work && given.work(point_at(given, values)).items.value == 0) described.states_work = false;
  }
  return made;
}

}  // namespace

row_description describe_row(const std::string& study_name, const std::vector<std::string>& values,
                             const work& stated) {
  for (const auto& [what, amount] :
       {std::pair{"items", stated.items}, {"bytes", stated.bytes}, {"flops", stated.flops}}) {
    if (amount.value >= 0 && amount.value < 0x1p63) continue;
    throw std::invalid_argument(fmt::format("\"{}\" has a row whose {} are negative or too many", study_name, what));
  }
  return {.values = values,
          .items = std::llround(stated.items.value),
          .bytes = std::llround(stated.bytes.value),
          .flops = stated.flops.value,
          .arithmetic = stated.arithmetic};
}

axis powers_of_two(const std::string& name, int first, int last, int step) {
  axis made{name};
  for (int power = first; step > 0 && power <= last; power += step) made.values.push_back(fmt::format("2^{}", power));
  return made;
}

const std::string& point::text(const std::string& axis) const {
  if (!values_.contains(axis)) throw std::invalid_argument(fmt::format("there is no axis \"{}\"", axis));
  return values_.at(axis);
}

std::int64_t point::number(const std::string& axis) const {
  const std::optional<std::int64_t> value = detail::axis_number(text(axis));
  if (!value) throw std::invalid_argument(fmt::format("\"{}\" on axis \"{}\" is not a whole number", text(axis), axis));
  return *value;
}

double point::real(const std::string& axis) const {
  if (const std::optional<std::int64_t> whole = detail::axis_number(text(axis))) return static_cast<double>(*whole);
  const std::optional<double> value = detail::parse_number(text(axis));
  if (!value) throw std::invalid_argument(fmt::format("\"{}\" on axis \"{}\" is not a number", text(axis), axis));
  return *value;
}

benchmark_registration::benchmark_registration(benchmark added) {
  detail::register_benchmark([added = std::move(added)] { return as_study(added); });
}

}  // namespace lockstep::harness
