#include "copies/copies.hpp"
#include "copies/sum.cuh"

namespace lockstep::experiments {
namespace {

__global__ void tail(long long cycles) { count_cycles(cycles); }

}  // namespace

harness::variant first_sum(const std::string& name, const integer_problem& problem, long long extra_cycles) {
  return lingering_sum(name, problem.input, {problem.output, extra_cycles}, problem.items);
}

harness::variant with_tail(harness::variant inner, long long extra_cycles) {
  inner.launch = [launch = inner.launch, extra_cycles](const harness::launch_context& context) {
    launch(context);
    tail<<<1, 1, 0, context.stream>>>(extra_cycles);
    harness::throw_on_error(cudaGetLastError());
  };
  return inner;
}

}  // namespace lockstep::experiments
