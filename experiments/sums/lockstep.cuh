// A lockstep sum as a variant, with the arguments that CUB gets.
#pragma once

#include <cuda/std/functional>

#include <lockstep/reduce.cuh>

#include <stdexcept>

#include "sums/sums.hpp"

namespace lockstep::experiments {

template <class T, class N, class... Options>
harness::variant reduce_variant(const std::string& name, const sum_problem& problem, N n, Options... options) {
  const auto* input = static_cast<const T*>(problem.input);
  auto* output = static_cast<T*>(problem.output);
  const auto call = [=](auto... more) {
    const status done = lockstep::reduce(input, output, n, cuda::std::plus<>{}, T{}, options..., more...);
    if (!done.ok()) throw std::runtime_error(done.message());
  };

  std::size_t needed = 0;
  call(query_scratch{&needed});
  const auto launch = [call](const harness::launch_context& context) {
    call(context.stream, scratch{context.scratch, context.scratch_bytes});
  };
  return {.name = name, .launch = launch, .scratch_bytes = needed};
}

}  // namespace lockstep::experiments
