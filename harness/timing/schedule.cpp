#include "timing/schedule.hpp"

#include <algorithm>
#include <set>

#include "statistics/paired.hpp"

namespace lockstep::detail {
namespace {

std::set<std::size_t> inconclusive_rows(const result& held, const harness::sampling& plan, std::size_t repeat) {
  std::set<std::size_t> rows;
  for (const flush mode : plan.caches) {
    for (const harness::comparison& pair : held.study.comparisons) {
      const std::vector<std::optional<row_verdict>> row_verdicts = paired_verdicts(held, pair, mode, repeat);
      for (std::size_t row = 0; row < row_verdicts.size(); ++row) {
        if (row_verdicts[row] && !row_verdicts[row]->is_conclusive) rows.insert(row);
      }
    }
  }
  return rows;
}

row_indices without(row_indices rows, auto is_done) {
  std::erase_if(rows, is_done);
  return rows;
}

}  // namespace

row_indices rows_to_time(const result& held, const row_indices& chosen, const harness::sampling& plan,
                         std::size_t repeat, std::size_t process) {
  const row_indices lacking =
      without(chosen, [&](std::size_t row) { return runs_of(held, held.rows[row], repeat) >= process; });
  if (process <= static_cast<std::size_t>(plan.processes) || lacking.empty()) return lacking;
  const std::set<std::size_t> inconclusive = inconclusive_rows(held, plan, repeat);
  return without(lacking, [&](std::size_t row) { return !inconclusive.contains(row); });
}

row_indices rows_to_time_alone(const result& held, const row_indices& chosen, const std::string& variant,
                               std::size_t run) {
  const auto has_it = [&](const measurement& taken) { return taken.variants.contains(variant); };
  return without(chosen, [&](std::size_t row) {
    return static_cast<std::size_t>(std::ranges::count_if(held.rows[row].alone, has_it)) >= run;
  });
}

row_indices rows_to_audit(const result& held, const row_indices& chosen) {
  return without(chosen, [&](std::size_t row) { return !held.rows[row].audits.empty(); });
}

void forget_skips(result& held, const row_indices& chosen) {
  const auto is_skipped = [](const auto& entry) { return !entry.skipped.empty(); };
  for (const std::size_t index : chosen) {
    row_result& row = held.rows[index];
    std::erase_if(row.measurements, is_skipped);
    std::erase_if(row.alone, is_skipped);
    if (std::ranges::all_of(row.audits, [&](const auto& entry) { return is_skipped(entry.second); }))
      row.audits.clear();
  }
}

}  // namespace lockstep::detail
