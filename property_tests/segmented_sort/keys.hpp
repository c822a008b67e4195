// Keys for segmented sorts and top-k.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cuda/std/tuple>
#include <vector>

#include <lockstep/reference/sort.hpp>
#include <lockstep/testing.hpp>

namespace lockstep::testing {

// More than 128 bits count, and one member does not.
struct wide_key {
  std::uint64_t low;
  std::int64_t high;
  std::int32_t top;
  std::uint32_t unlisted;

  struct fields {
    __host__ __device__ auto operator()(wide_key& key) const { return cuda::std::tie(key.top, key.high, key.low); }
  };
};

// Beside the usual draws: in order, in reverse, differing in their low bits but for a few, or mostly -inf.
template <class Key>
std::vector<Key> draw_sort_keys(std::int64_t n) {
  enum kind : std::uint8_t { usual, rising, falling, close, special };
  const std::int64_t chosen = draw("keys: usual, rising, falling, close, special", 0, 4);
  std::vector<Key> keys = draw_items<Key>(n);
  random_bits random = random_bits::drawn();
  if (chosen == close) {
    const Key base = any_bits<Key>(random);
    for (Key& key : keys) {
      key = random.below(40) == 0 ? any_bits<Key>(random) : base;
      reinterpret_cast<unsigned char*>(&key)[0] = static_cast<unsigned char>(random());
    }
  }
  if constexpr (host::floating<Key>) {
    using form = host::format<Key>;
    if (chosen == special) keys = draw_floats<Key>(n);
    if (chosen == special && draw_bool("mostly -inf")) {
      for (Key& key : keys) key = random.below(300) == 0 ? key : host::with_bits<Key>(form::sign | form::infinity);
    }
  }
  if constexpr (!requires { typename Key::fields; }) {
    if (chosen == rising || chosen == falling)
      reference::sort_keys(std::span(keys), std::span(keys), {.descending = chosen == falling});
  }
  return keys;
}

}  // namespace lockstep::testing
