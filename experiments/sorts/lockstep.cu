// Our side, with default policies and the arguments that CUB gets.
#include <lockstep/sort.cuh>

#include "lockstep_variant.cuh"
#include "sorts/dispatch.hpp"

namespace lockstep::experiments {
namespace {

// sort(n, options...) makes the call.
harness::variant make_variant(const std::string& name, const sort_problem& problem, bool is_deferred, auto sort) {
  return lockstep_variant(name, [=](auto... options) {
    return is_deferred ? sort(deferred{problem.device_count, problem.capacity}, options...)
                       : sort(problem.items, options...);
  });
}

}  // namespace

harness::variant lockstep_sort_keys(const std::string& name, const sort_problem& problem, bool is_deferred) {
  return with_key_type(problem, [&]<class Key>(Key) {
    return make_variant(name, problem, is_deferred, [problem](auto n, auto... options) {
      return lockstep::sort_keys(static_cast<const Key*>(problem.keys), static_cast<Key*>(problem.sorted_keys), n,
                                 options...);
    });
  });
}

harness::variant lockstep_sort_pairs(const std::string& name, const sort_problem& problem, bool is_deferred) {
  return with_pair_types(problem, [&]<class Key, class Value>(Key, Value) {
    return make_variant(name, problem, is_deferred, [problem](auto n, auto... options) {
      return lockstep::sort_pairs(static_cast<const Key*>(problem.keys), static_cast<Key*>(problem.sorted_keys),
                                  static_cast<const Value*>(problem.values), static_cast<Value*>(problem.sorted_values),
                                  n, options...);
    });
  });
}

}  // namespace lockstep::experiments
