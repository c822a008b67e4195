// Work captured once and replayed.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

#include <lockstep/testing/buffer.hpp>

namespace lockstep::testing {

class captured_graph {
 public:
  // In the strictest mode, which refuses any call that could synchronise.
  captured_graph(cudaStream_t stream, const std::function<void()>& enqueue) : stream_(stream) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    try {
      enqueue();
    } catch (...) {
      cudaStreamEndCapture(stream, &graph_);
      throw;
    }
    check(cudaStreamEndCapture(stream, &graph_));
    check(cudaGraphInstantiate(&executable_, graph_, 0));
  }
  captured_graph(const captured_graph&) = delete;
  captured_graph& operator=(const captured_graph&) = delete;

  ~captured_graph() {
    cudaStreamSynchronize(stream_);
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }

  void replay() const { replay_in(stream_); }
  void replay_in(cudaStream_t stream) const { check(cudaGraphLaunch(executable_, stream)); }

  [[nodiscard]] std::size_t nodes() const {
    std::size_t count = 0;
    check(cudaGraphGetNodes(graph_, nullptr, &count));
    return count;
  }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

}  // namespace lockstep::testing
