// Whether a result meets its study's targets. docs/studies.md states the rules.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail {

// A target is not judged on fewer processes than this.
inline constexpr std::size_t processes_for_a_verdict = 3;

enum class target_status {
  met,
  within_noise,  // some row's median is past its limit, but not every process puts it clearly past
  incomplete,    // rows or processes are lacking, and those there show no miss
  missed,
};

// One part of a target, under one flush.
struct judgement {
  enum class part { mean, each_row };

  part judged = part::mean;
  flush mode = flush::nvbench;
  target_status verdict = target_status::incomplete;

  std::size_t rows = 0;           // that the target selects
  std::size_t rows_timed = 0;     // of those, with a ratio
  std::size_t rows_complete = 0;  // of those, from enough processes
  std::size_t rows_faulty = 0;    // where the contender failed or was wrong
  std::size_t rows_missing_limit = 0;

  std::optional<double> mean;
  const row_result* worst = nullptr;  // the lowest ratio, or the row furthest past its limit; points into the result
  double worst_ratio = 0;
  double worst_extra_us = 0;
};

// The mean under NVBench's flush, then the limit for each row under both flushes; each only if the target has it.
std::vector<judgement> judge(const result& contents, const harness::target& target);

}  // namespace lockstep::detail
