// What the primitives need to know of iterators and of callables.
#pragma once

#include <concepts>
#include <cstdint>
#include <cuda/std/iterator>
#include <iterator>
#include <type_traits>
#include <utility>

#include <lockstep/common/numbers.cuh>

namespace lockstep::detail {

template <class Iterator>
struct value_of {
  using type = void;
};

template <class Iterator>
  requires requires { typename cuda::std::iter_value_t<Iterator>; }
struct value_of<Iterator> {
  using type = cuda::std::iter_value_t<Iterator>;
};

// void for an output iterator that names no value type.
template <class Iterator>
using value_t = typename value_of<Iterator>::type;

// Thrust's pointers and its vectors' iterators are contiguous, but do not model std::contiguous_iterator. They are
// detected without including Thrust: pointers by their raw_pointer member, and vector iterators by argument-dependent
// lookup of make_normal_iterator().
template <class Iterator>
concept thrust_pointer = requires(Iterator given) { static_cast<typename Iterator::raw_pointer>(given.get()); };

template <class Iterator>
inline constexpr bool is_thrust_vector_iterator = false;

template <template <class> class Adaptor, class Base>
  requires std::same_as<decltype(make_normal_iterator(std::declval<Adaptor<Base>>())), Adaptor<Adaptor<Base>>>
inline constexpr bool is_thrust_vector_iterator<Adaptor<Base>> = true;

// A concept short-circuits, so pointers skip the two iterator concepts, which are slow to compile.
template <class Iterator>
concept contiguous_class =
    !std::is_pointer_v<Iterator> && (std::contiguous_iterator<Iterator> || cuda::std::contiguous_iterator<Iterator>);

// A contiguous iterator becomes a pointer, which can be checked for overlap and read in wide loads.
template <class Iterator>
auto unwrap(Iterator iterator) {
  if constexpr (contiguous_class<Iterator>) {
    return iterator.operator->();
  } else if constexpr (thrust_pointer<Iterator>) {
    return iterator.get();
  } else if constexpr (is_thrust_vector_iterator<Iterator>) {
    return detail::unwrap(iterator.base());
  } else {
    return iterator;
  }
}

// The same for inputs. Pointers become const, so that T* and const T* share their kernels.
template <class Iterator>
auto unwrap_input(Iterator iterator) {
  using unwrapped = decltype(unwrap(iterator));
  if constexpr (std::is_pointer_v<unwrapped>) {
    return static_cast<const std::remove_pointer_t<unwrapped>*>(unwrap(iterator));
  } else {
    return iterator;
  }
}

template <class Iterator>
__device__ value_t<Iterator> read_item(Iterator& input, std::int64_t index) {
  return input[index];
}

struct identity {
  template <class T>
  __host__ __device__ const T& operator()(const T& value) const {
    return value;
  }
};

// Host code cannot ask what a __device__ lambda returns, unless the lambda says so after `->`.
template <class Function>
inline constexpr bool hides_result =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(Function) &&
    !__nv_is_extended_device_lambda_with_preserved_return_type(Function);
#else
    false;
#endif

template <class Guess, class Function, class... Arguments>
struct result_of {
  using type = std::decay_t<decltype(std::declval<Function&>()(std::declval<Arguments&>()...))>;
};

template <class Guess, class Function, class... Arguments>
  requires hides_result<Function>
struct result_of<Guess, Function, Arguments...> {
  using type = Guess;
};

// The function's return type. Where host code cannot see it, this is `Guess`, and the kernel must call
// require_right_guess().
template <class Guess, class Function, class... Arguments>
using result_t = typename result_of<Guess, Function, Arguments...>::type;

// Checks in device code, where the return type is visible, that result_t guessed it correctly.
template <class Guess, class Function, class... Arguments>
__device__ constexpr void require_right_guess() {
  if constexpr (hides_result<Function>) {
    static_assert(
        std::is_same_v<std::decay_t<decltype(std::declval<Function&>()(std::declval<Arguments&>()...))>, Guess>,
        "lockstep: host code cannot see what this __device__ lambda returns; state it with `-> type`");
  }
}

}  // namespace lockstep::detail
