// What a result shows, in sentences computed from its samples. They are plain text, for the terminal and the report.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/result.hpp"
#include "report/options.hpp"

namespace lockstep::detail {

// One comparison's speed-ups over the rows that timed both sides.
struct mean_speed_up {
  harness::comparison pair;
  harness::selection where;
  double mean = 0;  // geometric
  double least = 0;
  double most = 0;
  std::size_t rows = 0;
  const row_result* worst = nullptr;  // these two point into the result
  const row_result* best = nullptr;
};

// The comparison to show in an overview: of those with the first baseline, the one with the highest mean.
std::optional<mean_speed_up> headline(const result& contents);

// Whether a variant gave a wrong output or failed on any row.
bool has_faults(const result& contents);

// The whole answer to the study's question, in short paragraphs.
std::vector<std::string> answer(const result& contents, const report_options& options = {});

// The few sentences of that answer that matter most.
std::vector<std::string> overview(const result& contents, const report_options& options = {});

// A line for each study, in columns, for a person at a terminal.
std::string headline_table(std::span<const result> results, const report_options& options = {});

}  // namespace lockstep::detail
