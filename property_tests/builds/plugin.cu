// One of several shared libraries in a process, each with its own runtime and with the same template instances.
#include <lockstep/reduce.cuh>

extern "C" bool plugin_sum(const int* input, int* output, int n) {
#ifdef PLUGIN_OWN_KERNEL
  // A kernel that no other library has, through launch code that they all have.
  if (!lockstep::max(input, output, n).ok()) return false;
#endif
  return lockstep::sum(input, output, n).ok() && cudaDeviceSynchronize() == cudaSuccess;
}
