// A lockstep sum as a variant, with the arguments that CUB gets.
#pragma once

#include <cuda/std/functional>

#include <lockstep/reduce.cuh>

#include "common/lockstep_variant.cuh"
#include "common/sums/sums.hpp"

namespace lockstep::experiments {

template <class T, class N, class... Options>
harness::variant reduce_variant(const std::string& name, const sum_problem& problem, N n, Options... options) {
  const auto* input = static_cast<const T*>(problem.input);
  auto* output = static_cast<T*>(problem.output);
  return lockstep_variant(name, [=](auto... more) {
    return lockstep::reduce(input, output, n, cuda::std::plus<>{}, T{}, options..., more...);
  });
}

}  // namespace lockstep::experiments
