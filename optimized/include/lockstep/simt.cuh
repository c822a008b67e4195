// A thin layer over CUDA and PTX: launches, dynamic shared memory, scoped atomics and asynchronous copies.
#pragma once

#ifndef __CUDACC__
#error "lockstep's kernels need nvcc. For the simulator, give this file to lockstep_add_simulated_executable()."
#endif

#include <lockstep/simt/async_copies.cuh>
#include <lockstep/simt/atomic.cuh>
#include <lockstep/simt/device.cuh>
#include <lockstep/simt/instructions.cuh>
#include <lockstep/simt/launch.cuh>
#include <lockstep/simt/shared_memory.cuh>
#include <lockstep/simt/waiting.cuh>
