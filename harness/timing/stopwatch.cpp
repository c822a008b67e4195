#include <lockstep/harness/stopwatch.hpp>

#include <stdexcept>
#include <vector>

#include "statistics/medians.hpp"
#include "timing/cold_stopwatch.hpp"

namespace lockstep::harness {

double stopwatch::median_us(workspace& memory, const trial& prepared, const variant& timed, int samples, cache mode) {
  if (samples < 1) throw std::invalid_argument("a stopwatch needs at least one sample");
  detail::cold_stopwatch& watch = started();
  watch.use_scratch(memory.bytes("the stopwatch's scratch", timed.scratch_bytes));
  // The watch launches on a stream of its own, so the set-up's work has to finish first.
  throw_on_error(cudaStreamSynchronize(memory.stream()));
  watch.run_once(prepared, timed);

  std::vector<double> times(samples);
  for (double& us : times) us = static_cast<double>(watch.time(prepared, timed, mode).gpu_ns) / 1000;
  return *detail::median(times);
}

double stopwatch::clock_mhz() { return started().clock_mhz(); }

detail::cold_stopwatch& stopwatch::started() {
  if (!watch_) {
    int l2_bytes = 0;
    throw_on_error(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    watch_ = std::make_shared<detail::cold_stopwatch>(l2_bytes);
  }
  return *watch_;
}

}  // namespace lockstep::harness
