// Prints a digest of the result of each instruction that arranges data: layout_recorder [words]
// With `words` the whole result follows each digest. On a GPU the output is the recording, layouts_sm90.txt.
#include "copy_layouts.cuh"
#include "matrix_layouts.cuh"
#include "tensor_layouts.cuh"

int main(int count, char**) {
  prints_words = count > 1;
  cudaDeviceProp device{};
  cudaGetDeviceProperties(&device, 0);
  std::printf("# %s\n", device.name);
  record_matrices();
  record_copies();
  record_boxes();
}
