#include "report/rates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "statistics/medians.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// Three significant digits or more, and no exponent.
std::string billions_text(std::optional<double> rate) {
  if (!rate) return "-";
  const double billions = *rate / 1e9;
  return fmt::format("{:.{}f}", billions, billions >= 10 ? 1 : billions >= 1 ? 2 : billions >= 0.1 ? 3 : 5);
}

std::string share_of_peak_text(std::optional<double> rate, std::optional<double> peak) {
  return rate && peak > 0 ? fmt::format("{:.1f}%", 100 * *rate / *peak) : "-";
}

std::string title_of_rates(const result& contents, bool has_bytes) {
  std::vector<std::string> peaks;
  if (const std::int64_t peak = contents.measured_on.peak_bytes_per_second; has_bytes && peak > 0)
    peaks.push_back(billions_text(static_cast<double>(peak)) + " GB/s");
  std::map<harness::arithmetic, double> used;
  for (const row_result& row : contents.rows) {
    const std::optional<double> peak = peak_flops_of(contents.measured_on, row.description);
    if (peak && row.description.flops > 0) used[row.description.arithmetic] = *peak;
  }
  for (const auto& [kind, peak] : used)
    peaks.push_back(fmt::format("{} GFLOP/s in {}", billions_text(peak), name_of(kind)));
  return "Rates" + cache_suffix(main_flush(contents)) +
         (peaks.empty() ? "" : ", beside the GPU's peak of " + join(peaks, " and "));
}

}  // namespace

rates rates_of(const row_result& row, const std::string& variant, flush mode) {
  const std::optional<double> us = median_us(row, variant, mode);
  const auto per_second = [&](auto amount) {
    return us && amount > 0 ? std::optional(static_cast<double>(amount) / *us * 1e6) : std::nullopt;
  };
  return {per_second(row.description.items), per_second(row.description.bytes), per_second(row.description.flops)};
}

std::optional<double> peak_flops_of(const platform& where, const harness::row_description& row) {
  const auto peak = where.peak_flops.find(name_of(row.arithmetic));
  return peak != where.peak_flops.end() ? std::optional(peak->second) : std::nullopt;
}

findings rate_findings(const result& contents) {
  if (!contents.study.shows_rates) return {};
  const auto any_row_states = [&](auto work) {
    return std::ranges::any_of(contents.rows, [&](const row_result& row) { return row.description.*work > 0; });
  };
  using description = harness::row_description;
  const bool has_items = contents.study.states_work && any_row_states(&description::items);
  const bool has_bytes = any_row_states(&description::bytes), has_flops = any_row_states(&description::flops);
  if (!has_items && !has_bytes && !has_flops) return {};

  table shown{.title = title_of_rates(contents, has_bytes), .header = contents.study.axes};
  shown.header.emplace_back("Variant");
  if (has_items) shown.header.emplace_back("G items/s");
  if (has_bytes) shown.header.insert(shown.header.end(), {"GB/s", "Of peak GB/s"});
  if (has_flops) shown.header.insert(shown.header.end(), {"GFLOP/s", "Of peak GFLOP/s"});

  const flush mode = main_flush(contents);
  const auto peak_bytes = static_cast<double>(contents.measured_on.peak_bytes_per_second);
  for (const row_result& row : contents.rows) {
    for (const std::string& variant : contents.study.variants) {
      if (!median_us(row, variant, mode)) continue;
      const auto [items, bytes, flops] = rates_of(row, variant, mode);
      std::vector<std::string>& line = shown.lines.emplace_back(row.description.values);
      line.push_back(variant);
      if (has_items) line.push_back(billions_text(items));
      if (has_bytes) line.insert(line.end(), {billions_text(bytes), share_of_peak_text(bytes, peak_bytes)});
      if (has_flops) {
        line.insert(line.end(), {billions_text(flops),
                                 share_of_peak_text(flops, peak_flops_of(contents.measured_on, row.description))});
      }
    }
  }
  return {.tables = {std::move(shown)}};
}

}  // namespace lockstep::detail
