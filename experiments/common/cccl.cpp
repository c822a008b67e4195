#include "common/cccl.hpp"

#include <lockstep/harness/compile.hpp>

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

namespace lockstep::experiments {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> peer_folders() {
  const char* chosen = std::getenv("LOCKSTEP_PEER_INCLUDE_DIR");
  const fs::path folder = chosen != nullptr ? chosen : LOCKSTEP_PEER;
  if (!folder.empty() && fs::exists(folder / "cub")) return {fs::absolute(folder)};
  if (chosen == nullptr || folder.empty()) return {};
  throw std::runtime_error(fmt::format("LOCKSTEP_PEER_INCLUDE_DIR is {}, which has no folder cub", chosen));
}

cccl cccl_in(const std::vector<fs::path>& folders) {
  const std::string text = harness::preprocess({.name = "cccl-version",
                                                .text = "#include <cuda/std/__cccl/version.h>\nCCCL_VERSION\n",
                                                .include_folders = folders});
  // The macro's value is the last number in the text.
  constexpr const char* digits = "0123456789";
  const int number = std::stoi(text.substr(text.find_last_not_of(digits, text.find_last_of(digits)) + 1));
  return {folders, {number / 1'000'000, number / 1000 % 1000, number % 1000}};
}

}  // namespace

std::string cccl::name() const { return fmt::format("{}.{}.{}", version[0], version[1], version[2]); }

const cccl& toolkit_cccl() {
  static const cccl found = cccl_in({});
  return found;
}

const cccl& peer_cccl() {
  static const cccl found = cccl_in(peer_folders());
  return found;
}

}  // namespace lockstep::experiments
