// Times one launch on the current GPU, from a cold or a hot cache, without the host's cost of launching it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "timing/kernels.hpp"
#include "timing/rounds.hpp"

namespace lockstep::detail {

class cold_stopwatch final : public stopwatch {
 public:
  explicit cold_stopwatch(std::size_t l2_bytes);

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  // Loads the GPU until its clock is at the full rate, or for this long.
  void warm_up(std::chrono::milliseconds longest);

  // It must be large enough for every variant of the next trial.
  void use_scratch(void* scratch) { scratch_ = scratch; }

  void run_once(const harness::trial& trial, const harness::variant& variant) override;
  sample time(const harness::trial& trial, const harness::variant& variant, flush mode) override;
  double clock_mhz() override;

 private:
  harness::launch_context prepare(const harness::trial& trial, const harness::variant& variant);
  sample time_from_host(const harness::trial& trial, const harness::variant& variant,
                        const harness::launch_context& context);
  void flush_cache(flush mode);
  void wait();

  std::size_t l2_bytes_;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<CUstream_st> neighbour_stream_;
  std::shared_ptr<CUevent_st> start_;
  std::shared_ptr<CUevent_st> stop_;
  std::shared_ptr<gate> gate_;
  std::shared_ptr<clock_reading> clock_;
  harness::workspace memory_;
  void* zeros_;
  void* scratch_ = nullptr;
  std::uint64_t launches_ = 0;
};

}  // namespace lockstep::detail
