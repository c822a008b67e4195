#include "sass/tools.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "sass/words.hpp"

namespace lockstep::detail::sass {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

auto open_stream(const fs::path& file, const char* mode) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), mode));
  if (!stream) fail_with(errno, file.string());
  return stream;
}

// One run of cuobjdump, in a folder of its own. The user's file names never reach its command line.
class workspace {
 public:
  explicit workspace(std::string_view input) {
    std::string pattern = fs::absolute(fs::temp_directory_path() / "lockstep-sass-XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr) fail_with(errno, pattern);
    folder_.path = pattern;
    const auto file = open_stream(folder() / "input", "wbe");
    if (std::fwrite(input.data(), 1, input.size(), file.get()) != input.size() || std::fflush(file.get()) != 0) {
      fail_with(errno, pattern);
    }
  }

  const fs::path& folder() const { return folder_.path; }

  std::string run(std::vector<std::string> words) const {
    const fs::path tools = disassembler_folder();
    words.insert(words.begin(), tools / "cuobjdump");
    words.emplace_back("input");
    std::vector<std::string> settings{"NVDISASM_PATH=" + tools.string(), "PATH=" + tools.string(),
                                      "TMPDIR=" + folder().string()};

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder().c_str());
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "output", O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "errors", O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    const int error =
        posix_spawn(&child, words[0].c_str(), &actions, nullptr, pointers(words).data(), pointers(settings).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail_with(error, "cannot start " + words[0]);

    int status = 0;
    if (waitpid(child, &status, 0) < 0) fail_with(errno, "lost " + words[0]);
    if (status == 0) return contents_of(folder() / "output");
    std::string message = "cuobjdump failed:";
    const std::string errors = contents_of(folder() / "errors");
    for (const std::string_view word : split(errors, " \n")) message.append(" ").append(word);
    throw std::runtime_error(errors.empty() ? message + " it gave no reason" : message);
  }

 private:
  static std::vector<char*> pointers(std::vector<std::string>& words) {
    std::vector<char*> list;
    for (std::string& word : words) list.push_back(word.data());
    list.push_back(nullptr);
    return list;
  }

  struct temporary {
    fs::path path;
    ~temporary() {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }
  } folder_;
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
  folders.insert(folders.begin(), LOCKSTEP_PINNED_DISASSEMBLER_DIR);
  folders.emplace_back(LOCKSTEP_TOOLKIT_BIN_DIR);
  if (const auto found = std::ranges::find_if(folders, has_both); found != folders.end()) return fs::absolute(*found);
  throw std::runtime_error(
      "cuobjdump and nvdisasm are missing; ./run installs them, or set LOCKSTEP_DISASSEMBLER_DIR to their folder");
}

std::vector<std::string> unpack(std::string_view fatbin) {
  const workspace work(fatbin);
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

std::string disassemble(std::string_view cubin) { return workspace(cubin).run({"-sass"}); }

std::string contents_of(const fs::path& file) {
  const auto stream = open_stream(file, "rbe");
  std::string contents;
  std::array<char, 1 << 16> piece;
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), stream.get())) {
    contents.append(piece.data(), count);
  }
  if (std::ferror(stream.get()) != 0) fail_with(errno, file.string());
  return contents;
}

}  // namespace lockstep::detail::sass
