// Random keys, values and options for any subject.
#pragma once

#include <cstdint>

#include <lockstep/testing.hpp>

#include "sort/subject.hpp"

namespace lockstep::testing {

// Each bit is the AND of `words` random ones: 1, 3 and 5 give entropies of 1.000, 0.544 and 0.201.
bytes random_bytes(std::size_t size, random_bits& random, int words = 1);

// Makes the bytes valid keys: bools are 0 or 1, and padding is 0.
void tidy_keys(const subject& sort, bytes& keys);

// Of any entropy, with constant digits or bits, all equal, with one outlier, few distinct, sorted or reversed; and in
// floats with zeros, infinities and NaNs of both signs.
bytes draw_keys(const subject& sort, std::int64_t n);

sort_options draw_options(const subject& sort);

bytes gathered(const bytes& items, std::size_t item_size, const std::vector<std::int64_t>& order);

}  // namespace lockstep::testing
