// Draws a property's cases and shrinks one that fails, with RapidCheck.
#pragma once

#include "cases.hpp"

namespace lockstep::detail::testing {

using case_runner = std::function<outcome(std::uint64_t seed, const case_input& input)>;

struct tried_case {
  outcome result;
  std::vector<std::int64_t> values = {};  // the seed, and then each draw
  std::vector<std::int64_t> lows = {};    // the least that each of those could be
  std::string input = {};                 // a line for each draw, and for what the test has shown
  bool is_smallest = true;                // false if shrinking ran out of time
};

// The smallest case that fails, or else the first that is skipped, or else one that has passed.
tried_case search(const std::string& property_name, const case_runner& run);

// Runs the case with these values. Draws beyond them get their lowest value, since a case that no longer fails may go
// further than it did.
tried_case replay(const std::vector<std::int64_t>& values, const case_runner& run, bool prints_input);

}  // namespace lockstep::detail::testing
