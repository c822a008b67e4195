// A range on the device, and beside it what the reference makes of the same items.
#pragma once

#include <cstdint>
#include <source_location>
#include <span>
#include <vector>

#include <lockstep/testing/buffer.hpp>

namespace lockstep::testing {

template <class T>
class mirrored {
 public:
  explicit mirrored(const std::vector<T>& items, placement where = placement::drawn())
      : original_(items), expected_(items), device_(items, where) {}

  // An output: whatever the reference leaves alone must still hold poison.
  explicit mirrored(std::int64_t size, placement where = placement::drawn())
      : mirrored(std::vector<T>(static_cast<std::size_t>(size), poisoned<T>()), where) {}

  [[nodiscard]] T* device() const { return device_.data(); }
  [[nodiscard]] std::span<T> host(std::int64_t n) { return {expected_.data(), static_cast<std::size_t>(n)}; }
  [[nodiscard]] std::vector<T> download() const { return device_.download(); }

  void reset() const { device_.upload(original_); }

  void require_same(std::source_location where = std::source_location::current()) const {
    require_same_bits(download(), expected_, "the range", where);
  }

 private:
  std::vector<T> original_, expected_;
  buffer<T> device_;
};

}  // namespace lockstep::testing
