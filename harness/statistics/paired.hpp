// The verdicts of a result's comparisons, from samples that were taken round by round.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/result.hpp"
#include "statistics/verdicts.hpp"

namespace lockstep::detail {

// The mean without the lowest and the highest tenth. A median would jump between the timer's ticks. There must be at
// least one value.
estimate trimmed_mean(std::vector<double> values);

// The trimmed mean of log(microseconds), and of log(contender / baseline) round by round.
estimate estimate_times(std::span<const std::int64_t> ns);
estimate estimate_ratios(std::span<const std::int64_t> baseline_ns, std::span<const std::int64_t> contender_ns);

// Nothing when the variant has no samples there.
const std::vector<std::int64_t>* samples_of(const measurement& taken, const std::string& variant, flush mode);

// One for each row of the result; nothing for a row where either variant has no time. From all processes, or from
// those of one repeat.
std::vector<std::optional<row_verdict>> paired_verdicts(const result& contents, const harness::comparison& pair,
                                                        flush mode, std::optional<std::size_t> repeat = std::nullopt);

struct time_interval {
  double us = 0;
  double low = 0;
  double high = 0;
};

// A variant's own time on each row, with its 95% interval over the processes, by the same rule.
std::vector<std::optional<time_interval>> time_intervals(const result& contents, const std::string& variant,
                                                         flush mode);

}  // namespace lockstep::detail
