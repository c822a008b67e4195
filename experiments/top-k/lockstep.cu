// lockstep's top-k, and a reduction of the same keys.
#include <lockstep/reduce.cuh>
#include <lockstep/top_k.cuh>

#include "common/lockstep_variant.cuh"
#include "top-k/problem.hpp"

namespace lockstep::experiments::top_k_study {

harness::variant lockstep_top_k(const std::string& name, const problem& given) {
  return lockstep_variant(name, [given](auto... options) {
    const auto select = [&](auto extent) {
      return top_k(given.keys, given.best, given.indices, extent, given.k, options...);
    };
    return given.count == 1 ? select(given.length) : select(rows{given.count, given.length});
  });
}

harness::variant lockstep_max(const std::string& name, const problem& given) {
  return lockstep_variant(name, [given](auto... options) {
    return lockstep::max(given.keys, given.best, given.count * given.length, options...);
  });
}

}  // namespace lockstep::experiments::top_k_study
