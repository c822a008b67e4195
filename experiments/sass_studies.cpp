#include "sass_studies.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "results/files.hpp"
#include "results/words.hpp"
#include "sass/names.hpp"
#include "sass/read.hpp"

namespace lockstep::experiments {

namespace fs = std::filesystem;

std::vector<std::string> peer_flags() {
  const char* chosen = std::getenv("LOCKSTEP_PEER_INCLUDE_DIR");
  const fs::path folder = chosen != nullptr ? chosen : LOCKSTEP_PEER;
  if (!folder.empty() && fs::exists(folder / "cub")) return {"-I" + fs::absolute(folder).string()};
  if (chosen == nullptr || folder.empty()) return {};
  throw std::runtime_error(fmt::format("LOCKSTEP_PEER_INCLUDE_DIR is {}, which has no folder cub", chosen));
}

std::vector<int> cccl_version(const std::vector<std::string>& flags) {
  const detail::temporary_folder folder;
  const fs::path probe = folder.path() / "version.cpp";
  detail::write_atomically(probe, "#include <cuda/std/__cccl/version.h>\nCCCL_VERSION\n");
  std::vector<std::string> command{detail::find_nvcc(), "-E", probe};
  command.insert(command.end(), flags.begin(), flags.end());
  const detail::tool_output said = detail::run_tool(command);
  if (!said.succeeded) throw std::runtime_error("nvcc finds no CCCL: " + said.errors);
  const int number =
      std::stoi(said.out.substr(said.out.find_last_not_of("0123456789", said.out.find_last_of("0123456789")) + 1));
  return {number / 1'000'000, number / 1000 % 1000, number % 1000};
}

std::string cccl_name(const std::vector<int>& version) {
  return fmt::format("{}.{}.{}", version.at(0), version.at(1), version.at(2));
}

std::string type_in_cpp(const std::string& name) {
  static const std::map<std::string, std::string> types{{"bool", "bool"},
                                                        {"I8", "signed char"},
                                                        {"U8", "unsigned char"},
                                                        {"I16", "short"},
                                                        {"U16", "unsigned short"},
                                                        {"I32", "int"},
                                                        {"U32", "unsigned int"},
                                                        {"I64", "long"},
                                                        {"U64", "unsigned long"},
                                                        {"I128", "__int128"},
                                                        {"U128", "unsigned __int128"},
                                                        {"F16", "__half"},
                                                        {"BF16", "__nv_bfloat16"},
                                                        {"F32", "float"},
                                                        {"F64", "double"}};
  return types.at(name);
}

std::string counts_text(const std::map<detail::sass::grade, int>& counts) {
  std::vector<std::string> parts;
  for (const auto& [given, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(given)));
  return parts.empty() ? "none" : detail::join(parts, ", ");
}

std::vector<detail::sass::binary> compile_and_read(const detail::examination_request& request,
                                                   const std::vector<detail::compilation>& jobs) {
  request.build(jobs);
  std::vector<fs::path> files;
  for (const detail::compilation& job : jobs) files.push_back(job.output);
  return detail::sass::read_binaries(files);
}

std::string short_name(const detail::sass::kernel& kernel) {
  const std::string name = detail::sass::template_name(kernel.name);
  return name.substr(name.rfind(':') + 1);
}

}  // namespace lockstep::experiments
