#include "copies/copies.hpp"

namespace second {
namespace harness = lockstep::harness;
}

// Under one name, the linker would keep a single copy of each kernel.
#define lockstep second
#include <lockstep/sort.cuh>

#include "copies/sum.cuh"
#undef lockstep

namespace lockstep::experiments {

harness::variant second_sum(const std::string& name, const integer_problem& problem, long long extra_cycles) {
  return second::experiments::lingering_sum(name, problem.input, {problem.output, extra_cycles}, problem.items);
}

harness::variant second_sort(const std::string& name, const integer_problem& problem) {
  return second::experiments::lockstep_variant(name, [problem](auto... options) {
    return second::sort_keys(problem.input, problem.output, problem.items, options...);
  });
}

harness::variant second_sort_from_pool(const std::string& name, const integer_problem& problem) {
  const auto launch = [problem](const harness::launch_context& context) {
    const second::status done = second::sort_keys(problem.input, problem.output, problem.items, context.stream);
    if (!done.ok()) throw std::runtime_error(done.message());
  };
  return {.name = name, .launch = launch};
}

}  // namespace lockstep::experiments
