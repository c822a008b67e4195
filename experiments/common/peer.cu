#include "common/peer.hpp"

#include <cub/version.cuh>

namespace lockstep::experiments {

std::string cub_version() {
  return std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + "." +
         std::to_string(CUB_SUBMINOR_VERSION);
}

}  // namespace lockstep::experiments
