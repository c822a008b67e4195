// lockstep's sorts, with default policies and the arguments that CUB gets.
#include <lockstep/sort.cuh>

#include "common/lockstep_variant.cuh"
#include "common/sorts/dispatch.hpp"

namespace lockstep::experiments {
namespace {

// sort(n, options...) makes the call. A bit range costs more kernels, and no study gives one to a sort of keys only.
template <bool TakesBits>
harness::variant make_variant(const std::string& name, const sort_problem& problem, sort_form form, auto sort) {
  const auto in_form = [=](auto... options) {
    if (form == sort_form::deferred) return sort(deferred{problem.device_count, problem.capacity}, options...);
    if (form == sort_form::onesweep)
      return sort(problem.items, tune<sort_policy{.path = sort_path::stable}>, options...);
    return sort(problem.items, options...);
  };
  return lockstep_variant(name, [=](auto... options) {
    if constexpr (TakesBits) {
      if (problem.end_bit) return in_form(bits{0, *problem.end_bit}, options...);
    }
    return in_form(options...);
  });
}

harness::variant keys_variant(const std::string& name, const sort_problem& problem, sort_form form) {
  return with_key_type(problem, [&]<class Key>(Key) {
    return make_variant<false>(name, problem, form, [problem](auto n, auto... options) {
      return lockstep::sort_keys(static_cast<const Key*>(problem.keys), static_cast<Key*>(problem.sorted_keys), n,
                                 options...);
    });
  });
}

harness::variant key_value_variant(const std::string& name, const sort_problem& problem, sort_form form) {
  return with_pair_types(problem, [&]<class Key, class Value>(Key, Value) {
    return make_variant<true>(name, problem, form, [problem](auto n, auto... options) {
      return lockstep::sort_pairs(static_cast<const Key*>(problem.keys), static_cast<Key*>(problem.sorted_keys),
                                  static_cast<const Value*>(problem.values), static_cast<Value*>(problem.sorted_values),
                                  n, options...);
    });
  });
}

harness::variant argsort_variant(const std::string& name, const sort_problem& problem, sort_form form) {
  return with_argsort_key(problem, [&]<class Key>(Key) {
    return make_variant<true>(name, problem, form, [problem](auto n, auto... options) {
      return lockstep::argsort(static_cast<const Key*>(problem.keys), static_cast<std::int32_t*>(problem.sorted_values),
                               n, options...);
    });
  });
}

}  // namespace

harness::variant lockstep_sort(const std::string& name, const sort_problem& problem, sort_form form) {
  if (problem.is_argsort) return argsort_variant(name, problem, form);
  return problem.value_bytes == 0 ? keys_variant(name, problem, form) : key_value_variant(name, problem, form);
}

}  // namespace lockstep::experiments
