// The parts of CUDA that have no host spelling: launches, shared memory, scoped atomics and inline PTX.
// This is the only layer with two implementations. Linking lockstep::simulator puts the host one on the include path.
#pragma once

#if __has_include(<lockstep/simt/simulated.hpp>)
#include <lockstep/simt/simulated.hpp>
#elif defined(__CUDACC__)
#include <lockstep/simt/native/atomic.cuh>
#include <lockstep/simt/native/device.cuh>
#include <lockstep/simt/native/launch.cuh>
#include <lockstep/simt/native/memory.cuh>
#include <lockstep/simt/native/waiting.cuh>
#else
#error "lockstep's kernels need nvcc, or the host compiler together with the CMake target lockstep::simulator"
#endif
