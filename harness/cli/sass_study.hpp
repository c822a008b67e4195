// SASS studies, which compare machine code. They compile when they run, and need a GPU only if they also time variants.
#pragma once

#include <optional>

#include "cli/study_runner.hpp"

namespace lockstep::detail {

// Compares the machine code, and then times the variants if there is a GPU. Returns nothing if it was stopped while
// compiling.
std::optional<result> run_sass_study(const harness::study& study, const row_indices& rows,
                                     const study_arguments& arguments, moment deadline);

}  // namespace lockstep::detail
