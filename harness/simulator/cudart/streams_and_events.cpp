// The runtime's calls for streams and events.
#include <unordered_set>

#include "cudart/runtime.hpp"
#include "device/report.hpp"
#include "device/streams.hpp"
#include "device/threads.hpp"

struct CUevent_st {
  unsigned flags = 0;
  lockstep::detail::engine::progress point = {};  // by branch, if it was recorded in a capture
  std::shared_ptr<lockstep::detail::engine::capture> captured_in = nullptr;
  std::shared_ptr<std::uint64_t> reached_at_step = nullptr;
};

namespace lockstep::detail::engine {
namespace {

template <class Handle>
std::unordered_set<Handle>& live() {
  static auto* const handles = new std::unordered_set<Handle>;
  return *handles;
}

// A stream for which the host may wait.
cudaError_t end_of_stream(cudaStream_t handle, progress& end) {
  const CUstream_st* stream = find_stream(handle);
  if (stream == nullptr) return cudaErrorInvalidResourceHandle;
  if (stream->capturing) return stream->capturing->invalidate(cudaErrorStreamCaptureUnsupported);
  if (stream->queue == 0) RETURN_IF_FAILED(check_legacy_stream());
  end = end_of(stream->queue);
  return cudaSuccess;
}

cudaError_t check_waitable(cudaEvent_t event) {
  if (!live<cudaEvent_t>().contains(event)) return cudaErrorInvalidResourceHandle;
  return event->captured_in ? event->captured_in->invalidate(cudaErrorCapturedEvent) : cudaSuccess;
}

cudaError_t wait_in_capture(CUstream_st& stream, const CUevent_st& event) {
  if (!event.captured_in) {
    return event.point.size() == 0 ? cudaSuccess : stream.capturing->invalidate(cudaErrorStreamCaptureIsolation);
  }
  capture& joined = *event.captured_in;
  if (joined.ended) return cudaErrorCapturedEvent;
  if (stream.queue == 0) return joined.invalidate(cudaErrorStreamCaptureImplicit);
  if (!stream.capturing) {
    stream.capturing = event.captured_in;
    stream.branch = joined.branches.size();
    joined.branches.push_back({&stream});
  }
  if (stream.capturing != event.captured_in) return joined.invalidate(cudaErrorStreamCaptureMerge);
  joined.branches[stream.branch].waits.join(event.point);
  return cudaSuccess;
}

// Work that is dropped goes unchecked, so the user must hear of it.
cudaError_t refused(const operation& work, cudaError_t code, const std::string& cause) {
  if (work.kernel == nullptr) return failed_call(code, work.site, work.name + (", because " + cause));
  report_refused_launch(work, cause, 0);
  return code;
}

}  // namespace

CUstream_st* find_stream(cudaStream_t handle) {
  static auto* const legacy = new CUstream_st;
  if (handle == nullptr || handle == cudaStreamLegacy) return legacy;
  if (handle == cudaStreamPerThread) {
    thread_local auto* const own = new CUstream_st{open_queue(true)};
    return own;
  }
  return live<cudaStream_t>().contains(handle) ? handle : nullptr;
}

cudaError_t submit(cudaStream_t handle, operation work) {
  const CUstream_st* stream = find_stream(handle);
  if (stream == nullptr)
    return refused(work, cudaErrorInvalidResourceHandle, "its stream is destroyed, or was never made");
  if (const cudaError_t code = stream->queue == 0 ? check_legacy_stream() : cudaSuccess; code != cudaSuccess)
    return refused(work, code, "it is in the legacy default stream while another is being captured");
  if (stream->capturing && stream->capturing->invalidated)
    return refused(work, cudaErrorStreamCaptureInvalidated, "the capture of its stream has already failed");
  if (work.type == cudaGraphNodeTypeMemcpy || work.type == cudaGraphNodeTypeMemset) ++copies_and_fills;
  has_host_functions |= work.type == cudaGraphNodeTypeHost;
  auto kept = std::make_shared<const operation>(std::move(work));
  if (!stream->capturing) {
    enqueue(stream->queue, std::move(kept));
    return cudaSuccess;
  }
  capture::branch& branch = stream->capturing->branches[stream->branch];
  stream->capturing->graph.nodes.push_back({std::move(kept), stream->branch, branch.waits});
  ++branch.nodes;
  return cudaSuccess;
}

cudaError_t synchronise(cudaStream_t handle) {
  progress end;
  RETURN_IF_FAILED(end_of_stream(handle, end));
  wait_for(end);
  trim_pools();
  return cudaSuccess;
}

}  // namespace lockstep::detail::engine

using namespace lockstep::detail::engine;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return runtime_call([&] {
    if (stream == nullptr || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    *stream = new CUstream_st{open_queue(flags != cudaStreamNonBlocking), flags, priority};
    live<cudaStream_t>().insert(*stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call([&] {
    if (live<cudaStream_t>().erase(stream) == 0) return cudaErrorInvalidResourceHandle;
    if (stream->capturing) stream->capturing->branches[stream->branch].stream = nullptr;
    close_queue(stream->queue);
    delete stream;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return runtime_call([&] {
    if (find_stream(handle) == nullptr) return cudaErrorInvalidResourceHandle;
    *flags = find_stream(handle)->flags;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return runtime_call([&] {
    if (find_stream(handle) == nullptr) return cudaErrorInvalidResourceHandle;
    *id = find_stream(handle)->id;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return runtime_call([&] {
    if (find_stream(handle) == nullptr) return cudaErrorInvalidResourceHandle;
    *priority = find_stream(handle)->priority;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* device) {
  return runtime_call(
      [&] { return find_stream(handle) == nullptr ? cudaErrorInvalidResourceHandle : cudaGetDevice(device); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&] { return synchronise(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return runtime_call([&] {
    progress end;
    RETURN_IF_FAILED(end_of_stream(stream, end));
    return poll(end) ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call([] {
    RETURN_IF_FAILED(check_no_capture());
    finish_all_work();
    trim_pools();
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const void* site = __builtin_return_address(0);
  return runtime_call(
      [&] { return submit(stream, {cudaGraphNodeTypeHost, "a host function", site, [=] { function(data); }}); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call([&] {
    if (event == nullptr) return cudaErrorInvalidValue;
    *event = new CUevent_st{flags};
    live<cudaEvent_t>().insert(*event);
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call([&] {
    if (live<cudaEvent_t>().erase(event) == 0) return cudaErrorInvalidResourceHandle;
    delete event;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return runtime_call([&] {
    const CUstream_st* stream = find_stream(handle);
    if (stream == nullptr || !live<cudaEvent_t>().contains(event)) return cudaErrorInvalidResourceHandle;
    event->captured_in = stream->capturing;
    if (stream->capturing) {
      event->point = stream->capturing->end_of(stream->branch);
      return cudaSuccess;
    }
    if ((event->flags & cudaEventDisableTiming) == 0) {
      const auto step = event->reached_at_step = std::make_shared<std::uint64_t>();
      RETURN_IF_FAILED(
          submit(handle, {cudaGraphNodeTypeEventRecord, "an event", nullptr, [step] { *step = cpu.steps; }}));
    }
    return end_of_stream(handle, event->point);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return runtime_call([&] {
    CUstream_st* stream = find_stream(handle);
    if (stream == nullptr || !live<cudaEvent_t>().contains(event)) return cudaErrorInvalidResourceHandle;
    if (flags != cudaEventWaitDefault) return not_simulated("a wait for an event outside the graph");
    if (stream->capturing || event->captured_in) return wait_in_capture(*stream, *event);
    make_wait(stream->queue, event->point);
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&] {
    RETURN_IF_FAILED(check_waitable(event));
    wait_for(event->point);
    trim_pools();
    return cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return runtime_call([&] {
    RETURN_IF_FAILED(check_waitable(event));
    return poll(event->point) ? cudaSuccess : cudaErrorNotReady;
  });
}

// Simulated time is one nanosecond a step. It lets programs that time themselves run, and says nothing about a GPU.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return runtime_call([&] {
    for (cudaEvent_t event : {start, end}) {
      RETURN_IF_FAILED(cudaEventQuery(event));
      if (!event->reached_at_step) return cudaErrorInvalidResourceHandle;
    }
    *milliseconds =
        1e-6F * static_cast<float>(static_cast<std::int64_t>(*end->reached_at_step - *start->reached_at_step));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned /*flags*/) {
  const void* site = __builtin_return_address(0);
  return runtime_call([&] {
    return submit(stream, {cudaGraphNodeTypeHost, "a callback", site, [=] { callback(stream, cudaSuccess, data); }});
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return flags == cudaEventRecordDefault ? cudaEventRecord(event, stream)
                                         : not_simulated("an event recorded outside the graph");
}
