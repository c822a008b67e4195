// What only the two builds together get right. `two_builds NAME` needs a "y" as its input, and prints its result.
#include <cstdio>
#include <cstring>

// The optimiser keeps the value in a register, and the race is gone.
__global__ void through_one_variable(int* data) {
  __shared__ int passed;
  passed = threadIdx.x;        // fault: hidden
  data[threadIdx.x] = passed;  // fault: hidden
}

// The optimiser lets all threads load, though only the first warp may.
__global__ void within_first_warp(int* data) {
  __shared__ int passed;
  if (threadIdx.x == 0) passed = data[64];
  __syncwarp();
  data[threadIdx.x] = threadIdx.x < 32 ? passed : ANSWER;
  data[threadIdx.x + 65] = threadIdx.x < 16 ? passed : 1;
}

int main(int, char** words) {
  int *data = nullptr, last = 0;
  cudaMalloc(&data, 1024);
  cudaMemset(data, 0, 1024);
  if (std::getchar() != 'y') return 4;
  (std::strcmp(words[1], "hidden") == 0 ? through_one_variable : within_first_warp)<<<1, 64>>>(data);
  cudaMemcpy(&last, data + 63, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("%d\n", last);
}
