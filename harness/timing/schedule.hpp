// Which rows a study's next process should measure, given what its result holds.
#pragma once

#include <lockstep/harness/study.hpp>

#include <cstddef>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace lockstep::detail {

using row_indices = std::vector<std::size_t>;

// Those that fewer than `process` processes of the repeat have measured. Past `plan.processes`, only those among them
// whose verdict is in doubt.
row_indices rows_to_time(const result& held, const row_indices& chosen, const harness::sampling& plan,
                         std::size_t repeat, std::size_t process);

row_indices rows_to_time_alone(const result& held, const row_indices& chosen, const std::string& variant,
                               std::size_t run);
row_indices rows_to_audit(const result& held, const row_indices& chosen);

// What was skipped in an earlier command may fit, or be built, now.
void forget_skips(result& held, const row_indices& chosen);

}  // namespace lockstep::detail
