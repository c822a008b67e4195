// Runs the probes once, for Nsight Compute to count. docs/simulator.md has the command.
#include <cstdio>

#include "probes.cuh"

int main() {
  int* memory = nullptr;
  lockstep::status status = cudaMalloc(&memory, 2 * sizeof(int) * probes::summed_items);
  if (status.ok()) status = probes::run(memory, memory + probes::summed_items);
  if (status.ok()) status = cudaDeviceSynchronize();
  std::puts(status.message());
  return status.ok() ? 0 : 1;
}
