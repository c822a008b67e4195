// Device memory for tests: poisoned, and at a chosen offset. In the simulator it has exact bounds, and on a GPU
// it lies between guard bytes.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <source_location>
#include <string>
#include <vector>

#include <lockstep/status.cuh>

#include <lockstep/testing/compare.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::testing {

void check(const status& result, std::source_location where = std::source_location::current());

// Requires a refusal whose message holds `cause`.
void check_refused(const status& result, const std::string& cause,
                   std::source_location where = std::source_location::current());

inline constexpr unsigned char poison = 0xa7;

// Where a buffer lies in its allocation.
struct placement {
  std::int64_t offset = 0;  // from a boundary of 512 bytes, in units of the type's alignment
  bool guard_after = true;  // without one, compute-sanitizer sees reads past the end too

  static placement drawn() {
    return {draw_bool("misaligned") ? draw("offset", 1, 17) : 0, !draw_bool("ends the allocation")};
  }
};

class raw_buffer {
 public:
  raw_buffer(std::size_t bytes, std::size_t offset_bytes, bool guard_after);
  raw_buffer(const raw_buffer&) = delete;
  raw_buffer& operator=(const raw_buffer&) = delete;
  ~raw_buffer();

  [[nodiscard]] void* address() const { return allocation_ + before_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // These first wait for the device, and are complete when they return.
  void fill(unsigned char byte) const;
  void write(const void* source, std::size_t bytes) const;
  void read(void* target) const;
  void check_guards() const;

 private:
  unsigned char* allocation_ = nullptr;
  std::size_t before_ = 0, bytes_, after_ = 0;
};

template <class T>
T poisoned() {
  alignas(T) unsigned char bytes[sizeof(T)];
  std::memset(bytes, poison, sizeof bytes);
  return *std::launder(reinterpret_cast<T*>(bytes));
}

template <class T>
class buffer : public raw_buffer {
 public:
  explicit buffer(std::int64_t size = 1, placement where = {})
      : raw_buffer(static_cast<std::size_t>(size) * sizeof(T), static_cast<std::size_t>(where.offset) * alignof(T),
                   where.guard_after) {}

  explicit buffer(const std::vector<T>& items, placement where = {}) : buffer(std::ssize(items), where) {
    upload(items);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(address()); }

  void upload(const std::vector<T>& items) const { write(items.data(), items.size() * sizeof(T)); }

  // It checks the guards too.
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> items(bytes() / sizeof(T), poisoned<T>());
    read(items.data());
    return items;
  }

  [[nodiscard]] T value() const {
    require(bytes() != 0, "an empty buffer has no value");
    return download().front();
  }

  // One item of a buffer that is too large to download.
  [[nodiscard]] T at(std::int64_t index) const {
    require(index >= 0 && static_cast<std::size_t>(index) < bytes() / sizeof(T), "the index is outside the buffer");
    T item = poisoned<T>();
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(&item, data() + index, sizeof item, cudaMemcpyDeviceToHost));
    return item;
  }
};

class owned_stream {
 public:
  owned_stream() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  owned_stream(const owned_stream&) = delete;
  owned_stream& operator=(const owned_stream&) = delete;
  ~owned_stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace lockstep::testing
