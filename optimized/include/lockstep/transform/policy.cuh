// How a transform is laid out on the GPU.
#pragma once

namespace lockstep {

enum class transform_variant {
  automatic,
  // Each thread reads, computes and writes one item after another.
  for_each,
  // The same, after the block has prefetched its whole tile of each input.
  prefetch,
  // Each thread moves consecutive items in vectors of up to 16 bytes. Misaligned inputs are shifted in registers. If no
  // starting index aligns all the outputs, it works item by item.
  vectorised,
  // Tiles pass through shared memory, in 16-byte vectors at any alignment. On Hopper, TMA loads them.
  bulk_copy,
};

// A 0 leaves the choice to the library.
struct transform_policy {
  transform_variant variant = transform_variant::automatic;
  int threads = 0;  // a multiple of 32, up to 1,024
  int items = 0;    // for each thread in a tile, up to 64. The vectorised variant rounds it up to whole accesses

  friend constexpr bool operator==(const transform_policy&, const transform_policy&) = default;
};

namespace detail {
struct stable_addresses_option {
  using option_kind = stable_addresses_option;
};
}  // namespace detail

// The function is given references into the real input, and not copies of its items.
inline constexpr detail::stable_addresses_option stable_addresses;

}  // namespace lockstep
