// For a study of SASS: compiling sources, and reading and grading their kernels. See docs/studies.md.
#pragma once

#include <lockstep/harness/compile.hpp>
#include <lockstep/harness/description.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::detail::sass {
struct binary;
struct kernel;
}  // namespace lockstep::detail::sass

namespace lockstep::harness::sass {

// How far apart two kernels are. docs/sass.md defines the grades.
enum class grade { identical, scheduling, renamed, reordered, changed, added, removed };
inline constexpr std::array grade_names{"identical", "scheduling", "renamed", "reordered",
                                        "changed",   "added",      "removed"};

inline const char* name_of(grade given) { return grade_names.at(static_cast<std::size_t>(given)); }

// At the kernel's launch bound, or else with 256 threads, and without dynamic shared memory.
struct occupancy {
  int block_size = 0;
  double share = 0;  // of a multiprocessor's warps
};

struct kernel {
  std::string name;                       // demangled
  std::string short_name;                 // without namespaces, template arguments and parameters
  std::vector<std::string> instructions;  // such as "@P0 BRA 0x190"
  std::int64_t registers = 0;
  std::int64_t shared_bytes = 0;             // static
  std::int64_t local_bytes = 0;              // for each thread, with its stack
  std::optional<sass::occupancy> occupancy;  // unless it is a device function, or the architecture is unknown
  std::shared_ptr<const detail::sass::kernel> parsed;
};

struct binary {
  std::string name;
  std::vector<kernel> kernels;
  std::shared_ptr<const detail::sass::binary> parsed;
};

struct kernel_pair {
  std::optional<kernel> ref;  // none for one that was added
  std::optional<kernel> cmp;  // none for one that was removed
  sass::grade grade = grade::identical;
};

// Both take only what `request::compile` returned, and throw std::invalid_argument for anything else.
grade grade_of(const kernel& ref, const kernel& cmp);
// Pairs the kernels as `lockstep sass` does, in order of name. Throws std::runtime_error if the architectures differ.
std::vector<kernel_pair> compare(const binary& ref, const binary& cmp);

// What the command line asks of a study's `read_sass`.
struct request {
  std::vector<row_description> rows;  // those that were chosen
  bool has_every_row = false;
  std::vector<std::string> architectures;
  std::string timed_architecture;  // the GPU's, or empty if nothing will be timed
  // Compiles on every core, and disassembles. Let its exceptions pass: that is how a time limit stops the study.
  std::function<std::vector<binary>(const std::vector<cuda_source>&)> compile;
};

struct findings {
  std::vector<std::string> answer;  // in sentences. The report's overview shows the first entry
  std::vector<table> tables;
};

}  // namespace lockstep::harness::sass
