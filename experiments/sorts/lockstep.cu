// Our side, with default policies and the arguments that CUB gets.
#include <lockstep/sort.cuh>

#include "lockstep_variant.cuh"
#include "sorts/dispatch.hpp"

namespace lockstep::experiments {
namespace {

// sort(n, options...) makes the call. Keys alone would need more kernels for a bit range, and no study gives them one.
template <bool TakesBits>
harness::variant make_variant(const std::string& name, const sort_problem& problem, our_call how, auto sort) {
  const auto in_form = [=](auto... options) {
    if (how == our_call::deferred) return sort(deferred{problem.device_count, problem.capacity}, options...);
    if (how == our_call::stable) return sort(problem.items, tune<sort_policy{.path = sort_path::stable}>, options...);
    return sort(problem.items, options...);
  };
  return lockstep_variant(name, [=](auto... options) {
    if constexpr (TakesBits) {
      if (problem.end_bit) return in_form(bits{0, *problem.end_bit}, options...);
    }
    return in_form(options...);
  });
}

}  // namespace

harness::variant lockstep_sort_keys(const std::string& name, const sort_problem& problem, our_call how) {
  return with_key_type(problem, [&]<class Key>(Key) {
    return make_variant<false>(name, problem, how, [problem](auto n, auto... options) {
      return lockstep::sort_keys(static_cast<const Key*>(problem.keys), static_cast<Key*>(problem.sorted_keys), n,
                                 options...);
    });
  });
}

harness::variant lockstep_sort_pairs(const std::string& name, const sort_problem& problem, our_call how) {
  return with_pair_types(problem, [&]<class Key, class Value>(Key, Value) {
    return make_variant<true>(name, problem, how, [problem](auto n, auto... options) {
      return lockstep::sort_pairs(static_cast<const Key*>(problem.keys), static_cast<Key*>(problem.sorted_keys),
                                  static_cast<const Value*>(problem.values), static_cast<Value*>(problem.sorted_values),
                                  n, options...);
    });
  });
}

harness::variant lockstep_argsort(const std::string& name, const sort_problem& problem, our_call how) {
  return with_argsort_key(problem, [&]<class Key>(Key) {
    return make_variant<true>(name, problem, how, [problem](auto n, auto... options) {
      return lockstep::argsort(static_cast<const Key*>(problem.keys), static_cast<std::int32_t*>(problem.sorted_values),
                               n, options...);
    });
  });
}

}  // namespace lockstep::experiments
