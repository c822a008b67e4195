// Transforms. Each call only enqueues work. `n` is an integer or a lockstep::deferred, and the options, in any order,
// are those of options.cuh, with a transform_policy for `tune`.
#pragma once

#include <cuda/std/tuple>
#include <utility>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/status.cuh>
#include <lockstep/transform/dispatch.cuh>
#include <lockstep/transform/policy.cuh>

namespace lockstep {
inline namespace LOCKSTEP_DETAIL_BUILD {

// Where predicate(input[i]...) holds, output[i] = f(input[i]...). Elsewhere `f` is not called, and nothing is written.
// Either side is an iterator or a cuda::std::tuple of them. For a tuple of outputs, `f` returns a cuda::std::tuple.
// An output may be exactly an input. It also takes `stable_addresses`.
template <class Inputs, class Outputs, class N, class Predicate, class Function, class... Options>
status transform_if(Inputs inputs, Outputs outputs, N n, Predicate predicate, Function f, Options&&... options) {
  return detail::transform(
      inputs, outputs, n, predicate, f,
      detail::accept_options<transform_policy, detail::stable_addresses_option>(std::forward<Options>(options)...));
}

template <class Inputs, class Outputs, class N, class Function, class... Options>
status transform(Inputs inputs, Outputs outputs, N n, Function f, Options&&... options) {
  return lockstep::transform_if(inputs, outputs, n, detail::every_item{}, f, std::forward<Options>(options)...);
}

// output[i] = g(), with a call for each item.
template <class Outputs, class N, class Generator, class... Options>
status generate(Outputs outputs, N n, Generator g, Options&&... options) {
  return detail::transform(cuda::std::tuple<>{}, outputs, n, detail::every_item{}, g,
                           detail::accept_options<transform_policy>(std::forward<Options>(options)...));
}

template <class Outputs, class N, class Value, class... Options>
status fill(Outputs outputs, N n, Value value, Options&&... options) {
  return lockstep::generate(outputs, n, detail::constant_function<Value>{value}, std::forward<Options>(options)...);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
