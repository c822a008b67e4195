// Writing a result to an output. However a kernel stores it, the effect must be that of `output[i] = result`.
#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include <lockstep/common/iterators.cuh>
#include <lockstep/common/numbers.cuh>

namespace lockstep::detail {

// Whether assigning one T to another only copies its bytes. Pairs, tuples and half2 do, though their assignment is not
// trivial.
template <class T>
inline constexpr bool assignment_copies_bytes =
    (std::is_trivially_copy_assignable_v<T> && !std::is_reference_v<T>) || one_of<T, __half2, __nv_bfloat162>;

template <class... Members>
inline constexpr bool assignment_copies_bytes<std::tuple<Members...>> = (assignment_copies_bytes<Members> && ...);
template <class... Members>
inline constexpr bool assignment_copies_bytes<cuda::std::tuple<Members...>> = (assignment_copies_bytes<Members> && ...);
template <class First, class Second>
inline constexpr bool assignment_copies_bytes<std::pair<First, Second>> =
    assignment_copies_bytes<std::tuple<First, Second>>;
template <class First, class Second>
inline constexpr bool assignment_copies_bytes<cuda::std::pair<First, Second>> =
    assignment_copies_bytes<std::tuple<First, Second>>;

// True if assigning a Value overwrites the whole Item. A kernel may then build the Item in registers or shared memory
// and store its bytes in vectors. False if the Item has a user-defined assignment, which may read or keep part of the
// old value.
template <class Item, class Value>
concept replaced_by = number<Item> || std::is_scalar_v<Item> ||
                      ((std::is_same_v<Item, Value> || !std::is_assignable_v<Item&, const Value&>) &&
                       (assignment_copies_bytes<Item> || !std::is_copy_assignable_v<Item>));

template <class Item, class Value>
__device__ Item as_item(const Value& value) {
  // Constructing an aggregate from one value would set only its first member.
  static_assert(std::is_same_v<Item, Value> || !std::is_aggregate_v<Item>,
                "lockstep: the result can be neither assigned nor converted to the output's type");
  return convert<Item>(value);
}

// `Item` is the output's value type. `place` is a reference to one, or an iterator's proxy.
template <class Item, class Place, class Value>
__device__ void assign(Place&& place, const Value& value) {
  using stored = std::remove_cvref_t<Place>;
  if constexpr (number<stored> && number<Value>) {
    place = convert<stored>(value);
  } else if constexpr (std::is_assignable_v<Place, const Value&> || std::is_void_v<Item>) {
    // A proxy gets the value as it is, since it may compute with it before it stores an Item.
    static_cast<Place&&>(place) = value;
  } else if constexpr (std::is_same_v<Place, Item&> && !std::is_copy_assignable_v<Item>) {
    ::new (static_cast<void*>(&place)) Item(as_item<Item>(value));
  } else {
    static_cast<Place&&>(place) = as_item<Item>(value);
  }
}

template <class Iterator, class Value>
__device__ void write_result(Iterator& output, const Value& value) {
  detail::assign<value_t<Iterator>>(*output, value);
}

template <class Iterator, class Value>
__device__ void write_item(Iterator& output, std::int64_t index, const Value& value) {
  detail::assign<value_t<Iterator>>(output[index], value);
}

}  // namespace lockstep::detail
