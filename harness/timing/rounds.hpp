// The procedure for one row: check each variant, then time them in rounds, each round in a new random order.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "results/result.hpp"

namespace lockstep::detail {

struct sample {
  std::int64_t gpu_ns = 0;
  std::int64_t host_ns = 0;
};

// What the procedure needs of a GPU. The first two throw when the variant does not run.
class stopwatch {
 public:
  virtual ~stopwatch() = default;

  // Resets the trial, launches the variant and waits for it.
  virtual void run_once(const harness::trial& trial, const harness::variant& variant) = 0;
  virtual sample time(const harness::trial& trial, const harness::variant& variant, flush mode) = 0;
  [[nodiscard]] virtual std::chrono::steady_clock::time_point now() const { return std::chrono::steady_clock::now(); }
};

// When to stop depends on the wall clock alone, never on the samples, so stopping cannot favour a variant.
struct sampling_budget {
  std::chrono::duration<double> per_row{0.08};  // shared between the flushes
  int least_rounds = 9;
  int most_rounds = 49;
};

std::map<std::string, variant_samples> sample_variants(const harness::trial& trial, stopwatch& watch,
                                                       const sampling_budget& budget, std::uint64_t seed);

}  // namespace lockstep::detail
