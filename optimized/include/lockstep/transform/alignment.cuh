// Aligns a vectorised transform. A run is the consecutive items that one thread loads or stores as a vector, and this
// file finds the index at which runs can start in all ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace lockstep::detail {

// The default value describes a range that is accessed item by item, and so needs no alignment.
struct range_alignment {
  std::uintptr_t address = 0;
  int item_bytes = 0, access_bytes = 1;
  bool can_shift = false;
};

// Runs start after `head` items. If no head aligns all the pointers, it is this value, and every item is handled
// singly.
inline constexpr std::int64_t no_common_head = INT64_MAX;

// Shifted loads read past both ends of a run. So they leave at least this many items at each end of the ranges to
// scalar code.
inline constexpr int shift_margin = 16;

struct run_plan {
  std::int64_t head = no_common_head;
  bool shifts = false;
};

// Runs start at a cache line of the narrowest range. Inputs that this leaves misaligned are shifted, if they can be.
inline run_plan plan_runs(std::initializer_list<range_alignment> inputs,
                          std::initializer_list<range_alignment> outputs) {
  range_alignment narrowest{.item_bytes = 128};
  const auto consider = [&](const range_alignment& range) {
    if (range.item_bytes > 0 && range.item_bytes < narrowest.item_bytes) narrowest = range;
  };
  const auto head = [&] { return static_cast<std::int64_t>(-narrowest.address % 128) / narrowest.item_bytes; };
  const auto is_aligned = [&](const range_alignment& range) {
    return (range.address + head() * range.item_bytes) % range.access_bytes == 0;
  };

  std::ranges::for_each(outputs, consider);
  const range_alignment narrowest_output = narrowest;
  std::ranges::for_each(inputs, consider);
  if (std::ranges::all_of(outputs, is_aligned) && std::ranges::all_of(inputs, is_aligned)) return {head()};

  narrowest = narrowest_output;
  const auto is_readable = [&](const range_alignment& range) { return range.can_shift || is_aligned(range); };
  if (!std::ranges::all_of(outputs, is_aligned) || !std::ranges::all_of(inputs, is_readable)) return {};
  return {head() < shift_margin ? head() + 128 : head(), true};
}

}  // namespace lockstep::detail
