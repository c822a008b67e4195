// Stable radix sorts. Each call only enqueues work. `n` is an integer, a lockstep::deferred with a capacity, or
// lockstep::segments or lockstep::rows, which are each sorted by themselves. The options, in any order, are those of
// options.cuh and sort/options.cuh, with a sort_policy for `tune`.
//
// An input may be any random-access iterator, and an output is a pointer. It may be its own input, to sort in place.
// Keys come out bit for bit. -0 equals +0, and NaNs order by their bits. Keys and values are moved as bytes.
#pragma once

#include <utility>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/segments.cuh>
#include <lockstep/sort/dispatch.cuh>
#include <lockstep/sort/options.cuh>
#include <lockstep/sort/policy.cuh>
#include <lockstep/status.cuh>

namespace lockstep {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <detail::sort_range Input, detail::sort_range Output, class N, class... Options>
status sort_keys(Input input, Output output, N n, Options&&... options) {
  return detail::dispatch_sort(detail::operand_of(input, output), detail::no_operand{}, n,
                               detail::accept_sort_options(std::forward<Options>(options)...));
}

template <class Key, class N, class... Options>
status sort_keys(double_buffer<Key>& keys, N n, Options&&... options) {
  return detail::dispatch_sort(detail::operand_of(keys), detail::no_operand{}, n,
                               detail::accept_sort_options(std::forward<Options>(options)...));
}

template <detail::sort_range KeyInput, detail::sort_range KeyOutput, class ValueInput, class ValueOutput, class N,
          class... Options>
status sort_pairs(KeyInput keys_input, KeyOutput keys_output, ValueInput values_input, ValueOutput values_output, N n,
                  Options&&... options) {
  return detail::dispatch_sort(detail::operand_of(keys_input, keys_output),
                               detail::operand_of(values_input, values_output), n,
                               detail::accept_sort_options(std::forward<Options>(options)...));
}

template <class Key, class Value, class N, class... Options>
status sort_pairs(double_buffer<Key>& keys, double_buffer<Value>& values, N n, Options&&... options) {
  return detail::dispatch_sort(detail::operand_of(keys), detail::operand_of(values), n,
                               detail::accept_sort_options(std::forward<Options>(options)...));
}

// indices[i] is the index in `keys` of the i-th key in sorted order, counted from the start of its segment. The keys
// are not modified.
template <class Input, class Indices, class N, class... Options>
status argsort(Input keys, Indices indices, N n, Options&&... options) {
  return detail::dispatch_sort(detail::unwanted_operand_of(keys), detail::operand_of(item_indices, indices), n,
                               detail::accept_sort_options(std::forward<Options>(options)...));
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep
