// One sum, as a user of either library writes it.
#include <cstddef>

#ifdef WITH_CUB
#include <cub/device/device_reduce.cuh>
#else
#include <lockstep/reduce.cuh>
#endif

cudaError_t sum(void* storage, std::size_t bytes, const float* input, float* output, int n) {
#ifdef WITH_CUB
  return cub::DeviceReduce::Sum(storage, bytes, input, output, n);
#else
  return lockstep::sum(input, output, n, lockstep::scratch{storage, bytes}).code();
#endif
}
