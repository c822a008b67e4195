// Which rows a study's next process should measure, given what its result holds.
#pragma once

#include <lockstep/harness/study.hpp>

#include <cstddef>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail {

using row_indices = std::vector<std::size_t>;

// The rows that fewer than `process` processes of this repeat have measured. Beyond `plan.processes`, only those whose
// verdict is not yet conclusive.
row_indices rows_to_time(const result& held, const row_indices& chosen, const harness::sampling& plan,
                         std::size_t repeat, std::size_t process);

row_indices rows_to_time_alone(const result& held, const row_indices& chosen, const std::string& variant,
                               std::size_t run);
row_indices rows_to_audit(const result& held, const row_indices& chosen);

// Removes the records of skipped rows, so that --resume tries them again. They may fit, or be built, this time.
void forget_skips(result& held, const row_indices& chosen);

}  // namespace lockstep::detail
