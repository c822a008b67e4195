// The studies that were linked into the program.
#pragma once

#include <lockstep/harness/study.hpp>

#include <vector>

#include "results/result.hpp"

namespace lockstep::detail {

// In order of name.
std::vector<harness::study> registered_studies();

// Only those that register themselves during the call, which loads a library.
std::vector<harness::study> studies_added_by(const std::function<void()>& load);

void register_benchmark(std::function<harness::study()> make);
bool has_benchmarks();

// The study's description and rows, with nothing measured.
result blank_result(const harness::study& study);

}  // namespace lockstep::detail
