// What the studies of machine code share.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/sass_study.hpp"
#include "sass/compare.hpp"
#include "type_names.hpp"

namespace lockstep::experiments {

struct cccl {
  std::vector<std::string> flags;  // none for the toolkit's
  std::array<int, 3> version{};

  // Such as "3.5.0".
  [[nodiscard]] std::string name() const;

  // The text, as it is built against this release.
  [[nodiscard]] detail::cached_source source(std::string label, const std::string& text, detail::product makes,
                                             std::string architecture) const;
};

const cccl& toolkit_cccl();

// The one in $LOCKSTEP_PEER_INCLUDE_DIR, or else that of this build. If that is gone, the toolkit's.
const cccl& peer_cccl();

// Without namespaces and template arguments.
std::string short_name(const detail::sass::kernel& kernel);

}  // namespace lockstep::experiments
