// The procedure for one row: check each variant, time them in rounds, each in a new random order, and check them again.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <chrono>
#include <cstdint>

#include "model/result.hpp"
#include "timing/stopping.hpp"

namespace lockstep::detail {

struct sample {
  std::int64_t gpu_ns = 0;
  std::int64_t host_ns = 0;
};

class launcher {
 public:
  virtual ~launcher() = default;

  // Resets the trial, launches the variant and waits for it. Throws when the variant does not run.
  virtual void run_once(const harness::trial& trial, const harness::variant& variant) = 0;
};

// Launches the variant once, and checks its output. Throws std::logic_error if it has no check.
variant_samples check_variant(const harness::trial& trial, const harness::variant& variant, launcher& runner);

// What the procedure needs of a GPU.
class stopwatch : public launcher {
 public:
  // Throws when the variant does not run.
  virtual sample time(const harness::trial& trial, const harness::variant& variant, flush mode) = 0;
  virtual double clock_mhz() = 0;
  [[nodiscard]] virtual std::chrono::steady_clock::time_point now() const { return std::chrono::steady_clock::now(); }
};

// Detects throttling, by following the SM clock from round to round through all the rows of a process.
class clock_guard {
 public:
  // Takes the clock rate after a round. Returns whether the rate was below 90% of the usual one before or after that
  // round. A rate that stays low becomes the usual one, so that a throttled GPU still gets times; the pairs stay fair.
  bool dropped_during_round(double mhz);

 private:
  double usual_ = 0;
  double last_ = 0;
  int drops_in_a_row_ = 0;
};

// The caller must set the measurement's `run`.
measurement sample_variants(const harness::trial& trial, stopwatch& watch, clock_guard& clock,
                            const sampling_budget& budget, std::uint64_t seed);

}  // namespace lockstep::detail
