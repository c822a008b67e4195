// In the program only with LOCKSTEP_UNOPTIMISED_STUDIES, where the studies' times would mean nothing.
#include "cli/study_runner.hpp"

namespace lockstep::experiments {
namespace {

[[maybe_unused]] const bool refuses_to_time = detail::studies_are_unoptimised = true;

}  // namespace
}  // namespace lockstep::experiments
