// What top_k and bottom_k mean: the first k items of the stable sort.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include <lockstep/reference/sort.hpp>

// k is the size of the outputs. Past the last key, an index is -1 and a key is left alone. Of the options, the kernels
// take `nans_last` and `nans_first`.
namespace lockstep::reference {

template <class Input, std::size_t N, class Key, std::size_t M, detail::host::integer Index, std::size_t P,
          class Decomposer = detail::host::whole_key>
void bottom_k(std::span<Input, N> keys, std::span<Key, M> keys_out, std::span<Index, P> indices_out,
              const sort_options& options = {}, Decomposer decompose = {}) {
  detail::host::require_same_size(keys_out.size(), indices_out.size());
  const auto order = detail::host::sorted_order<Key>(keys, options, decompose);
  for (std::size_t rank = 0; rank < indices_out.size(); ++rank) {
    if (rank < order.size()) keys_out[rank] = keys[order[rank]];
    indices_out[rank] = rank < order.size() ? static_cast<Index>(order[rank]) : static_cast<Index>(-1);
  }
}

template <class Input, std::size_t N, class Key, std::size_t M, detail::host::integer Index, std::size_t P,
          class Decomposer = detail::host::whole_key>
void top_k(std::span<Input, N> keys, std::span<Key, M> keys_out, std::span<Index, P> indices_out,
           sort_options options = {}, Decomposer decompose = {}) {
  options.descending = true;
  bottom_k(keys, keys_out, indices_out, options, decompose);
}

}  // namespace lockstep::reference
