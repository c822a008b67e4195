// Helpers for the simulator's own tests. They use nothing but CUDA, so that the same tests can run on a GPU.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

#include <lockstep/simt.cuh>

namespace simt = lockstep::simt;

inline constexpr unsigned all_lanes = 0xffffffffU;

inline void require(lockstep::status status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

// Zeroed device memory.
template <class T>
class buffer {
 public:
  explicit buffer(std::size_t size) : size_(size) {
    require(cudaMalloc(&data_, size * sizeof(T)));
    require(cudaMemset(data_, 0, size * sizeof(T)));
    require(cudaDeviceSynchronize());
  }
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer() { cudaFree(data_); }

  [[nodiscard]] T* get() const { return data_; }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> items(size_);
    require(cudaDeviceSynchronize());
    require(cudaMemcpy(items.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return items;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

class stream {
 public:
  explicit stream(unsigned flags = cudaStreamNonBlocking) { require(cudaStreamCreateWithFlags(&handle_, flags)); }
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() { cudaStreamDestroy(handle_); }

  operator cudaStream_t() const { return handle_; }

 private:
  cudaStream_t handle_ = nullptr;
};

// What a kernel leaves in `size` zeroed items.
template <class T>
std::vector<T> result_of(void (*kernel)(T*), const simt::launch_config& config, std::size_t size) {
  const buffer<T> items(size);
  require(simt::launch(kernel, config, items.get()));
  return items.read();
}
