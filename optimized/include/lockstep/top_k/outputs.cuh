// Where a top-k's results go.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/common/iterators.cuh>
#include <lockstep/common/outputs.cuh>
#include <lockstep/common/storage.cuh>

namespace lockstep::detail {

// Segment s writes outputs [s * k, s * k + k). Each output is an iterator, or null if it is not wanted.
template <class Key, class KeysOutput, class IndicesOutput>
struct top_k_outputs {
  static_assert(!std::is_integral_v<KeysOutput> && !std::is_integral_v<IndicesOutput>,
                "lockstep: write nullptr for an output that is not wanted, and not 0 or NULL");
  KeysOutput keys;
  IndicesOutput indices;
  std::int64_t k;

  __device__ void store(std::int64_t number, std::int64_t rank, const stored_t<Key>& key, std::int64_t index) {
    write(keys, number * k + rank, from_bits<Key>(key));
    write(indices, number * k + rank, index);
  }

  // For a rank past the end of a segment that has fewer than k items.
  __device__ void store_none(std::int64_t number, std::int64_t rank) {
    write(indices, number * k + rank, std::int64_t{-1});
  }

 private:
  template <class Output, class T>
  __device__ static void write(Output& output, std::int64_t place, const T& value) {
    if constexpr (std::is_pointer_v<Output>) {
      if (output != nullptr) write_item(output, place, value);
    } else if constexpr (!std::is_null_pointer_v<Output>) {
      write_item(output, place, value);
    }
  }
};

}  // namespace lockstep::detail
