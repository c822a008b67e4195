#include "simulator/command/programs.hpp"

#include <lockstep/harness/benchmark.hpp>

#include <fmt/core.h>
#include <wordexp.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "building/compiler.hpp"
#include "building/paths.hpp"
#include "support/process.hpp"

namespace lockstep::detail::simulation {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view runtime_name = "libcudart.so.13";

const char* simulator_folder = nullptr;

bool has_flag(const std::vector<std::string>& flags, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
  });
}

bool is_elf(const fs::path& file) {
  std::string magic(4, ' ');
  std::ifstream(file, std::ios::binary).read(magic.data(), 4);
  return magic == "\177ELF";
}

}  // namespace

fs::path provide_runtime(const fs::path& folder) {
  const fs::path home =
      simulator_folder != nullptr ? simulator_folder : this_program().parent_path().parent_path() / "lib/lockstep";
  const fs::path runtime = home / runtime_name;
  if (!fs::exists(runtime)) {
    throw std::runtime_error(
        fmt::format("the simulator's runtime is not at {}; it is built with the program, by GCC", runtime.string()));
  }
  fs::create_symlink(runtime, folder / "libcudart.so");
  fs::create_symlink(runtime, folder / "libcuda.so");  // -lcuda then finds the encoder of tensor maps
  fs::create_symlink(runtime, folder / runtime_name);
  return folder / runtime_name;
}

bool are_sources(const std::vector<std::string>& files) {
  constexpr std::string_view endings[] = {".cu", ".cpp", ".cc", ".cxx", ".c", ".o", ".a"};
  for (const std::string& file : files) {
    if (!fs::is_regular_file(file)) throw std::runtime_error(file + ": there is no such file");
    if (std::ranges::count(endings, fs::path(file).extension().string()) != 0) continue;
    if (!is_elf(file)) throw std::runtime_error(file + " is neither a source file, such as a .cu file, nor a program");
    if (files.size() > 1)
      throw std::runtime_error(file + " is a program, so it must be the only FILE; its arguments go after --");
    return false;
  }
  return true;
}

std::vector<std::string> shell_words(const std::vector<std::string>& texts) {
  std::vector<std::string> flags;
  for (std::string text : texts) {
    std::ranges::replace(text, '\n', ' ');
    wordexp_t words{};
    if (wordexp(text.c_str(), &words, WRDE_NOCMD) != 0) {
      throw std::runtime_error(
          fmt::format("--nvcc {}: a quote is not closed, or one of |&;<>(){{}} is not quoted", text));
    }
    flags.insert(flags.end(), words.we_wordv, words.we_wordv + words.we_wordc);
    wordfree(&words);
  }
  return flags;
}

void build_program(const std::vector<std::string>& files, const std::vector<std::string>& flags, bool is_debug,
                   const fs::path& output) {
  if (std::ranges::count(flags, "-o") != 0 || has_flag(flags, {"-o=", "--output-file"}))
    throw std::runtime_error("--nvcc: leave out -o, since the program is built in a temporary folder");
  std::vector<std::string> words{find_nvcc(),
                                 "-cudart=shared",
                                 "--no-compress",
                                 "--extended-lambda",
                                 "-Xcompiler=-g1",
                                 is_debug ? "-G" : "-lineinfo",
                                 "-o",
                                 plain_path(output)};
  if (!has_flag(flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
    words.emplace_back("-arch=compute_90");
  if (!has_flag(flags, {"-std", "--std"})) words.emplace_back("-std=c++20");
  if (!has_flag(flags, {"-O", "--optimize"})) words.emplace_back("-O1");  // of the host's code
  for (const std::string& file : files) words.push_back(source_path(file));
  words.insert(words.end(), flags.begin(), flags.end());
  // A makefile's flags often ask for machine code alone.
  for (const std::string& flag : flags) {
    const std::size_t begin = flag.find("compute_"), end = flag.find(",code=");
    if (begin < end && end != std::string::npos)
      words.push_back(fmt::format("-gencode=arch={0},code={0}", flag.substr(begin, end - begin)));
  }
  std::vector<path_option> folders{{"-L", output.parent_path()}};
  for (const fs::path& folder : lockstep_headers()) folders.push_back({"-isystem", folder});
  for (const std::string& flag : flags_for(folders)) words.push_back(flag);
  const tool_output said = run_tool(words);
  if (said.succeeded) return;
  fmt::print(stderr, "{}{}", said.out, said.errors);
  throw std::runtime_error(files.front() +
                           (is_debug ? " does not build with -G; --build optimised does without" : " does not build"));
}

void require_simulable(const fs::path& program, const std::string& name) {
  const tool_output said = run_tool({"ldd", program});
  if (!said.succeeded)
    throw std::runtime_error(name + " is damaged, or is not a dynamically linked program for this machine");
  constexpr std::string_view closed[] = {"libcuda.",  "libcublas",   "libcudnn",    "libcufft",
                                         "libcurand", "libcusolver", "libcusparse", "libcutensor",
                                         "libnccl",   "libnpp",      "libnvjpeg",   "libnvrtc"};
  bool has_runtime = false;
  std::istringstream lines(said.out);
  for (std::string library, rest; lines >> library && std::getline(lines, rest);) {
    if (library == runtime_name) {
      has_runtime = true;
    } else if (library.starts_with("libcudart.") ||
               std::ranges::any_of(closed, [&](std::string_view each) { return library.starts_with(each); })) {
      throw std::runtime_error(
          fmt::format("not simulated: {}, which {} needs. Only the runtime of CUDA 13 is", library, name));
    } else if (rest.ends_with("not found")) {
      throw std::runtime_error(fmt::format("{} needs {}, which the loader does not find", name, library));
    }
  }
  if (!has_runtime)
    throw std::runtime_error(name + " does not load CUDA's runtime as a shared library. Build it with -cudart shared");
}

}  // namespace lockstep::detail::simulation

bool lockstep::detail::find_simulator_in(const char* folder) {
  simulation::simulator_folder = folder;
  return true;
}
