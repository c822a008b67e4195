#include "timing/device.hpp"

#include <algorithm>
#include <new>
#include <optional>

#include "timing/call_tracer.hpp"
#include "timing/cold_stopwatch.hpp"
#include "timing/distributions.hpp"
#include "timing/provenance.hpp"
#include "timing/workspace_access.hpp"

namespace lockstep::detail {
namespace {

// An idle GPU runs at a fraction of its clock rate, and needs a while under load to reach it.
constexpr std::chrono::milliseconds longest_warm_up{150};

class gpu final : public device {
 public:
  gpu() { watch_.warm_up(longest_warm_up); }

  [[nodiscard]] platform describe() const override { return platform_; }
  [[nodiscard]] std::string uuid() const override { return gpu_uuid(); }
  [[nodiscard]] cudaStream_t stream() const override { return watch_.stream(); }

  void run_once(const harness::trial& trial, const harness::variant& variant) override {
    watch_.run_once(trial, variant);
  }
  sample time(const harness::trial& trial, const harness::variant& variant, flush mode) override {
    return watch_.time(trial, variant, mode);
  }
  double clock_mhz() override { return watch_.clock_mhz(); }

  void displace_memory(std::uint64_t seed) override {
    constexpr std::size_t page = 2 << 20;
    harness::throw_on_error(load_padding_code(static_cast<unsigned>(random_word(seed, 1))));
    workspace_access::release_all(spacer_);
    spacer_.bytes("spacer", page * random_below(random_word(seed, 0), 32));
  }

  void take_scratch(const harness::trial& trial, harness::workspace& memory) override {
    std::size_t bytes = 0;
    for (const harness::variant& variant : trial.variants) bytes = std::max(bytes, variant.scratch_bytes);
    watch_.use_scratch(memory.bytes("the harness's scratch", bytes));
  }

  void require_healthy() override { harness::throw_on_error(cudaDeviceSynchronize()); }

  call_counts audit(const harness::trial& trial, const harness::variant& variant) override {
    call_counts counts;
    harness::variant traced = variant;
    traced.launch = [&](const harness::launch_context& context) {
      counts = trace_calls([&] { variant.launch(context); });
    };
    watch_.run_once(trial, traced);
    return counts;
  }

 private:
  platform platform_ = describe_platform();
  cold_stopwatch watch_{static_cast<std::size_t>(platform_.l2_bytes)};
  harness::workspace spacer_{watch_.stream()};
};

}  // namespace

std::unique_ptr<device> open_device() { return std::make_unique<gpu>(); }

std::string why_no_device() {
  int count = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  return code == cudaSuccess ? "" : cudaGetErrorString(code);
}

}  // namespace lockstep::detail
