// Joining neighbouring prefixes into groups that fit a block.
#pragma once

#include <cstdint>

#include <lockstep/sort/prefixes/layout.cuh>

namespace lockstep::detail {

// For the 256 prefixes from `first` on. Every fourth thread gives the places of one. It starts with a barrier.
template <class Code>
__device__ void list_groups(std::uint32_t first, std::uint32_t begin, std::uint32_t size, std::uint32_t most_in_group,
                            const prefix_scratch<Code>& scratch) {
  auto& shared = simt::shared<prefix_shared<Code>>();
  auto& listing = shared.listing;
  const std::uint32_t own = threadIdx.x / 4;
  const bool has_keys = threadIdx.x % 4 == 0 && size > 0;
  const auto holder_of = [&](std::uint32_t place) {
    std::uint32_t found = 0;
#pragma unroll
    for (int step = digit_values / 2; step > 0; step /= 2) found += listing.ends[found + step - 1] <= place ? step : 0;
    return found + (listing.ends[found] <= place ? 1 : 0);
  };
  __syncthreads();
  if (threadIdx.x % 4 == 0) listing.ends[own] = begin + size, listing.is_first[own] = false;
  __syncthreads();

  // Each prefix works out the group that it would start. One thread then follows the chain of them.
  const std::uint32_t next = has_keys ? holder_of(begin + most_in_group) : 0;
  if (has_keys) listing.next[own] = static_cast<std::uint16_t>(next);
  __syncthreads();
  if (threadIdx.x == 0) {
    for (std::uint32_t i = holder_of(begin); i < digit_values; i = listing.next[i]) listing.is_first[i] = true;
  }
  __syncthreads();
  if (!has_keys || !listing.is_first[own]) return;

  // The span's top word is at least 2^31, so a prefix has more words than there are bins.
  const std::uint32_t end = listing.ends[next - 1];
  const std::uint64_t first_word = shared.plan.first_word(first + own),
                      words = shared.plan.first_word(first + holder_of(end - 1) + 1) - first_word;
  scratch.groups[simt::atomic_add(&scratch.board->listed, 1)] = {
      begin, end - begin, static_cast<std::uint32_t>(first_word),
      static_cast<std::uint32_t>((std::uint64_t{group_shared<Code>::bin_count} << 32) / words)};
}

}  // namespace lockstep::detail
