// A row's figures from its raw samples: first the median within each process, and then the median across processes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail {

// Both give nothing for no values.
std::optional<double> median(std::vector<double> values);
std::optional<double> geometric_mean(std::span<const double> values);

// Whether any process saw the variant fail or give a wrong output. It then has no time from the others either.
bool is_faulty(const row_result& row, const std::string& variant);

// Empty when the variant has a time.
std::string why_no_time(const row_result& row, const std::string& variant);

std::optional<double> median_us(const row_result& row, const std::string& variant, flush mode);
std::optional<double> host_us(const row_result& row, const std::string& variant);

// The most that the variant asked for when it was timed.
std::int64_t scratch_bytes(const row_result& row, const std::string& variant);

std::int64_t clock_drops(const row_result& row);

struct time_pair {
  double baseline_us = 0;
  double contender_us = 0;
};

// One pair for each process that timed both.
std::vector<time_pair> paired_medians(const row_result& row, const std::string& baseline, const std::string& contender,
                                      flush mode);

std::optional<double> median_ratio(std::span<const time_pair> pairs);     // baseline over contender
std::optional<double> median_extra_us(std::span<const time_pair> pairs);  // contender minus baseline

}  // namespace lockstep::detail
