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
  std::vector<std::string> overview;  // the same in fewer words
  std::vector<table> tables;
  std::vector<standing> targets;
  bool flagged = false;
};

findings verdict_findings(const result& contents);
findings fit_findings(const result& contents);
findings audit_findings(const result& contents);
findings accuracy_findings(const result& contents);

// How each of the study's targets stands, of whatever kind it is.
std::vector<standing> target_standings(const result& contents);

// Such as "a, b and c".
std::string in_a_sentence(std::vector<std::string> parts);

// Nothing for NVBench's flush, which is the usual one; else such as ", clean flush".
std::string cache_suffix(flush mode);

std::string verdict_and_why(const ruling& given);

}  // namespace lockstep::detail
