// What segments and rows mean. A segmented call gives each segment the result of the plain call on it, and leaves the
// items of no segment alone:
//
//   for (const reference::segment& each : reference::segments(std::span(offsets), capacity)) {
//     sums.push_back(reference::sum(each.of(std::span(items))));
//     reference::inclusive_sum(each.of(std::span(items)), each.of(std::span(scanned)));
//   }
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/reference/ranges.hpp>

namespace lockstep::reference {

struct segment {
  std::size_t begin = 0, end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }

  template <class T, std::size_t Extent>
  [[nodiscard]] std::span<T> of(std::span<T, Extent> items) const {
    return size() == 0 ? std::span<T>() : items.subspan(begin, size());
  }

  friend bool operator==(const segment&, const segment&) = default;
};

// Offsets are clamped to [0, capacity], and an end before its begin makes a segment empty.
template <class Begin, std::size_t N, class End, std::size_t M>
std::vector<segment> segments(std::span<Begin, N> begins, std::span<End, M> ends, std::size_t capacity) {
  detail::host::require_same_size(begins.size(), ends.size());
  const auto clamped = [&](auto offset) -> std::size_t {
    return offset > 0 ? static_cast<std::size_t>(std::min<__uint128_t>(offset, capacity)) : 0;
  };
  std::vector<segment> all;
  for (std::size_t i = 0; i < begins.size(); ++i) {
    all.push_back({clamped(begins[i]), std::max(clamped(begins[i]), clamped(ends[i]))});
  }
  return all;
}

// Each segment ends where the next one begins.
template <class Offset, std::size_t N>
std::vector<segment> segments(std::span<Offset, N> offsets, std::size_t capacity) {
  if (offsets.empty()) return {};
  return segments(offsets.first(offsets.size() - 1), offsets.last(offsets.size() - 1), capacity);
}

inline std::vector<segment> rows(std::size_t count, std::size_t length, std::size_t stride) {
  std::vector<segment> all;
  for (std::size_t row = 0; row < count; ++row) all.push_back({row * stride, row * stride + length});
  return all;
}

inline std::vector<segment> rows(std::size_t count, std::size_t length) { return rows(count, length, length); }

}  // namespace lockstep::reference
