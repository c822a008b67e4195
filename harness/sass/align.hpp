#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace lockstep::detail::sass {

using index_pairs = std::vector<std::pair<std::size_t, std::size_t>>;

// The places of a longest common subsequence, in order. Above 2^28 pairs of items it is merely a long one.
index_pairs align(std::span<const std::uint64_t> ref, std::span<const std::uint64_t> cmp);

}  // namespace lockstep::detail::sass
