// The figures and tables derived from results, as JSON text: what --format json prints, and what plots/ draws.
// docs/result-files.md describes the format.
#pragma once

#include <span>
#include <string>

#include "model/result.hpp"
#include "report/options.hpp"

namespace lockstep::detail {

std::string summary_json(std::span<const result> results, const report_options& options = {});

}  // namespace lockstep::detail
