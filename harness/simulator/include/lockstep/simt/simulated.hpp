// The host implementation of <lockstep/simt.cuh>. Each file in simulated/ is the twin of its namesake in native/.
#pragma once

#include <lockstep/simulator/prelude.hpp>

#include <lockstep/simt/simulated/atomic.hpp>
#include <lockstep/simt/simulated/device.hpp>
#include <lockstep/simt/simulated/launch.hpp>
#include <lockstep/simt/simulated/memory.hpp>
#include <lockstep/simt/simulated/waiting.hpp>
