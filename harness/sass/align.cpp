#include "sass/align.hpp"

#include <unordered_map>

namespace lockstep::detail::sass {
namespace {

using items = std::span<const std::uint64_t>;
using bits = std::vector<std::uint64_t>;

// The dynamic-programming table of the longest common subsequence, with one bit for each cell: 0 where the length
// rises. See Crochemore and others, "A Fast and Practical Bit-Vector Algorithm for the Longest Common Subsequence
// Problem" (2001). Both sequences are reversed, so that the traceback runs forwards and takes the earliest match.
void align_by_table(items ref, items cmp, std::size_t ref_start, std::size_t cmp_start, index_pairs& pairs) {
  const std::size_t words = (cmp.size() + 63) / 64;
  std::unordered_map<std::uint64_t, bits> places;
  for (std::size_t j = 0; j < cmp.size(); ++j) {
    places.try_emplace(cmp[cmp.size() - 1 - j], words).first->second[j / 64] |= std::uint64_t{1} << j % 64;
  }
  bits rows(words * (ref.size() + 1), ~std::uint64_t{0});
  for (std::size_t i = 0; i < ref.size(); ++i) {
    const auto found = places.find(ref[ref.size() - 1 - i]);
    unsigned __int128 sum = 0;
    for (std::size_t w = 0; w < words; ++w) {
      const std::uint64_t above = rows[i * words + w], matches = found == places.end() ? 0 : above & found->second[w];
      sum = (sum >> 64) + above + matches;
      rows[(i + 1) * words + w] = static_cast<std::uint64_t>(sum) | (above & ~matches);
    }
  }
  for (std::size_t i = 0, j = 0; i < ref.size() && j < cmp.size();) {
    const std::size_t column = cmp.size() - 1 - j;
    if (ref[i] == cmp[j]) {
      pairs.emplace_back(ref_start + i++, cmp_start + j++);
    } else if ((rows[(ref.size() - i) * words + column / 64] >> column % 64 & 1) != 0) {
      ++j;
    } else {
      ++i;
    }
  }
}

void align_part(items ref, items cmp, std::size_t ref_start, std::size_t cmp_start, index_pairs& pairs) {
  while (!ref.empty() && !cmp.empty() && ref.front() == cmp.front()) {
    pairs.emplace_back(ref_start++, cmp_start++);
    ref = ref.subspan(1);
    cmp = cmp.subspan(1);
  }
  std::size_t tail = 0;
  while (tail < ref.size() && tail < cmp.size() && ref.rbegin()[tail] == cmp.rbegin()[tail]) ++tail;
  ref = ref.first(ref.size() - tail);
  cmp = cmp.first(cmp.size() - tail);

  if (ref.size() * cmp.size() <= std::size_t{1} << 28) {
    align_by_table(ref, cmp, ref_start, cmp_start, pairs);
  } else {
    const std::size_t i = ref.size() / 2, j = cmp.size() / 2;
    align_part(ref.first(i), cmp.first(j), ref_start, cmp_start, pairs);
    align_part(ref.subspan(i), cmp.subspan(j), ref_start + i, cmp_start + j, pairs);
  }
  for (std::size_t k = 0; k < tail; ++k) pairs.emplace_back(ref_start + ref.size() + k, cmp_start + cmp.size() + k);
}

}  // namespace

index_pairs align(items ref, items cmp) {
  index_pairs pairs;
  align_part(ref, cmp, 0, 0, pairs);
  return pairs;
}

}  // namespace lockstep::detail::sass
