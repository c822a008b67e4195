// Random arguments for an operation, and every byte that a call must leave. The reference is far slower than the GPU,
// so each problem is solved once and serves many calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "abuse/device.hpp"
#include "abuse/operation.hpp"

namespace lockstep::abuse {

using random_engine = std::mt19937_64;

// Each side of the call is one image: its scalars and columns, with poison around them.
class problem {
 public:
  // The input's columns take at least `least_bytes` together.
  problem(const operation& solved, std::size_t least_bytes, random_engine& random);

  [[nodiscard]] const operation& what() const { return *operation_; }
  [[nodiscard]] std::string description() const;
  [[nodiscard]] std::size_t output_words() const { return output_words_; }
  // For any policy and form of the count.
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] const std::int64_t* count_on_device() const;

  // The output's image after the call, and before it. Null stands for poison.
  [[nodiscard]] const std::uint64_t* expected() const;
  [[nodiscard]] const std::uint64_t* untouched() const;

  // For an output image at `output`, which holds poison. In place, it first copies the input there.
  [[nodiscard]] arguments prepare(unsigned char* output, cudaStream_t stream) const;

  [[nodiscard]] bool input_is_intact() const;

 private:
  [[nodiscard]] arguments arguments_for(unsigned char* input, unsigned char* output) const;

  const operation* operation_;
  std::int64_t n_, capacity_;
  bool in_place_, descending_;
  std::size_t column_at_[3];  // in bytes. The last is the end of the second
  std::size_t output_words_, scratch_bytes_ = 0;
  std::vector<std::uint64_t> input_;
  device_bytes device_input_{nullptr, cudaFree}, device_expected_{nullptr, cudaFree};
};

}  // namespace lockstep::abuse
