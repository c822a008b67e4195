// Reducers, which say what the reduction kernel computes. A reducer has:
//   accumulator                  the type of a total
//   any_order                    true if the order of combining cannot change the result, or none was promised
//   fold(pack or item, index)    the accumulator for the items that start at `index`
//   combine(a, b)                the total of two accumulators
//   finish(total, has_items)     writes the outputs
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/common/iterators.cuh>
#include <lockstep/common/operators.cuh>
#include <lockstep/common/outputs.cuh>

namespace lockstep::detail {

template <class Output>
struct store_result {
  Output output;

  template <class T>
  __device__ void operator()(const T& result) {
    write_result(output, result);
  }
};

// Sums a pack of 8- or 16-bit integers with four dot products against ones, which is fast enough to saturate memory
// bandwidth.
template <class Item>
__device__ int sum_small_integers(const pack<Item>& items) {
  using word = std::conditional_t<is_signed<Item>, int, unsigned>;
  word total = 0;
  for (const unsigned each : {items.bits.x, items.bits.y, items.bits.z, items.bits.w}) {
    const auto part = static_cast<word>(each);
    total = sizeof(Item) == 1 ? __dp4a(part, word{0x01010101}, total) : __dp2a_lo(part, word{0x0101}, total);
  }
  return static_cast<int>(total);
}

// reduce, transform_reduce, sum, and min and max of numbers.
template <class Accumulator, class Combine, class Transform, class Store, bool AnyOrder>
struct fold_reducer {
  using accumulator = Accumulator;
  static constexpr bool any_order = AnyOrder;
  static constexpr bool adds_atomically = AnyOrder && std::is_same_v<Combine, plus> && number<Accumulator> &&
                                          (sizeof(Accumulator) == 4 || sizeof(Accumulator) == 8) &&
                                          std::is_same_v<Store, store_result<Accumulator*>>;
  Combine combine;
  Transform transform;
  Store store;
  Accumulator init;

  template <class Item>
  __device__ Accumulator fold(Item& item, std::int64_t /*index*/) {
    if constexpr (hides_result<Combine> || hides_result<Transform>) {
      static_assert(std::is_same_v<std::decay_t<decltype(combine(init, transform(item)))>, Accumulator> ||
                        std::is_same_v<std::decay_t<decltype(transform(item))>, Accumulator>,
                    "lockstep: host code cannot see what this __device__ lambda returns; state it with `-> type`");
    }
    return convert<Accumulator>(transform(item));
  }

  template <class Item>
  __device__ Accumulator fold(pack<Item>& items, std::int64_t index) {
    if constexpr (std::is_same_v<Combine, plus> && std::is_same_v<Transform, identity> && integer<Item> &&
                  sizeof(Item) < 4 && integer<Accumulator> && !std::is_same_v<Accumulator, bool>) {
      return static_cast<Accumulator>(sum_small_integers(items));
    } else {
      Item first = items[0];
      slot<Accumulator> total;
      total.set(fold(first, index));
#pragma unroll
      for (int i = 1; i < pack<Item>::size; ++i) {
        Item next = items[i];
        total.set(combine(total.value, fold(next, index)));
      }
      return total.value;
    }
  }

  __device__ void finish(const words_of<Accumulator>& total, bool any) {
    if (any) {
      store(static_cast<Accumulator>(combine(init, total.value())));
    } else {
      store(init);
    }
  }
};

template <class T>
__device__ void add_atomically(T* output, T value) {
  using bits = unsigned_of<sizeof(T)>;
  if constexpr (integer<T>) {
    simt::atomic_add(output, value);
  } else if (sizeof(T) == 8 || !(fabs(value) < T{0x1p-102})) {
    atomicAdd(output, value);
  } else {
    // atomicAdd on floats flushes subnormals to zero. That is within the rounding error only if the addend is much
    // larger, so tiny addends use compare-and-swap.
    auto* address = reinterpret_cast<bits*>(output);
    for (bits expected = simt::atomic_load(address);;) {
      const bits seen =
          simt::atomic_compare_exchange(address, expected, from_bits<bits>(from_bits<T>(expected) + value));
      if (seen == expected) return;
      expected = seen;
    }
  }
}

// The operator, transform and store that make a fold_reducer compute the min or max of numbers.
template <class Order>
struct better_key {
  using key = typename Order::key;
  __device__ key operator()(key a, key b) const { return Order::wins(b, a) ? b : a; }
};

template <class Order, class T, class Transform>
struct transformed_key {
  Transform transform;

  template <class Item>
  __device__ typename Order::key operator()(Item& item) {
    return Order::to_key(convert<T>(transform(item)));
  }
};

template <class Order, class Output>
struct store_key {
  Output output;

  __device__ void operator()(typename Order::key best) { write_result(output, Order::from_key(best)); }
};

template <bool Largest, class T, class Output, class Transform>
auto extremum_reducer(Output output, Transform transform, T init) {
  using order = extremum<T, Largest>;
  return fold_reducer<typename order::key, better_key<order>, transformed_key<order, T, Transform>,
                      store_key<order, Output>, true>{{}, {transform}, {output}, order::to_key(init)};
}

struct no_output {};

template <class ValueOutput, class IndexOutput>
struct store_position {
  ValueOutput value_output;
  IndexOutput index_output;

  template <class T>
  __device__ void operator()(const T& value, std::int64_t index) {
    write_result(value_output, value);
    if constexpr (!std::is_same_v<IndexOutput, no_output>) write_result(index_output, index);
  }
};

// arg_min and arg_max. It also computes min and max of class types, where items that compare equal can differ and the
// first must win. `Order` has the members of `extremum`, and its `wins` may have state.
template <class T, class Order, class Store>
struct arg_reducer {
  static constexpr bool any_order = true;
  static constexpr bool adds_atomically = false;

  struct accumulator {
    typename Order::key key;
    std::int64_t index;
  };

  struct first_best {
    Order order;

    __device__ accumulator operator()(const accumulator& a, const accumulator& b) const {
      return order.wins(b.key, a.key) || (!order.wins(a.key, b.key) && b.index < a.index) ? b : a;
    }
  };

  first_best combine;
  Store store;
  T empty_result;

  __device__ accumulator fold(const T& item, std::int64_t index) const { return {Order::to_key(item), index}; }

  // Indices rise within a pack, so keeping the earlier key on a tie needs no index comparison.
  __device__ accumulator fold(const pack<T>& items, std::int64_t index) const {
    slot<typename Order::key> best;
    best.set(Order::to_key(items[0]));
    int place = 0;
#pragma unroll
    for (int i = 1; i < pack<T>::size; ++i) {
      const auto key = Order::to_key(items[i]);
      if (combine.order.wins(key, best.value)) {
        best.set(key);
        place = i;
      }
    }
    return {best.value, index + place};
  }

  __device__ void finish(const words_of<accumulator>& total, bool any) {
    const bool found = any && !Order::is_nan(total.value().key);
    store(found ? Order::from_key(total.value().key) : empty_result, found ? total.value().index : -1);
  }
};

}  // namespace lockstep::detail
