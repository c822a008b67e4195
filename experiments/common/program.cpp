// The lockstep program's own file: the only one here that is compiled with the harness's private headers in reach.
#include <lockstep/harness/study.hpp>  // tells the harness where the report's Python package is

#include "cli/study_runner.hpp"

#ifdef LOCKSTEP_UNOPTIMISED_STUDIES
[[maybe_unused]] const bool refuses_to_time = lockstep::detail::studies_are_unoptimised = true;
#endif
