// Times a variant outside the rounds, for a set-up that must size something by a row's time. It needs a GPU.
#pragma once

#include <lockstep/harness/description.hpp>
#include <lockstep/harness/trial.hpp>

#include <memory>

namespace lockstep::detail {
class cold_stopwatch;
}

namespace lockstep::harness {

// It allocates several times the L2 cache's size when first used, so keep one for all rows.
class stopwatch {
 public:
  // Launches the variant once untimed, and then takes the median of some samples, each taken as in a round.
  double median_us(workspace& memory, const trial& prepared, const variant& timed, int samples = 3,
                   cache mode = cache::nvbench);

  // The multiprocessors' clock rate now.
  double clock_mhz();

 private:
  detail::cold_stopwatch& started();

  std::shared_ptr<detail::cold_stopwatch> watch_;
};

}  // namespace lockstep::harness
