#include "common/copies/copies.hpp"

#ifdef LOCKSTEP_UNOPTIMISED_STUDIES
namespace second = lockstep;  // nothing is timed, so one copy will do
#else
namespace second {
namespace harness = lockstep::harness;
}
// Under one name, the linker would keep a single copy of each kernel.
#define lockstep second
#endif

#include <lockstep/sort.cuh>

#include "common/copies/sum.cuh"
#undef lockstep

namespace lockstep::experiments {

harness::variant second_sum(const std::string& name, const integer_arrays& arrays, long long extra_cycles) {
  return second::experiments::delayed_sum(name, arrays.input, {arrays.output, extra_cycles}, arrays.items);
}

harness::variant second_sort(const std::string& name, const integer_arrays& arrays) {
  return second::experiments::lockstep_variant(name, [arrays](auto... options) {
    return second::sort_keys(arrays.input, arrays.output, arrays.items, options...);
  });
}

harness::variant second_sort_from_pool(const std::string& name, const integer_arrays& arrays) {
  const auto launch = [arrays](const harness::launch_context& context) {
    const second::status done = second::sort_keys(arrays.input, arrays.output, arrays.items, context.stream);
    if (!done.ok()) throw std::runtime_error(done.message());
  };
  return {.name = name, .launch = launch};
}

}  // namespace lockstep::experiments
