#include "compare/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/numbers.hpp"

namespace lockstep::detail {
namespace {

// Two machines with one kind of GPU differ by a few percent, through their drivers, clocks and cooling.
constexpr harness::margin margin_for_values{.share = 0.05, .us = 0.2};

constexpr const char* too_few_digits = "the table has too few digits to tell";

// The interval of a ratio to a published time, which counts as a single run with the assumed run-to-run error.
row_verdict range_of_one_run(double reference_us, std::span<const estimate> compared, timed_on where) {
  const estimate reference{std::log(reference_us)};
  const evidence single = unpaired_evidence({&reference, 1}, compared, {}, where);
  return judge_rows({&single, 1})[0];
}

}  // namespace

const char* name_of(reproduction said) {
  return std::array{"reproduced", "same direction", "unsure", "contradicted"}.at(static_cast<std::size_t>(said));
}

row_outcome judge_ratio(const published_row& row, const rederived& published, const row_verdict& measured,
                        double reference_us) {
  using enum reproduction;
  if (published.possible.empty()) return {unsure, "the published figures do not fit each other"};
  const bounds rounding = time_ratio_bounds(row, published);
  const double theirs = std::clamp(time_ratio(row, published), rounding.low, rounding.high);
  const double their_us = row.in.of == dimension::time ? row.reference.value->middle() : reference_us;
  const estimate compared{std::log(their_us * theirs)};
  const row_verdict range = range_of_one_run(their_us, {&compared, 1}, timed_on::gpu);
  const bounds allowed{range.low * rounding.low / theirs, range.high * rounding.high / theirs};

  // A row without a verdict has a direction if the error of one run cannot explain its change.
  const bool has_verdict = published.said != verdict::unsure || row.form == row_form::robust;
  const bool is_slow = has_verdict ? published.said == verdict::slow : allowed.low > 1;
  const bool is_fast = has_verdict ? published.said == verdict::fast : allowed.high < 1;
  const bool same_way = (is_slow && measured.low > 1) || (is_fast && measured.high < 1);

  const double tolerance = std::max(margin_share({}, reference_us), std::abs(theirs - 1) / 5);
  const bool is_precise = (measured.high - measured.low) / 2 <= tolerance;
  const bool is_legible = (rounding.high - rounding.low) / 2 <= std::max(tolerance, margin_for_values.share * theirs);
  if (std::abs(measured.ratio - theirs) <= tolerance && is_legible && (same_way || is_precise)) return {reproduced};
  if (published.said == verdict::same && measured.said == verdict::same) return {reproduced};
  if (same_way) return {same_direction};
  if (measured.high < allowed.low || measured.low > allowed.high) {
    return {contradicted,
            fmt::format("the published run allows {} to {}", ratio_text(allowed.low), ratio_text(allowed.high))};
  }
  return {unsure, !is_legible  ? too_few_digits
                  : is_precise ? "they differ by no more than one run differs from another"
                               : "the measurement needs more runs"};
}

std::optional<double> in_unit(double us, const unit& in, const row_work& work) {
  double figure = 0;
  if (in.of == dimension::time) figure = us;
  if (in.of == dimension::bandwidth) figure = work.bytes / us / 1e3;
  if (in.of == dimension::item_rate) figure = work.items / us / 1e3;
  if (in.standard == "TFLOP/s") figure = work.flops / us / 1e6;
  if (in.of == dimension::percentage) figure = 100 * (work.bytes / us * 1e6) / work.peak_bytes_per_second;
  return figure > 0 && std::isfinite(figure) ? std::optional(figure) : std::nullopt;
}

row_outcome judge_value(const bounds& published, const unit& in, const measured_row& row, const measured_time& time) {
  using enum reproduction;
  const std::optional<double> ours = in_unit(time.us, in, row.work);
  if (!ours) {
    return {unsure, in.is_relative()
                        ? "a speed-up has no value of its own"
                        : fmt::format("the measurement does not state the work behind a figure in {}", in.standard)};
  }
  // The measured time over the published one.
  const double ratio = in.grows_with_time() ? *ours / published.middle() : published.middle() / *ours;
  const row_verdict range = range_of_one_run(time.us / ratio, time.runs, row.where);
  const double rounding = (published.high - published.low) / 2 / published.middle();
  const double error = range.high / range.ratio;
  const double tolerance =
      row.where == timed_on::gpu ? margin_share(margin_for_values, time.us / ratio) : margin_for_values.share;

  const std::string both =
      fmt::format("{} measured, {} published", figure_text(*ours, in), figure_text(published.middle(), in));
  if (ratio / error / (1 + rounding) > 1 + tolerance || ratio * error * (1 + rounding) < 1 - tolerance) {
    return {contradicted, both};
  }
  if (rounding > tolerance) return {unsure, too_few_digits};
  const bool is_close = std::abs(ratio - 1) <= tolerance && error - 1 <= 2.5 * tolerance;
  return is_close ? row_outcome{reproduced} : row_outcome{unsure, both + ", which the error of a run could explain"};
}

}  // namespace lockstep::detail
