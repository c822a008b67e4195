// The releases of CCCL that the SASS studies compile against.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::experiments {

struct cccl {
  std::vector<std::filesystem::path> include_folders;  // none for the toolkit's
  std::array<int, 3> version{};

  // Such as "3.5.0".
  [[nodiscard]] std::string name() const;
};

const cccl& toolkit_cccl();

// The one in $LOCKSTEP_PEER_INCLUDE_DIR, or else that of this build. If that is gone, the toolkit's.
const cccl& peer_cccl();

}  // namespace lockstep::experiments
