// CUB's two forms of a call.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>

#include <lockstep/testing.hpp>

namespace lockstep::testing {

using two_phase_call = std::function<cudaError_t(void*&, std::size_t&)>;

// Asks for the size, and gives exactly that much, misaligned and poisoned.
void in_two_phases(const two_phase_call& call, bool may_need_none = false);

// The env form or the two-phase form.
class cub_form {
 public:
  // A call over no items may enqueue nothing.
  cub_form(bool two_phases, std::int64_t n, bool may_need_none)
      : two_phases_(two_phases), may_need_none_(may_need_none), n_(n) {}

  [[nodiscard]] bool has_two_phases() const { return two_phases_; }

  template <class Call>
  void by_default(Call call) const {
    two_phases_ ? in_two_phases(call, may_need_none_) : check(call());
  }

  template <class Call>
  void on_stream(Call call) const {
    capture(call, call);
  }

 private:
  // A capture shows that the work went to the stream.
  void capture(const std::function<cudaError_t(cudaStream_t)>& env_form,
               const std::function<cudaError_t(cudaStream_t, void*&, std::size_t&)>& two_phase_form) const;

  bool two_phases_, may_need_none_;
  std::int64_t n_;
};

// Names the library and the form in a failure.
void in_each_form(const char* library, std::int64_t n, const std::function<void(const cub_form&)>& test);

// The kernels have properties of their own, so the simulator needs few items here.
std::int64_t draw_cub_size();

}  // namespace lockstep::testing
