// What nvcc gives every file without being asked. The CMake target puts this before the first line of each source.
#pragma once

#define __shared__ _Pragma("GCC error \"the simulator has no __shared__: use lockstep::simt::shared<T>() instead\"")
#define __launch_bounds__(...)
// GCC reports no access for a struct that goes straight from memory into a call, or from a call into memory. With its
// calls inlined, as nvcc would have them, a kernel has none of those.
#define __global__ __attribute__((flatten))
// Empty, because the standard library writes __attribute__((__noinline__)).
#define __noinline__

#include <cuda_runtime.h>
// Declares threadIdx and its kin as constants, which to each fiber they are. Reading them is not instrumented.
#include <device_launch_parameters.h>

#undef __maxnreg__
#define __maxnreg__(registers)

#include <lockstep/simulator/arithmetic.hpp>
#include <lockstep/simulator/atomics.hpp>
#include <lockstep/simulator/collectives.hpp>
#include <lockstep/simulator/memory_and_time.hpp>
#include <lockstep/simulator/runtime_templates.hpp>
