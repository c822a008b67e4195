// The output of `table --against` and `reproduce`: each published row beside its measurement.
#pragma once

#include "compare/outcome.hpp"
#include "compare/variant_names.hpp"
#include "report/listing.hpp"

namespace lockstep::detail {

// The measurement that matches a published row, and the outcome.
struct matched_row {
  const measured_row* row = nullptr;
  variant_place reference;
  variant_place compared;
  const row_verdict* measured_verdict = nullptr;
  row_outcome judged;
};

listing empty_outcome_listing();

// `shows_values` adds the times to a row of NVBench's, which otherwise has only its ratios.
void add_outcome_line(listing& shown, const published_row& row, const matched_row& found, const measured_set& measured,
                      bool shows_values);

}  // namespace lockstep::detail
