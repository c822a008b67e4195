// A default call of each kind of reduction, scan and selection, with buffers of its own and the reference's results.
#pragma once

#include <cuda_runtime_api.h>

#include <vector>

#include <lockstep/testing.hpp>

namespace lockstep::testing {

// Sizes that take one block, one wave of blocks, and the pipelined scan.
std::vector<int> sizes_for_each_kernel();

class default_calls {
 public:
  explicit default_calls(int n);

  // It waits for nothing.
  void enqueue(cudaStream_t stream) const;
  // It waits for the device, and afterwards puts poison back into the outputs.
  void require_right() const;

 private:
  int n_;
  mirrored<int> integers_, count_, scalars_, scanned_, selected_, partitioned_, uniques_, run_keys_, run_totals_;
  mirrored<float> floats_, float_scalars_, float_sums_;
};

}  // namespace lockstep::testing
