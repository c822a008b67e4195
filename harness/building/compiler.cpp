#include "building/compiler.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "support/configuration.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

// A linker version script that hides all other symbols. RTLD_LOCAL is not enough: the loader would still merge the
// static variables of templates and inline functions across libraries (STB_GNU_UNIQUE).
constexpr std::string_view only_entry_points = "{ global: lockstep_*; local: *; };\n";

std::vector<std::string> command_for(const compilation& job) {
  const std::string output = plain_path(fs::absolute(job.output));
  std::vector<std::string> words{find_nvcc(), "-std=c++20", "-O3", "-o", output, source_path(job.source)};
  for (const std::string& architecture : job.architectures) {
    words.push_back(fmt::format("-gencode=arch=compute_{},code={}", architecture.substr(3), architecture));
  }
  if (job.makes == product::cubin) {
    words.emplace_back("-cubin");
  } else {
    write_atomically(output + ".exports", only_entry_points);
    words.insert(words.end(),
                 {"-shared", "-Xcompiler=-fPIC", fmt::format(R"(-Xlinker="--version-script={}.exports")", output)});
  }
  words.insert(words.end(), job.flags.begin(), job.flags.end());
  // lockstep's headers go last, as system folders, so that the user's -I and -isystem folders take precedence.
  std::vector<path_option> paths = job.paths;
  for (const fs::path& folder : lockstep_headers()) paths.push_back({"-isystem", folder});
  std::ranges::move(flags_for(paths), std::back_inserter(words));
  return words;
}

}  // namespace

fs::path find_nvcc() {
  if (const char* chosen = std::getenv("CUDACXX"); chosen != nullptr && *chosen != '\0') return chosen;
  return access(configuration.nvcc, X_OK) == 0 ? configuration.nvcc : "nvcc";
}

std::string nvcc_version() {
  const std::string said = run_tool({find_nvcc(), "--version"}).out;
  const std::size_t start = said.find(", V");
  if (start == std::string::npos) throw std::runtime_error(find_nvcc().string() + " is not nvcc");
  return "CUDA " + said.substr(start + 3, said.find('\n', start) - start - 3);
}

std::vector<fs::path> lockstep_headers() {
  const fs::path installed = this_program().parent_path().parent_path() / "include";
  if (fs::exists(installed / "lockstep/harness")) return {installed};
  const fs::path sources = configuration.source_folder;
  if (!fs::exists(sources / "harness/include")) {
    throw std::runtime_error(
        fmt::format("lockstep's headers are neither in {} nor under {}", installed.string(), sources.string()));
  }
  return {sources / "optimized/include", sources / "reference/include", sources / "harness/include"};
}

std::vector<compiled> try_compile(const std::vector<compilation>& jobs, const std::function<bool()>& must_stop) {
  std::vector<compiled> results(jobs.size(), {.messages = "it was stopped before it started"});
  in_parallel(jobs.size(), [&](std::size_t i) {
    if (must_stop && must_stop()) return;
    const tool_output said = run_tool(command_for(jobs[i]), jobs[i].folder);
    results[i] = {said.succeeded, said.out + said.errors};
  });
  return results;
}

void compile(const std::vector<compilation>& jobs, const std::function<bool()>& must_stop) {
  const std::vector<compiled> results = try_compile(jobs, must_stop);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (results[i].succeeded) continue;
    throw std::runtime_error(fmt::format("{} does not compile: {}", jobs[i].source.string(), results[i].messages));
  }
}

std::string first_error(const std::string& messages) {
  for (const std::string& line : pieces_of(messages, '\n')) {
    if (const std::size_t start = line.find("error"); start != std::string::npos) return line.substr(start);
  }
  return messages.substr(0, messages.find('\n'));
}

std::set<fs::path> prerequisites_in(const fs::path& rule) {
  const std::string text = contents_of(rule);
  std::set<fs::path> files;
  for (const std::string_view line :
       split(std::string_view(text).substr(std::min(text.find('\n'), text.size())), "\n")) {
    std::string name(trimmed(line));
    if (name.ends_with(" \\")) name.resize(name.size() - 2);
    std::erase(name, '\\');
    for (std::size_t at = 0; (at = name.find("$$", at)) != std::string::npos; ++at) name.erase(at, 1);
    if (fs::is_regular_file(name)) files.insert(fs::canonical(name));
  }
  return files;
}

// nvcc lists the headers of one source at a time.
std::set<fs::path> files_compiled_by(const compilation& job, const std::vector<fs::path>& further,
                                     const std::function<bool()>& must_stop) {
  std::vector<compilation> listings(further.size() + 1, job);
  for (std::size_t i = 0; i < listings.size(); ++i) {
    if (i > 0) listings[i].source = further[i - 1];
    listings[i].flags.emplace_back("-M");
    listings[i].output.replace_extension(fmt::format("{}.d", i));
  }
  compile(listings, must_stop);
  std::set<fs::path> files;
  for (const compilation& listing : listings) {
    files.merge(prerequisites_in(listing.output));
    files.insert(fs::canonical(listing.source));
  }
  return files;
}

shared_library::shared_library(const fs::path& file)
    : handle_(dlopen(fs::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

void* shared_library::address_of(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) throw std::runtime_error(dlerror());
  return address;
}

}  // namespace lockstep::detail
