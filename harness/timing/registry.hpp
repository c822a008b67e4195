// The studies that were linked into the program.
#pragma once

#include <lockstep/harness/study.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace lockstep::detail {

// In order of name.
std::vector<harness::study> registered_studies();

// Only those that register themselves during the call, which loads a library.
std::vector<harness::study> studies_added_by(const std::function<void()>& load);

void register_benchmark(std::function<harness::study()> make);
bool has_benchmarks();

// Both throw std::runtime_error if there is none. A benchmark has a row for any values.
const harness::study& study_named(const std::vector<harness::study>& studies, const std::string& name);
harness::row row_with(const harness::study& study, const std::vector<std::string>& values);

// The variant gets the trial's check if it has none of its own. It is marked unavailable if the trial has no variant of
// this name.
harness::variant variant_named(const harness::trial& trial, const std::string& name);

// An axis's value such as 1024 or 2^10.
std::optional<std::int64_t> axis_number(std::string_view text);

// Each text is NAME=VALUE,VALUE and replaces the values of that axis, in the benchmarks that have it.
// Throws std::runtime_error if none has.
void set_axes(std::vector<harness::study>& studies, const std::vector<std::string>& texts);

// The study's description and rows, with nothing measured.
result blank_result(const harness::study& study);

}  // namespace lockstep::detail
