// A result in words and tables, as plain text that the terminal and the report both show.
#pragma once

#include <string>
#include <vector>

#include "results/result.hpp"

namespace lockstep::detail {

struct table {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> lines;
};

std::string where_and_when(const result& contents);

// The answer to the study's question, in sentences computed from the samples.
std::vector<std::string> answer(const result& contents);

// The study's own notes, and how much of it was not run.
std::vector<std::string> notes(const result& contents);

// Times, what has no time and why, host times, provenance and targets. Those with no lines are left out.
std::vector<table> tables(const result& contents);

// Whether a variant failed or was wrong, or a target was missed.
bool flagged(const result& contents);

}  // namespace lockstep::detail
