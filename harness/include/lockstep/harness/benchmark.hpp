// The short way to compare your own kernels: axes, a set-up, variants and a check. See docs/benchmarks.md.
// Link lockstep::harness, which brings main().
#pragma once

#include <lockstep/harness/checks.hpp>
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/variants.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace lockstep::harness {

struct axis {
  std::string name;
  std::vector<std::string> values;
};

// "2^first", "2^(first + step)", and so on up to "2^last".
axis powers_of_two(const std::string& name, int first, int last, int step = 1);

// One row's value on each axis.
class point {
 public:
  explicit point(std::map<std::string, std::string> values) : values_(std::move(values)) {}

  // All throw std::invalid_argument for an unknown axis. A number is written as 1024 or as 2^10.
  [[nodiscard]] const std::string& text(const std::string& axis) const;
  [[nodiscard]] std::int64_t number(const std::string& axis) const;
  [[nodiscard]] double real(const std::string& axis) const;  // may also have a fraction, as in 0.544

 private:
  std::map<std::string, std::string> values_;
};

// Write it with designated initialisers: fields are only ever appended.
struct benchmark {
  std::string name;  // of letters, digits, '-' and '_'
  std::string question;
  std::vector<axis> axes;             // there is a row for each combination. The last is the size, if it is a number
  std::vector<std::string> variants;  // each of the others is compared with the first
  std::function<trial(workspace&, const point&)> set_up;
  // The least that a variant must read and write, for the bandwidth. It is used if only the last axis is a number.
  std::int64_t bytes_per_item = 0;
  harness::margin margin;
  harness::sampling sampling;
  std::function<std::int64_t(const point&)> bytes;  // the same for a whole row, with any axes
  std::function<harness::work(const point&)> work;  // in place of those two, and for the other rates as well
};

// Adds a benchmark to the program: `const benchmark_registration registration{{.name = ...}};` at namespace scope.
struct benchmark_registration {
  explicit benchmark_registration(benchmark added);

  // This form names each variant once. The set-up describes the row in a Problem, and the variants are given that.
  // Leave out the benchmark's own `variants` and `set_up`.
  template <class Problem>
  benchmark_registration(benchmark added, trial (*set_up)(workspace&, const point&, Problem&),
                         const std::type_identity_t<variant_list<Problem>>& variants) {
    added.variants = variants.names();
    added.set_up = [set_up, variants](workspace& memory, const point& at) {
      Problem problem{};
      trial made = set_up(memory, at, problem);
      made.variants = variants.make(memory, problem);
      return made;
    };
    const benchmark_registration registered(std::move(added));
  }
};

}  // namespace lockstep::harness

// The CMake target says where the simulator is, since a user's program may be anywhere.
namespace lockstep::detail {

bool find_simulator_in(const char* folder);
#ifdef LOCKSTEP_SIMULATOR_FOLDER
inline const bool simulator_is_found = find_simulator_in(LOCKSTEP_SIMULATOR_FOLDER);
#endif

}  // namespace lockstep::detail
