// A question, and the rows whose timings answer it.
#pragma once

#include <lockstep/harness/description.hpp>
#include <lockstep/harness/trial.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace lockstep::harness {

struct row {
  row_description description;
  std::function<trial(workspace&)> set_up;
  bool quick = true;  // whether --quick runs it
};

struct study {
  study_description description;
  std::vector<row> rows;
  std::map<std::string, std::string> libraries;  // name and version of what is compared, for the provenance
};

// Adds a study to the program: `const study_registration registration{make_study};` at namespace scope.
// The function must work without a GPU; only the rows' set-ups may use one.
struct study_registration {
  explicit study_registration(study (*make)());
};

}  // namespace lockstep::harness
