// Whether a measurement reproduces a published row. docs/compare.md states the rules.
#pragma once

#include <optional>
#include <string>

#include "compare/measured.hpp"
#include "compare/rederive.hpp"

namespace lockstep::detail {

// From the best to the worst.
enum class reproduction { reproduced, same_direction, unsure, contradicted };

const char* name_of(reproduction said);

struct row_outcome {
  reproduction said = reproduction::unsure;
  std::string why;
};

// Judges the ratio of Cmp's time to Ref's. The row must have both figures.
row_outcome judge_ratio(const published_row& row, const rederived& published, const row_verdict& measured,
                        double reference_us);

// A time as a figure in the table's unit. Nothing if the measurement does not state the work that a rate needs.
std::optional<double> in_unit(double us, const unit& in, const row_work& work);

// Judges one variant's absolute figure. The variant must have a time.
row_outcome judge_value(const bounds& published, const unit& in, const measured_row& row, const measured_time& time);

}  // namespace lockstep::detail
