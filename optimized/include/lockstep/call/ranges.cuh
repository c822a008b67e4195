// The memory that an argument is known to cover, for refusing null and overlapping ranges.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <lockstep/status.cuh>

namespace lockstep::detail {

constexpr status refuse(const char* cause) { return {cudaErrorInvalidValue, cause}; }

// A range of addresses. It is empty for an iterator that is not a pointer, so such iterators pass every check.
struct footprint {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  footprint() = default;

  footprint(const volatile void* address, std::uint64_t items, std::size_t item_bytes)
      : begin(reinterpret_cast<std::uintptr_t>(address)),
        end(items > (UINTPTR_MAX - begin) / item_bytes ? UINTPTR_MAX : begin + items * item_bytes) {}

  template <class Iterator>
  footprint([[maybe_unused]] const Iterator& iterator, [[maybe_unused]] std::int64_t items) {
    if constexpr (std::is_pointer_v<Iterator>) *this = {iterator, static_cast<std::uint64_t>(items), sizeof(*iterator)};
  }

  [[nodiscard]] bool is_null() const { return begin == 0 && end != 0; }

  // For a range that may go untouched: a null one then covers nothing, and so is not refused.
  [[nodiscard]] footprint empty_if_null(bool may_be_null) const {
    return may_be_null && is_null() ? footprint{} : *this;
  }

  [[nodiscard]] bool overlaps(const footprint& other) const {
    return begin != end && other.begin != other.end && begin < other.end && other.begin < end;
  }

  // Two ranges with the same number of items are equal if they have the same address and item size.
  friend bool operator==(const footprint&, const footprint&) = default;

  [[nodiscard]] bool partly_overlaps(const footprint& other) const { return overlaps(other) && *this != other; }

  template <class Footprints = std::initializer_list<footprint>>
  [[nodiscard]] bool overlaps_any(const Footprints& others) const {
    for (const footprint& other : others) {
      if (overlaps(other)) return true;
    }
    return false;
  }
};

// The memory that a call's `n` refers to: a deferred count, its overflow flag, and the begins and ends of segments.
using extent_footprints = std::array<footprint, 4>;

inline status check_not_null(std::initializer_list<footprint> inputs, std::initializer_list<footprint> outputs) {
  for (const footprint& input : inputs) {
    if (input.is_null()) return refuse("an input is a null pointer");
  }
  for (const footprint& output : outputs) {
    if (output.is_null()) return refuse("an output is a null pointer");
  }
  return {};
}

}  // namespace lockstep::detail
