// What a tuning found, for people and for programs. A winner's figures come only from the confirmation, because the
// samples that selected it are biased in its favour.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "tuning/tuning.hpp"

namespace lockstep::detail {

// C++ that gives the policy on the tuning's GPU, and a policy with no field set on any other.
// For a file, the candidate's flags for nvcc.
std::string selector(const tuning& contents, const std::string& policy);

// Whether a policy gave a wrong output or faulted, or none but the default could run.
bool is_flagged(const tuning& contents);

// The format is markdown, latex, json or csv. The first two list the `top` policies of each tuning, and the others list
// all.
std::string summary_of(std::span<const tuning> tunings, const std::string& format, std::size_t top);

}  // namespace lockstep::detail
