// A result in words and tables, as plain text that the terminal and the report both show.
#pragma once

#include <string>
#include <vector>

#include "model/result.hpp"
#include "report/options.hpp"

namespace lockstep::detail {

std::string where_and_when(const result& contents);

// The study's own notes, how much of it was not run, and how often the clock dropped.
std::vector<std::string> notes(const result& contents);

// Times, what has no time and why, further findings, host times, provenance and targets; none without lines.
std::vector<table> tables(const result& contents, const report_options& options = {});

// Whether a variant failed, was wrong or broke its promise not to allocate, a judged target was missed, or a row is
// SLOW in a study that flags those.
bool flagged(const result& contents, const report_options& options = {});

}  // namespace lockstep::detail
