// What a result shows beyond its times. Each is empty for a result that has nothing of the kind.
#pragma once

#include <string>
#include <vector>

#include "results/tables.hpp"
#include "statistics/targets.hpp"
#include "statistics/verdicts.hpp"

namespace lockstep::detail {

struct findings {
  std::vector<std::string> answer;
  std::vector<table> tables;
  std::vector<standing> targets;
  bool flagged = false;
};

findings verdict_findings(const result& contents);
findings fit_findings(const result& contents);
findings audit_findings(const result& contents);
findings accuracy_findings(const result& contents);

// Nothing for NVBench's flush, which is the usual one; else such as ", clean flush".
std::string cache_suffix(flush mode);

std::string verdict_and_why(const ruling& given);

}  // namespace lockstep::detail
