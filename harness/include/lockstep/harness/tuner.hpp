// What `lockstep tune NAME` needs to know of a primitive: its policies, how to call it with one, and how to check the
// output. See docs/tuning.md. Every complaint about a name or a value is a std::invalid_argument.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace lockstep::detail {
class candidates;
}

namespace lockstep::harness {

// A policy's name lists the fields that it sets, as in "threads=256 items=8". One that sets none has this name.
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
  std::vector<std::string> removed_enumerators{};  // which older tuning files may still name
};

// Every combination of these values, by field. The other fields are left out of the policy.
using policy_grid = std::map<std::string, std::vector<std::string>>;

struct tuning_problem {
  harness::trial trial;               // with no variants
  std::vector<const void*> pointers;  // the buffers, for the compiled call
};

// What a tuner's source defines, as `extern "C"` and under the name lockstep_call. `policy` counts from 0 within the
// source. It returns null, or why the policy cannot run. A query only sets `scratch_bytes`.
using tuned_call = const char*(int policy, const void* const* pointers, std::int64_t items, cudaStream_t stream,
                               void* scratch, std::size_t* scratch_bytes, bool is_query);

struct tuner {
  std::string primitive;                // its name on the command line
  std::string policy_type;              // an aggregate, as it is spelled in C++
  std::string call;                     // what is timed, in words
  std::vector<tuner_setting> settings;  // the first is "type"
  std::vector<policy_field> fields;     // in the order of their declaration
  std::vector<policy_grid> space;
  // This many neighbours in a grid are compiled as one source, so that the headers are read once for all of them.
  std::size_t policies_per_source = 8;
  // Each policy is a C++ expression, or empty for the default.
  std::function<std::string(const choices&, const std::vector<std::string>& policies)> source;
  std::function<tuning_problem(workspace&, const choices&, std::int64_t items, std::uint64_t seed)> set_up;
  std::vector<std::filesystem::path> include_folders;  // of the source's headers, other than lockstep's and CUDA's
};

// Adds a tuner to the program: `const tuner_registration registration{make_tuner};` at namespace scope.
struct tuner_registration {
  explicit tuner_registration(tuner (*make)());
};

// The rest is for a study that times a tuner's policies.

tuner tuner_named(const std::string& primitive);

// The groups that are compiled together: the default by itself, and then each policy of the space once.
std::vector<policy_names> policy_groups(const tuner& subject, const std::vector<policy_grid>& space);

// Groups of policies, compiled for the GPU by the first set-up. So making one costs nothing, and needs no GPU.
class compiled_policies {
 public:
  // A setting that is not given has its default.
  compiled_policies(tuner subject, const choices& given, std::vector<policy_names> groups);

  tuning_problem set_up(workspace& memory, std::int64_t items, std::uint64_t seed);

  // For a problem from `set_up`. The variant is unavailable if its policy does not compile, or cannot run.
  [[nodiscard]] variant make_variant(const std::string& name, const std::string& policy, const tuning_problem& problem,
                                     std::int64_t items) const;

 private:
  tuner subject_;
  choices chosen_;
  std::vector<policy_names> groups_;
  std::shared_ptr<detail::candidates> code_;
};

}  // namespace lockstep::harness
