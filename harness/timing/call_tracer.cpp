#include "timing/call_tracer.hpp"

#include <stdexcept>

#if __has_include(<cupti.h>)
#include <lockstep/harness/trial.hpp>

#include <cupti.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <mutex>
#include <set>

#include "support/configuration.hpp"
#include "timing/call_counter.hpp"

namespace lockstep::detail {
namespace {

class tracer {
 public:
  // CUPTI is loaded with dlopen, so that a program that audits nothing starts without it.
  tracer() {
    void* cupti = dlopen("libcupti.so.13", RTLD_NOW);
    if (cupti == nullptr) cupti = dlopen(configuration.cupti_library, RTLD_NOW);
    if (cupti == nullptr) throw std::runtime_error("libcupti.so.13 is not on the library path");
    auto* subscribe = reinterpret_cast<decltype(cuptiSubscribe)*>(dlsym(cupti, "cuptiSubscribe"));
    auto* enable = reinterpret_cast<decltype(cuptiEnableDomain)*>(dlsym(cupti, "cuptiEnableDomain"));

    CUpti_SubscriberHandle subscriber = nullptr;
    CUptiResult code = subscribe(&subscriber, on_call, this);
    for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
      if (code == CUPTI_SUCCESS) code = enable(1, subscriber, domain);
    }
    if (code != CUPTI_SUCCESS) {
      throw std::runtime_error(fmt::format("CUPTI gave error {}; is a profiler attached?", static_cast<int>(code)));
    }
  }

  call_counts trace(const std::function<void()>& work) {
    // Check that CUPTI reports a known call. If it reported nothing, every variant would pass the audit.
    if (count([] { harness::throw_on_error(cudaDeviceSynchronize()); }).counts.synchronisations != 1) {
      throw std::runtime_error("CUPTI does not report CUDA's calls here");
    }
    cudaMemPool_t current = nullptr;
    if (cudaDeviceGetMemPool(&current, 0) == cudaSuccess) {
      const std::lock_guard lock(mutex_);
      pools_.insert(current);
    }
    cudaGetLastError();

    // A pool grows inside the driver, without an API call, so its reserved size is compared. A pool that the tracer
    // sees for the first time counts as having grown.
    const std::uint64_t before = reserved_by_pools();
    call_counter counter = count(work);
    if (reserved_by_pools() > before) counter.add_growth();
    return counter.counts;
  }

 private:
  static void on_call(void* self, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* data) {
    static_cast<tracer*>(self)->record(*static_cast<const CUpti_CallbackData*>(data));
  }

  void record(const CUpti_CallbackData& call) {
    thread_local int depth = 0;
    const std::string_view function = call.functionName;
    const std::lock_guard lock(mutex_);
    if (call.callbackSite != CUPTI_API_ENTER) return counter_.leave(function, depth);
    counter_.enter(function, depth);
    if (function.starts_with("cuMemAllocFromPoolAsync")) {
      pools_.insert(static_cast<const cuMemAllocFromPoolAsync_params*>(call.functionParams)->pool);
    } else if (function.starts_with("cuMemPoolDestroy")) {
      pools_.erase(static_cast<const cuMemPoolDestroy_params*>(call.functionParams)->pool);
    }
  }

  template <class T>
  T locked(T& member) {
    const std::lock_guard lock(mutex_);
    return member;
  }

  call_counter count(const std::function<void()>& work) {
    {
      const std::lock_guard lock(mutex_);
      counter_ = {};
    }
    work();
    return locked(counter_);
  }

  std::uint64_t reserved_by_pools() {
    std::uint64_t total = 0;
    for (const cudaMemPool_t pool : locked(pools_)) {
      std::uint64_t bytes = 0;
      harness::throw_on_error(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
      total += bytes;
    }
    return total;
  }

  std::mutex mutex_;
  call_counter counter_;
  std::set<cudaMemPool_t> pools_;
};

}  // namespace

call_counts trace_calls(const std::function<void()>& work) {
  static auto* const only = new tracer;  // never destroyed: CUPTI still reports while the process ends
  return only->trace(work);
}

}  // namespace lockstep::detail
#else
lockstep::detail::call_counts lockstep::detail::trace_calls(const std::function<void()>& /*work*/) {
  throw std::runtime_error("this build's toolkit has no CUPTI headers");
}
#endif
