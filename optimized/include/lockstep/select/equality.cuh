// The equality of keys that a by-key call may take before its options.
#pragma once

#include <type_traits>
#include <utility>

#include <lockstep/call/settings.cuh>
#include <lockstep/select/selectors.cuh>

namespace lockstep::detail {

// An equality is any object that is neither an option nor a stream. It is found by elimination, because host code
// cannot test whether a __device__ lambda is callable.
template <class Given>
concept equality_argument = std::is_class_v<std::remove_cvref_t<Given>> && !requires {
  typename std::remove_cvref_t<Given>::option_kind;
} && !std::is_convertible_v<Given, cudaStream_t> && !requires(Given given) { stream_option{given.get()}; };

template <class Equal, class Options>
struct equality_and_options {
  Equal equal;
  Options options;
};

// Like accept_options(), but also takes an optional equality from the front of the arguments.
template <class Policy, class... Given>
auto accept_equality(Given&&... given) {
  using options = decltype(accept_options<Policy>(std::forward<Given>(given)...));
  return equality_and_options<are_equal, options>{{}, accept_options<Policy>(std::forward<Given>(given)...)};
}

template <class Policy, equality_argument Equal, class... Given>
auto accept_equality(Equal&& equal, Given&&... given) {
  using options = decltype(accept_options<Policy>(std::forward<Given>(given)...));
  return equality_and_options<std::remove_cvref_t<Equal>, options>{
      equal, accept_options<Policy>(std::forward<Given>(given)...)};
}

}  // namespace lockstep::detail
