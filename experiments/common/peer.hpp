// The CUB that this program was built with, which is the peer that the studies compare with.
#pragma once

#include <string>

namespace lockstep::experiments {

// Such as "3.5.0".
std::string cub_version();

}  // namespace lockstep::experiments
