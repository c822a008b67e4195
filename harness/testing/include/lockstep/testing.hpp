// Property tests for any kernel, in the simulator and on a GPU. The CMake function lockstep_add_properties builds them.
#pragma once

#include <lockstep/testing/buffer.hpp>
#include <lockstep/testing/call_form.hpp>
#include <lockstep/testing/compare.hpp>
#include <lockstep/testing/data.hpp>
#include <lockstep/testing/device.hpp>
#include <lockstep/testing/graph.hpp>
#include <lockstep/testing/mirrored.hpp>
#include <lockstep/testing/property.hpp>
