#include "sass_studies.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "sass/names.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace lockstep::experiments {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> peer_flags() {
  const char* chosen = std::getenv("LOCKSTEP_PEER_INCLUDE_DIR");
  const fs::path folder = chosen != nullptr ? chosen : LOCKSTEP_PEER;
  if (!folder.empty() && fs::exists(folder / "cub")) return detail::flags_for({{"-I", fs::absolute(folder)}});
  if (chosen == nullptr || folder.empty()) return {};
  throw std::runtime_error(fmt::format("LOCKSTEP_PEER_INCLUDE_DIR is {}, which has no folder cub", chosen));
}

cccl cccl_found_with(const std::vector<std::string>& flags) {
  const detail::temporary_folder folder;
  const fs::path probe = folder.path() / "version.cpp";
  detail::write_atomically(probe, "#include <cuda/std/__cccl/version.h>\nCCCL_VERSION\n");
  std::vector<std::string> command{detail::find_nvcc(), "-E", probe};
  command.insert(command.end(), flags.begin(), flags.end());
  const detail::tool_output said = detail::run_tool(command);
  if (!said.succeeded) throw std::runtime_error("nvcc finds no CCCL: " + said.errors);
  const int number =
      std::stoi(said.out.substr(said.out.find_last_not_of("0123456789", said.out.find_last_of("0123456789")) + 1));
  return {flags, {number / 1'000'000, number / 1000 % 1000, number % 1000}};
}

}  // namespace

std::string cccl::name() const { return fmt::format("{}.{}.{}", version[0], version[1], version[2]); }

detail::cached_source cccl::source(std::string label, const std::string& text, detail::product makes,
                                   std::string architecture) const {
  return {std::move(label), fmt::format("// CCCL {}\n{}", name(), text), makes, std::move(architecture), flags};
}

const cccl& toolkit_cccl() {
  static const cccl found = cccl_found_with({});
  return found;
}

const cccl& peer_cccl() {
  static const cccl found = cccl_found_with(peer_flags());
  return found;
}

std::string short_name(const detail::sass::kernel& kernel) {
  const std::string name = detail::sass::template_name(kernel.name);
  return name.substr(name.rfind(':') + 1);
}

}  // namespace lockstep::experiments
