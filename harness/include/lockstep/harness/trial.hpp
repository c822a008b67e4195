// One row, ready to be timed: its buffers, the variants that share them, and the check of their output.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

namespace lockstep::detail {
struct workspace_access;
}  // namespace lockstep::detail

namespace lockstep::harness {

// Throws std::runtime_error, naming the error and the caller's line.
void throw_on_error(cudaError_t code, std::source_location caller = std::source_location::current());

// Thrown by a row's set-up when the row cannot run here. The row is skipped, with this message.
struct skip_row : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct launch_context {
  cudaStream_t stream = nullptr;
  void* scratch = nullptr;  // the same memory for every variant, filled with fresh garbage before each launch
  std::size_t scratch_bytes = 0;
};

// Looks at the output of the launch that has just finished. Says what is wrong with it, or returns nothing.
using output_check = std::function<std::optional<std::string>()>;

struct variant {
  std::string name;
  std::function<void(const launch_context&)> launch;  // only enqueues; throws when it cannot
  std::size_t scratch_bytes = 0;
  output_check check;       // in place of the trial's, for a variant with another right result
  std::string unavailable;  // when not empty, why this variant cannot run here
};

// How many rounds are kept in each cache mode, when stopping by time. Within these limits, as many as fit the row's
// time.
struct round_limits {
  int least = 9;
  int most = 49;
  bool discards_first = true;  // whether one more comes before them, to bring the cache to its steady state
};

struct trial {
  std::vector<variant> variants;
  // Enqueued before every launch, and not timed: poisons the outputs, and restores what a launch consumes.
  std::function<void(cudaStream_t)> reset;
  output_check check;
  // Enqueues work on a second stream, which is running when each timed launch starts.
  std::function<void(cudaStream_t)> neighbour;
  std::optional<round_limits> rounds;  // in place of the usual ones
  // Times a launch by the host's clock, from the call until the stream is idle. A launch may then wait for the GPU.
  bool timed_from_host = false;
};

// Device memory that outlives the row, because allocating gigabytes takes longer than timing them.
class workspace {
 public:
  explicit workspace(cudaStream_t stream) : stream_(stream) {}

  // The stream of the set-up and of every launch.
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  // The buffer of this name, uninitialised. Asking again for more bytes reallocates it. Throws std::bad_alloc.
  void* bytes(const std::string& name, std::size_t size);

  template <class T>
  T* buffer(const std::string& name, std::size_t count) {
    return static_cast<T*>(bytes(name, count * sizeof(T)));
  }

  // Waits for the stream, and copies `count` items to the host.
  template <class T>
  [[nodiscard]] std::vector<T> download(const T* items, std::size_t count) const {
    std::vector<T> copy(count);
    throw_on_error(cudaMemcpyAsync(copy.data(), items, count * sizeof(T), cudaMemcpyDeviceToHost, stream_));
    throw_on_error(cudaStreamSynchronize(stream_));
    return copy;
  }

  // A buffer of one item, holding `value`.
  template <class T>
  T* upload(const std::string& name, const T& value) {
    return upload_items(name, &value, 1);
  }

  // A buffer that holds a copy of `items`.
  template <class T>
  T* copy_of(const std::string& name, const std::vector<T>& items) {
    return upload_items(name, items.data(), items.size());
  }

 private:
  friend detail::workspace_access;

  template <class T>
  T* upload_items(const std::string& name, const T* items, std::size_t count) {
    T* copy = buffer<T>(name, count);
    throw_on_error(cudaMemcpyAsync(copy, items, count * sizeof(T), cudaMemcpyHostToDevice, stream_));
    throw_on_error(cudaStreamSynchronize(stream_));
    return copy;
  }

  struct allocation {
    std::shared_ptr<void> memory;
    std::size_t size = 0;
  };

  cudaStream_t stream_;
  std::uint64_t seed_ = 0;
  std::map<std::string, allocation> buffers_;
};

}  // namespace lockstep::harness
