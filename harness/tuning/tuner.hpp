// The registered tuners, and the names and spellings of their policies.
// Every complaint about a name or a value is a std::invalid_argument.
#pragma once

#include <lockstep/harness/tuner.hpp>

#include <string>
#include <vector>

namespace lockstep::detail {

using harness::choices;
using harness::default_policy;
using harness::policy_field;
using harness::policy_grid;
using harness::policy_groups;
using harness::policy_names;
using harness::tuned_call;
using harness::tuner;
using harness::tuner_named;
using harness::tuner_setting;
using harness::tuning_problem;

// In order of name.
std::vector<tuner> registered_tuners();

// The defaults stand in for what is not given.
choices choose(const tuner& subject, const choices& given);

// Such as "lockstep::scan_policy{.threads = 256, .items = 8}". The default's has no fields.
std::string spelling(const tuner& subject, const std::string& policy);

// Whether the policy names an enumerator that has been removed. It then has no spelling.
bool is_removed(const tuner& subject, const std::string& policy);

// Such as "a=1 b=2", for every combination of the grid's values for these names. The last name changes fastest.
policy_names combinations_of(const std::vector<std::string>& names, const policy_grid& grid);

}  // namespace lockstep::detail
