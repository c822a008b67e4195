// A transform's job: its ranges and functors, and what they do to one item. The kernels differ only in how they load
// arguments and store results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <type_traits>
#include <utility>

#include <lockstep/common/iterators.cuh>
#include <lockstep/common/outputs.cuh>

namespace lockstep::detail {

template <std::size_t Index>
struct range_index {
  static constexpr std::size_t value = Index;
};

template <class Visit, std::size_t... Index>
__device__ void for_each_range(std::index_sequence<Index...> /*all*/, [[maybe_unused]] Visit visit) {
  (visit(range_index<Index>{}), ...);
}

// The predicate of a plain transform.
struct every_item {
  template <class... Items>
  __device__ bool operator()(const Items&... /*items*/) const {
    return true;
  }
};

// A pointer to items that may be moved as bytes.
template <class Range>
concept movable_range = std::is_pointer_v<Range> && std::is_trivially_copyable_v<std::remove_pointer_t<Range>> &&
                        !std::is_volatile_v<std::remove_pointer_t<Range>>;

// `Inputs` and `Outputs` are tuples. With `ReturnsTuple`, the function gives one element for each output.
template <class Inputs, class Outputs, class Predicate, class Function, bool ReturnsTuple, bool HasStableAddresses>
struct transform_job {
  using each_input = std::make_index_sequence<cuda::std::tuple_size_v<Inputs>>;
  using each_output = std::make_index_sequence<cuda::std::tuple_size_v<Outputs>>;
  using inputs_type = Inputs;
  using outputs_type = Outputs;
  static constexpr bool writes_all = std::is_same_v<Predicate, every_item>;
  static constexpr bool has_stable_addresses = HasStableAddresses;

  Inputs inputs;
  Outputs outputs;
  Predicate predicate;
  Function function;

  template <std::size_t Index>
  __device__ auto& input(range_index<Index> /*which*/) {
    return cuda::std::get<Index>(inputs);
  }

  template <std::size_t Index>
  __device__ auto& output(range_index<Index> /*which*/) {
    return cuda::std::get<Index>(outputs);
  }

  // Whether an output's items may be put together in registers or shared memory, and then stored as bytes. Only device
  // code can ask, since host code cannot see what a __device__ lambda returns.
  template <std::size_t Index>
  __device__ static constexpr bool stores_bytes() {
    return stores_bytes<Index>(each_input{});
  }

  // read(which) gives an argument, and write(which, result) takes a result. Returns whether the item was selected.
  template <class Read, class Write>
  __device__ bool apply(Read read, Write write) {
    return apply(read, write, each_input{});
  }

  // Straight from the inputs to the outputs.
  __device__ void apply_at(std::int64_t index) {
    apply(
        [&](auto which) -> decltype(auto) {
          if constexpr (HasStableAddresses) {
            return input(which)[index];
          } else {
            return read_item(input(which), index);
          }
        },
        [&](auto which, const auto& result) { write_item(output(which), index, result); });
  }

 private:
  template <std::size_t Index, std::size_t... In>
  __device__ static constexpr bool stores_bytes(std::index_sequence<In...> /*all*/) {
    using range = cuda::std::tuple_element_t<Index, Outputs>;
    using results = std::decay_t<decltype(cuda::std::declval<Function&>()(
        cuda::std::declval<value_t<cuda::std::tuple_element_t<In, Inputs>>&>()...))>;
    if constexpr (!movable_range<range>) {
      return false;
    } else if constexpr (ReturnsTuple) {
      return replaced_by<value_t<range>, std::remove_cvref_t<cuda::std::tuple_element_t<Index, results>>>;
    } else {
      return replaced_by<value_t<range>, results>;
    }
  }

  template <class Read, class Write, std::size_t... Index>
  __device__ bool apply([[maybe_unused]] Read& read, Write& write, std::index_sequence<Index...> /*all*/) {
    return call(write, read(range_index<Index>{})...);
  }

  template <class Write, class... Arguments>
  __device__ bool call(Write& write, Arguments&&... arguments) {
    if (!predicate(arguments...)) return false;
    const auto results = function(arguments...);
    if constexpr (ReturnsTuple) {
      for_each_range(each_output{}, [&](auto which) { write(which, cuda::std::get<decltype(which)::value>(results)); });
    } else {
      write(range_index<0>{}, results);
    }
    return true;
  }
};

}  // namespace lockstep::detail
