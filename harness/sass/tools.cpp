#include "sass/tools.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "sass/elf.hpp"
#include "support/configuration.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

namespace fs = std::filesystem;

// One run of cuobjdump, in a folder of its own. The user's file names never reach its command line.
class cuobjdump_run {
 public:
  explicit cuobjdump_run(std::string_view input) {
    std::ofstream file(folder() / "input", std::ios::binary);
    if (!(file << input << std::flush)) throw std::runtime_error("cannot write to " + folder().string());
  }

  const fs::path& folder() const { return folder_.path(); }

  std::string run(std::vector<std::string> words) const {
    const fs::path tools = disassembler_folder();
    words.insert(words.begin(), tools / "cuobjdump");
    words.emplace_back("input");
    tool_output said = run_tool(
        words, folder(), {"NVDISASM_PATH=" + tools.string(), "PATH=" + tools.string(), "TMPDIR=" + folder().string()});
    if (said.succeeded) return std::move(said.out);
    std::string message = "cuobjdump failed:";
    for (const std::string_view word : split(said.errors, " \n")) message.append(" ").append(word);
    throw std::runtime_error(said.errors.empty() ? message + " it gave no reason" : message);
  }

 private:
  temporary_folder folder_;
};

}  // namespace

fs::path disassembler_folder() {
  const auto has_both = [](const fs::path& folder) {
    return access((folder / "cuobjdump").c_str(), X_OK) == 0 && access((folder / "nvdisasm").c_str(), X_OK) == 0;
  };
  if (const char* chosen = std::getenv("LOCKSTEP_DISASSEMBLER_DIR"); chosen != nullptr && *chosen != '\0') {
    if (has_both(chosen)) return fs::absolute(chosen);
    throw std::runtime_error(std::string("LOCKSTEP_DISASSEMBLER_DIR is ") + chosen +
                             ", which lacks cuobjdump or nvdisasm");
  }
  const char* path = std::getenv("PATH");
  std::vector<std::string_view> folders = split(path != nullptr ? path : "", ":");
  // scripts/dependencies.sh fills this one.
  const std::string pinned = configuration.source_folder + std::string("/build/deps/disassembler/nvidia/cu13/bin");
  folders.insert(folders.begin(), pinned);
  folders.emplace_back(configuration.toolkit_bin_folder);
  if (const auto found = std::ranges::find_if(folders, has_both); found != folders.end()) return fs::absolute(*found);
  throw std::runtime_error(
      "cuobjdump and nvdisasm are missing; ./run installs them, or set LOCKSTEP_DISASSEMBLER_DIR to their folder");
}

std::vector<std::string> unpack(std::string_view fatbin) {
  const cuobjdump_run work(fatbin);
  const std::string log = work.run({"-xelf", "all"});
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(work.folder())) {
    if (file.extension() == ".cubin") files.push_back(file);
  }
  const auto announced =
      std::ranges::count_if(split(log, "\n"), [](auto line) { return line.starts_with("Extracting"); });
  if (announced != std::ssize(files)) throw std::runtime_error("cuobjdump gave two of its cubins the same name");

  std::ranges::sort(files);
  std::vector<std::string> cubins;
  for (const fs::path& file : files) cubins.push_back(contents_of(file));
  return cubins;
}

std::string disassemble(std::string_view cubin) { return cuobjdump_run(cubin).run({"-sass"}); }

// cuobjdump's own --function starts nvdisasm again for each, which takes half a second.
std::string disassemble(std::string_view cubin, const std::set<std::string, std::less<>>& symbols) {
  const std::string listing = disassemble(with_only(cubin, symbols));
  std::string kept;
  bool is_wanted = true;
  for (const std::string_view line : split(listing, "\n")) {
    if (std::string_view rest = trimmed(line); consume(rest, "Function :")) is_wanted = symbols.contains(trimmed(rest));
    if (is_wanted) kept.append(line).push_back('\n');
  }
  return kept;
}

std::string list_ptx(std::string_view fatbin) { return cuobjdump_run(fatbin).run({"-ptx"}); }

}  // namespace lockstep::detail::sass
