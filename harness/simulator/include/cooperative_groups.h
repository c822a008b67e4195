// Stands in for CUDA's header of this name, as far as whole blocks and whole grids.
#pragma once

#include <lockstep/simulator/collectives.hpp>

namespace cooperative_groups {

class thread_block {
 public:
  LOCKSTEP_DETAIL_INTRINSIC static void sync(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    __syncthreads(file, line);
  }
  static unsigned thread_rank() { return lockstep::detail::engine::thread_rank(); }
  static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
};

class grid_group {
 public:
  LOCKSTEP_DETAIL_INTRINSIC void sync(const char* file = __builtin_FILE(), int line = __builtin_LINE()) const {
    lockstep::detail::engine::grid_barrier(file, line);
  }
  static unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z);
  }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned long long size() { return num_threads(); }
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }

template <class Group>
LOCKSTEP_DETAIL_INTRINSIC void sync(const Group& group, const char* file = __builtin_FILE(),
                                    int line = __builtin_LINE()) {
  group.sync(file, line);
}

}  // namespace cooperative_groups
