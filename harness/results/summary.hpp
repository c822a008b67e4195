// The figures and tables derived from results, as JSON text: what --format json prints, and what plots/ draws.
// docs/result-files.md describes the format.
#pragma once

#include <span>
#include <string>

#include "results/result.hpp"

namespace lockstep::detail {

std::string summary_json(std::span<const result> results);

}  // namespace lockstep::detail
