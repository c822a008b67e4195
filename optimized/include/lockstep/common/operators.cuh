// The operators whose meaning the library knows: addition, and the order behind min and max.
#pragma once

#include <concepts>
#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <functional>
#include <type_traits>

#include <lockstep/common/block.cuh>
#include <lockstep/common/iterators.cuh>
#include <lockstep/common/numbers.cuh>
#include <lockstep/common/storage.cuh>

namespace lockstep::detail {

// Addition in which integers wrap.
struct plus {
  template <class T>
  __host__ __device__ T operator()(const T& a, const T& b) const {
    if constexpr (integer<T> && !std::is_same_v<T, bool>) {
      return static_cast<T>(static_cast<unsigned_of<sizeof(T)>>(a) + static_cast<unsigned_of<sizeof(T)>>(b));
    } else if constexpr (small_float<T>) {
      return __hadd(a, b);
    } else {
      return static_cast<T>(a + b);
    }
  }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  // warp::reduce() uses this: one redux.sync in place of five shuffles.
  template <one_of<int, unsigned> T>
  [[nodiscard]] __device__ T warp_reduce(T value) const {
    return __reduce_add_sync(all_lanes, value);
  }
#endif
};

template <class Operator, class T>
concept is_plus = one_of<Operator, plus, cuda::std::plus<>, cuda::std::plus<T>, std::plus<>, std::plus<T>>;

template <class Operator, class T>
concept is_minimum = one_of<Operator, cuda::minimum<>, cuda::minimum<T>>;

template <class Operator, class T>
concept is_maximum = one_of<Operator, cuda::maximum<>, cuda::maximum<T>>;

template <class Operator, class Init, class Item>
struct accumulator_of : result_of<Init, Operator, Init, Item> {};

// The result types for half and bfloat16 are spelt out, since a build may have switched their operators off.
template <class Operator, small_float T>
  requires is_plus<Operator, T> || is_minimum<Operator, T> || is_maximum<Operator, T>
struct accumulator_of<Operator, T, T> : std::type_identity<T> {};

template <class Operator, std::floating_point Init, small_float Item>
  requires is_plus<Operator, Init>
struct accumulator_of<Operator, Init, Item> : std::type_identity<Init> {};

// The type of op(init, item).
template <class Operator, class Init, class Item>
using accumulator_t = typename accumulator_of<Operator, Init, Item>::type;

template <class T>
using promoted_t = std::conditional_t<small_float<T>, float, std::conditional_t<(sizeof(T) < 4), int, T>>;

// False for a discard iterator's value type, which can be constructed from anything but cannot be added.
template <class T>
concept adds_to_itself = number<T> || requires(const T& value) { value + value; };

// Whether a sum may accumulate in an output type that is not a built-in number. An aggregate that is assignable from
// Item is excluded: constructing it from an Item would initialise its first member, which need not be the one that the
// assignment sets.
template <class Output, class Item>
concept holds_sums_of =
    sizeof(Output) >= sizeof(Item) && std::is_constructible_v<Output, const Item&> && adds_to_itself<Output> &&
    (std::is_same_v<Output, Item> || !std::is_aggregate_v<Output> || !std::is_assignable_v<Output&, const Item&>);

// The type in which `sum` adds items for an output. `Output` is void if the output iterator names no type.
template <class Item, class Output>
constexpr auto sum_accumulator() {
  if constexpr (std::is_void_v<Output>) {
    return sum_accumulator<Item, Item>();
  } else if constexpr (number<Item> && number<Output>) {
    using item = promoted_t<Item>;
    using output = promoted_t<Output>;
    if constexpr (integer<item> != integer<output>) {
      return std::type_identity<std::conditional_t<integer<item>, output, item>>{};
    } else {
      return std::type_identity<std::conditional_t<(sizeof(output) > sizeof(item)), output, item>>{};
    }
  } else if constexpr (holds_sums_of<Output, Item>) {
    return std::type_identity<Output>{};
  } else {
    return std::type_identity<std::conditional_t<number<Item>, promoted_t<Item>, Item>>{};
  }
}

template <class Item, class Output>
using sum_accumulator_t = typename decltype(sum_accumulator<Item, Output>())::type;

// A sum's initial value. The accumulator may be an output type without a default constructor.
template <class Accumulator, class Item>
Accumulator zero_of() {
  if constexpr (std::is_default_constructible_v<Accumulator>) {
    return Accumulator{};
  } else {
    return convert<Accumulator>(Item{});
  }
}

// An operator such as cuda::std::plus<> or multiplies<>, which computes in the type of its arguments and supports T.
template <class Operator, class T>
concept transparent_for = requires(Operator op, T value) {
  typename Operator::is_transparent;
  { op(value, value) } -> std::same_as<T>;
};

// The accumulator of a call without an init. A transparent operator does not fix a type, so the output type decides, as
// it does for `sum`. Any other operator gives the type of op(item, item).
template <class Operator, class Item, class Output>
using accumulator_for_output_t = typename std::conditional_t<transparent_for<Operator, sum_accumulator_t<Item, Output>>,
                                                             std::type_identity<sum_accumulator_t<Item, Output>>,
                                                             accumulator_of<Operator, Item, Item>>::type;

// The order used by min (`Largest` false) or max. Items are mapped to keys, and wins(a, b) says whether a is strictly
// better than b.
template <class T, bool Largest>
struct extremum {
  using key = T;

  __host__ __device__ static key to_key(const T& item) { return item; }
  __host__ __device__ static T from_key(const key& best) { return best; }
  __host__ __device__ static bool is_nan(const key& /*best*/) { return false; }
  __host__ __device__ static bool wins(const key& a, const key& b) { return Largest ? b < a : a < b; }

  static T empty_result() {
    using limits = cuda::std::numeric_limits<T>;
    if constexpr (limits::is_specialized) {
      return Largest ? limits::lowest() : limits::max();
    } else {
      static_assert(std::is_default_constructible_v<T>,
                    "lockstep: min and max need a result for no items: specialise cuda::std::numeric_limits, give the "
                    "type a default constructor, or call reduce with an init");
      return T{};
    }
  }
};

// Floats are compared as integers: that puts -0 below +0, lets NaN lose to everything, and holds under fast math.
template <floating T, bool Largest>
struct extremum<T, Largest> {
  using format = float_format<T>;
  using bits = typename format::bits;
  using key = std::make_signed_t<bits>;
  static constexpr bits magnitude = format::sign - 1;
  static constexpr key nan_key = static_cast<key>(Largest ? format::sign : magnitude);

  __host__ __device__ static key to_key(const T& item) {
    const auto raw = from_bits<bits>(item);
    return (raw & magnitude) > format::infinity ? nan_key : static_cast<key>(flip_if_negative(raw));
  }
  __host__ __device__ static T from_key(key best) { return from_bits<T>(flip_if_negative(static_cast<bits>(best))); }
  __host__ __device__ static bool is_nan(key best) { return best == nan_key; }
  __host__ __device__ static bool wins(key a, key b) { return Largest ? b < a : a < b; }
  static T empty_result() { return from_bits<T>(static_cast<bits>(format::infinity | (Largest ? format::sign : 0))); }

 private:
  __host__ __device__ static bits flip_if_negative(bits raw) {
    return static_cast<bits>((raw & format::sign) != 0 ? raw ^ magnitude : raw);
  }
};

}  // namespace lockstep::detail
