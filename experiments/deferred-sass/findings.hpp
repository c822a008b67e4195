// The study's table and sentences, from the binaries of its builds.
#pragma once

#include <lockstep/harness/sass.hpp>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/cccl.hpp"

namespace lockstep::experiments::deferred_sass_study {

// lockstep's sum without any code for deferred counts.
inline const std::string immediate_only = "immediate only";

// One way to compile one library's sums.
struct build {
  std::string library;
  std::string count;
  std::string preamble;        // what goes before the library's source
  std::string graded_against;  // the `count` of an earlier build of this library, or empty
  const cccl* release = &peer_cccl();
};

// How a build's kernels differ from those that it is graded against.
struct changes {
  int kernels = 0;
  int different = 0;
  int more_registers = 0;
  int lower_occupancy = 0;
};

class findings {
 public:
  explicit findings(std::vector<build> builds) : builds_(std::move(builds)) {}

  // There is one binary for each build.
  void add(const std::string& type, const std::string& architecture, std::span<const harness::sass::binary> binaries);

  [[nodiscard]] harness::sass::findings report() const;

 private:
  [[nodiscard]] std::string overview() const;

  std::vector<build> builds_;
  std::vector<std::string> register_sentences_;  // about the first type and architecture
  std::map<std::size_t, changes> by_build_;
  std::map<std::string, changes> of_deferring_;  // by library, over its deferred builds
  harness::table kernels_{.title = "The kernel that reads the input",
                          .header = {"Type", "Architecture", "Library", "Count", "Registers", "Local bytes", "Threads",
                                     "Occupancy, %", "Instructions", "Grade"}};
};

}  // namespace lockstep::experiments::deferred_sass_study
