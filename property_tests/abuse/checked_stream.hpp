// A stream, with room for its calls' outputs and one scratch that they all reuse. Calls follow each other directly,
// and a kernel then checks a batch of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "abuse/device.hpp"
#include "abuse/problem.hpp"

namespace lockstep::abuse {

struct planned_call {
  const problem* given;
  const variant* policy;
  bool is_deferred = false, uses_pool = false;
  std::size_t misalignment = 0;  // of the scratch in bytes, and of the output in words: below 32

  [[nodiscard]] std::string description() const;
};

class checked_stream {
 public:
  // More than this must not be submitted between two calls of finish().
  static constexpr int most_pending = 64;

  explicit checked_stream(const std::vector<const problem*>& problems);
  checked_stream(const checked_stream&) = delete;
  checked_stream& operator=(const checked_stream&) = delete;
  ~checked_stream();

  // If the call fails, finish() requires that it wrote nothing.
  status submit(const planned_call& call);

  // Waits, and throws at the first call whose output is wrong.
  void finish();

 private:
  void check_batch();

  cudaStream_t stream_ = nullptr;
  std::size_t arena_words_ = 0, used_words_ = 0, scratch_bytes_ = 0;
  device_bytes arena_{nullptr, cudaFree}, scratch_{nullptr, cudaFree};
  device_bytes first_wrong_ = allocate(most_pending * sizeof(unsigned));
  batch batch_;
  std::vector<planned_call> pending_;
};

}  // namespace lockstep::abuse
