// What a primitive tells `lockstep tune`: its policies, how to call it with one, and how to check the output.
// Every complaint about a name or a value is a std::invalid_argument.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace lockstep::detail {

// A policy goes by a name such as "threads=256 items=8", which lists the fields that it sets, or by this one.
inline const std::string default_policy = "default";

using policy_names = std::vector<std::string>;

// Something about the call that the user chooses, such as its type.
struct tuner_setting {
  std::string name;
  std::vector<std::string> values;  // the first is the default
};

// A value for each setting.
using choices = std::map<std::string, std::string>;

struct policy_field {
  std::string name;
  std::string enumeration;  // its type; empty for an int
  std::vector<std::string> enumerators;
  std::vector<std::string> removed_enumerators{};  // which the tuning files of earlier releases may name
};

// Every combination of these values, by field. The other fields are left out of the policy.
using policy_grid = std::map<std::string, std::vector<std::string>>;

struct tuning_problem {
  harness::trial trial;  // with no variants
  std::vector<const void*> pointers;
};

// What a tuner's source defines, as `extern "C"` and under the name lockstep_call. `policy` counts from 0 within the
// source. It returns null, or the cause of a refusal. A query only sets `scratch_bytes`.
using tuned_call = const char*(int policy, const void* const* pointers, std::int64_t items, cudaStream_t stream,
                               void* scratch, std::size_t* scratch_bytes, bool is_query);

struct tuner {
  std::string primitive;
  std::string policy_type;
  std::string call;                     // what is timed, in words
  std::vector<tuner_setting> settings;  // the first is "type"
  std::vector<policy_field> fields;     // in the order of their declaration
  std::vector<policy_grid> space;
  // So many neighbours in a grid are compiled together. They share the headers' cost, and kernels if they can.
  std::size_t policies_per_source = 8;
  // Each policy is a C++ expression, or empty for the default.
  std::function<std::string(const choices&, const std::vector<std::string>& policies)> source;
  std::function<tuning_problem(harness::workspace&, const choices&, std::int64_t items, std::uint64_t seed)> set_up;
};

// Adds a tuner to the program: `const tuner_registration registration{make_tuner};` at namespace scope.
struct tuner_registration {
  explicit tuner_registration(tuner (*make)());
};

// In order of name.
std::vector<tuner> registered_tuners();
tuner tuner_named(const std::string& primitive);

// The defaults stand in for what is not given.
choices choose(const tuner& subject, const choices& given);

// The groups that are compiled together: the default by itself, and then each policy of the space once.
std::vector<policy_names> policy_groups(const tuner& subject, const std::vector<policy_grid>& space);

// Such as "lockstep::scan_policy{.threads = 256, .items = 8}". The default's has no fields.
std::string spelling(const tuner& subject, const std::string& policy);

// Whether the policy names an enumerator that has been removed. It then has no spelling.
bool is_removed(const tuner& subject, const std::string& policy);

// Such as "a=1 b=2", for every combination of the grid's values for these names. The last name changes fastest.
policy_names combinations_of(const std::vector<std::string>& names, const policy_grid& grid);

}  // namespace lockstep::detail
