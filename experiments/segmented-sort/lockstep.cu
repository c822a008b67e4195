// lockstep's segmented sort.
#include <lockstep/sort.cuh>

#include "common/lockstep_variant.cuh"
#include "segmented-sort/problem.hpp"

namespace lockstep::experiments::segmented_sort_study {

harness::variant lockstep_sort(const std::string& name, const problem& given) {
  return lockstep_variant(name, [given](auto... options) {
    const auto sort = [&](auto extent) {
      return sort_pairs(given.keys, given.sorted_keys, given.values, given.sorted_values, extent, options...);
    };
    return given.row_length > 0 ? sort(rows{given.count, given.row_length})
                                : sort(segments{given.offsets, given.count, given.items});
  });
}

}  // namespace lockstep::experiments::segmented_sort_study
