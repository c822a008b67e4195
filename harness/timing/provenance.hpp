// Where and with what a measurement was made.
#pragma once

#include <cstdint>

#include "model/result.hpp"

namespace lockstep::detail {

// Written into the program when it is built, since it may run where there is no checkout.
struct build_stamp {
  const char* commit;
  const char* toolkit;
  const char* host_compiler;
  const char* architectures;
};
extern const build_stamp this_build;

// Both are about CUDA's first device, and throw std::runtime_error when there is none.
platform describe_platform();
std::string gpu_uuid();

std::string utc_now();

// A digest of this executable. It identifies a build of a user's program, which lockstep's commit does not.
std::string program_digest();

}  // namespace lockstep::detail
