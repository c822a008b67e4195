#include "support/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

struct close_file {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using open_file = std::unique_ptr<std::FILE, close_file>;

[[noreturn]] void fail(const fs::path& path, std::string_view cause) {
  throw std::runtime_error(fmt::format("{}: {}", path.string(), cause));
}

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_durably(const fs::path& path, std::string_view text) {
  const open_file file(std::fopen(path.c_str(), "wb"));
  const bool written = file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
                       std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
  return written ? std::error_code{} : last_error();
}

std::string read_up_to(const fs::path& path, const char* opened, std::uintmax_t limit) {
  const open_file file(std::fopen(opened, "rbe"));
  if (!file) fail(path, last_error().message());
  const auto require_within_limit = [&](std::uintmax_t size) {
    if (size > limit) fail(path, fmt::format("it is over the limit of {} MiB", limit >> 20));
  };
  std::error_code unknown;
  if (const std::uintmax_t size = fs::file_size(path, unknown); !unknown) require_within_limit(size);

  std::string text;
  std::array<char, 1 << 16> piece{};
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    text.append(piece.data(), size);
    require_within_limit(text.size());
  }
  if (std::ferror(file.get()) != 0) fail(path, last_error().message());
  return text;
}

}  // namespace

std::string contents_of(const fs::path& path) { return read_up_to(path, path.c_str(), UINTMAX_MAX); }

std::string read_file(const fs::path& path) {
  return read_up_to(path, path == "-" ? "/dev/stdin" : path.c_str(), largest_file);
}

temporary_folder::temporary_folder() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "lockstep-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail(pattern, last_error().message());
  path_ = pattern;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void write_atomically(const fs::path& path, std::string_view text) {
  // Several processes or threads may write one path at once, so each has a draft of its own.
  const fs::path draft = fmt::format("{}.{}.tmp", path.string(), gettid());
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (!error) error = write_durably(draft, text);
  if (!error) fs::rename(draft, path, error);
  if (error) {
    unlink(draft.c_str());
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    fail(path, fmt::format("cannot be written into the folder {}: {}", folder.string(), error.message()));
  }
}

}  // namespace lockstep::detail
