// What the stand-in for cuTensorMapEncodeTiled writes into a CUtensorMap, whose real contents are not documented.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep::detail::ptx {

struct tensor_map {
  static constexpr std::uint32_t encoded = 0x70616d74;

  std::uint32_t mark = encoded;
  std::uint8_t rank = 0, item_bytes = 0;
  std::uint8_t swizzle_bytes = 0;  // 0 for none
  bool fills_with_nan = false;
  std::uint64_t address = 0;
  // For each dimension, the innermost first.
  std::array<std::int64_t, 5> sizes{};
  std::array<std::int64_t, 5> stride_bytes{};
  std::array<std::uint16_t, 5> box{};   // the items that one copy moves
  std::array<std::uint8_t, 5> steps{};  // from one of those to the next
};

static_assert(sizeof(tensor_map) <= 128);

}  // namespace lockstep::detail::ptx
