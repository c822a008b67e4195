#include "common/copies/copies.hpp"
#include "common/copies/sum.cuh"

namespace lockstep::experiments {
namespace {

__global__ void delay(long long cycles) { spin(cycles); }

}  // namespace

harness::variant first_sum(const std::string& name, const integer_arrays& arrays, long long extra_cycles) {
  return delayed_sum(name, arrays.input, {arrays.output, extra_cycles}, arrays.items);
}

harness::variant with_delay(harness::variant inner, long long extra_cycles) {
  inner.launch = [launch = inner.launch, extra_cycles](const harness::launch_context& context) {
    launch(context);
    delay<<<1, 1, 0, context.stream>>>(extra_cycles);
    harness::throw_on_error(cudaGetLastError());
  };
  return inner;
}

}  // namespace lockstep::experiments
