#include "timing/cold_stopwatch.hpp"

#include <lockstep/harness/workloads.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>

namespace lockstep::detail {
namespace {

using harness::throw_on_error;

// The cache does not evict strictly the oldest line, so a clean flush reads several times its size.
constexpr std::size_t clean_flush_caches = 3;

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  throw_on_error(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  throw_on_error(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

template <class T>
std::shared_ptr<T> make_mapped() {
  void* memory = nullptr;
  throw_on_error(cudaHostAlloc(&memory, sizeof(T), cudaHostAllocMapped));
  return {static_cast<T*>(memory), cudaFreeHost};
}

// Blocks the stream with a spinning kernel for as long as it lives, as NVBench does. The work that is enqueued
// meanwhile then runs back to back, so the host's launch overhead is not timed.
class stream_hold {
 public:
  stream_hold(gate& entry, cudaStream_t stream) : entry_(entry) {
    entry = {};
    throw_on_error(enqueue_wait_at(&entry, stream));
  }
  stream_hold(const stream_hold&) = delete;
  stream_hold& operator=(const stream_hold&) = delete;
  ~stream_hold() { std::atomic_ref(entry_.open).store(1); }

 private:
  gate& entry_;
};

}  // namespace

cold_stopwatch::cold_stopwatch(std::size_t l2_bytes)
    : l2_bytes_(l2_bytes),
      stream_(make_stream()),
      neighbour_stream_(make_stream()),
      start_(make_event()),
      stop_(make_event()),
      gate_(make_mapped<gate>()),
      clock_(make_mapped<clock_reading>()),
      memory_(stream()),
      zeros_(memory_.bytes("zeros", clean_flush_caches * l2_bytes)) {
  throw_on_error(cudaMemsetAsync(zeros_, 0, clean_flush_caches * l2_bytes, stream()));
}

void cold_stopwatch::warm_up(std::chrono::milliseconds longest) {
  constexpr int steady_readings = 50;
  int kilohertz = 0;
  throw_on_error(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
  const auto end = now() + longest;
  for (int at_full_rate = 0; at_full_rate < steady_readings && now() < end;) {
    flush_cache(flush::clean);
    at_full_rate = clock_mhz() * 1000 >= 0.99 * kilohertz ? at_full_rate + 1 : 0;
  }
}

double cold_stopwatch::clock_mhz() {
  throw_on_error(enqueue_clock_reading(clock_.get(), stream()));
  throw_on_error(cudaStreamSynchronize(stream()));
  return 1000 * static_cast<double>(clock_->cycles) / static_cast<double>(clock_->ns);
}

harness::launch_context cold_stopwatch::prepare(const harness::trial& trial, const harness::variant& variant) {
  if (trial.reset) trial.reset(stream());
  harness::fill_random_bits(scratch_, variant.scratch_bytes, launches_++, stream());
  return {.stream = stream(), .scratch = scratch_, .scratch_bytes = variant.scratch_bytes};
}

void cold_stopwatch::flush_cache(flush mode) {
  if (mode == flush::nvbench) {
    throw_on_error(cudaMemsetAsync(zeros_, 0, l2_bytes_, stream()));
  } else if (mode == flush::clean) {
    throw_on_error(enqueue_read(zeros_, clean_flush_caches * l2_bytes_, stream()));
  }
  throw_on_error(cudaStreamSynchronize(stream()));
}

void cold_stopwatch::wait() {
  throw_on_error(cudaStreamSynchronize(stream()));
  throw_on_error(cudaStreamSynchronize(neighbour_stream_.get()));
  throw_on_error(cudaGetLastError());
}

void cold_stopwatch::run_once(const harness::trial& trial, const harness::variant& variant) {
  const harness::launch_context context = prepare(trial, variant);
  if (trial.neighbour) trial.neighbour(neighbour_stream_.get());
  variant.launch(context);
  wait();
}

sample cold_stopwatch::time_from_host(const harness::trial& trial, const harness::variant& variant,
                                      const harness::launch_context& context) {
  if (trial.neighbour) trial.neighbour(neighbour_stream_.get());
  const auto called = now();
  variant.launch(context);
  const std::chrono::nanoseconds on_host = now() - called;
  throw_on_error(cudaStreamSynchronize(stream()));
  const std::chrono::nanoseconds until_idle = now() - called;
  wait();
  return {.gpu_ns = until_idle.count(), .host_ns = on_host.count()};
}

sample cold_stopwatch::time(const harness::trial& trial, const harness::variant& variant, flush mode) {
  const harness::launch_context context = prepare(trial, variant);
  flush_cache(mode);
  if (trial.timed_from_host) return time_from_host(trial, variant, context);

  std::chrono::nanoseconds on_host{};
  {
    const stream_hold hold(*gate_, stream());
    throw_on_error(cudaEventRecord(start_.get(), stream()));
    const auto called = now();
    variant.launch(context);
    on_host = now() - called;
    throw_on_error(cudaEventRecord(stop_.get(), stream()));
    if (trial.neighbour) trial.neighbour(neighbour_stream_.get());
  }
  wait();
  if (gate_->timed_out != 0)
    throw std::runtime_error(
        "it waits for the GPU, and a timed launch may only enqueue; --audit names the call, and timed_from_host allows "
        "it");

  float milliseconds = 0;
  throw_on_error(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return {.gpu_ns = std::max(1LL, std::llround(double{milliseconds} * 1e6)), .host_ns = on_host.count()};
}

}  // namespace lockstep::detail
