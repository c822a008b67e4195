// The parts of a report other than the table of times. Each is empty if it does not apply to the result.
#pragma once

#include <string>
#include <vector>

#include "report/tables.hpp"
#include "statistics/targets.hpp"
#include "statistics/verdicts.hpp"

namespace lockstep::detail {

struct findings {
  std::vector<std::string> answer;
  std::vector<std::string> overview;  // the same in fewer words
  std::vector<table> tables;
  std::vector<target_status> targets;
  std::vector<std::string> faults;  // what flags the result even if targets are not judged
  bool flagged = false;
};

findings verdict_findings(const result& contents);
findings fit_findings(const result& contents);
findings audit_findings(const result& contents);
findings accuracy_findings(const result& contents);  // its only table is that of its targets

// The status of each of the study's targets, of whatever kind. Empty unless targets are judged.
std::vector<target_status> target_statuses(const result& contents, const report_options& options);

// Such as "a, b and c".
std::string in_a_sentence(std::vector<std::string> parts);

// Nothing for NVBench's flush, which is the usual one; else such as ", clean flush".
std::string cache_suffix(flush mode);

std::string verdict_and_why(const row_verdict& given);

}  // namespace lockstep::detail
