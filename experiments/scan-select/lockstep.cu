// lockstep's scan and select, with default policies and the arguments that CUB gets.
#include <lockstep/scan.cuh>
#include <lockstep/select.cuh>

#include "common/lockstep_variant.cuh"
#include "scan-select/problem.hpp"

namespace lockstep::experiments {

harness::variant lockstep_scan(const std::string& name, const scan_problem& problem, count_on where) {
  return with_scan_type(problem, [&]<class T>(T) {
    return lockstep_variant(name, [problem, where](auto... options) {
      const auto* input = static_cast<const T*>(problem.input);
      auto* output = static_cast<T*>(problem.output);
      const auto call = [&](auto n) {
        return problem.share_kept ? lockstep::select_if(input, output, problem.kept, n, is_negative{}, options...)
                                  : lockstep::exclusive_sum(input, output, n, options...);
      };
      return where == count_on::device ? call(deferred{problem.device_count, problem.items}) : call(problem.items);
    });
  });
}

}  // namespace lockstep::experiments
