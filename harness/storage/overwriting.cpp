#include "storage/overwriting.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "storage/json.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

bool mentions_once = false;
bool has_mentioned = false;

// An empty file, as mktemp makes, may be replaced too.
void require_absent_or_starting(const fs::path& file, std::string_view start, const char* kind) {
  if (!fs::exists(file)) return;
  std::string first_word;
  if (fs::is_regular_file(file)) std::ifstream(file) >> first_word;
  if (fs::is_regular_file(file) && (fs::is_empty(file) || first_word.starts_with(start))) return;
  throw std::runtime_error(fmt::format("{}: it exists and is not {}, so it is not replaced", file.string(), kind));
}

}  // namespace

void keep_earlier(const fs::path& file) {
  if (!fs::is_regular_file(file)) return;
  for (int number = 1;; ++number) {
    const fs::path kept = fs::path(file).replace_extension(fmt::format("{}{}", number, file.extension().string()));
    if (fs::exists(fs::symlink_status(kept))) continue;
    fs::rename(file, kept);
    if (!mentions_once) {
      print_note(printable(fmt::format("The earlier {} is kept as {}", file.filename().string(), kept.string())));
    } else if (!std::exchange(has_mentioned, true)) {
      print_note(printable("Earlier results are kept under numbered names, such as " + kept.filename().string()));
    }
    return;
  }
}

void mention_earlier_files_once() { mentions_once = true; }

void write_keeping_earlier(const fs::path& file, const result& contents) {
  const std::string text = to_json(contents);
  if (fs::is_regular_file(file) && contents_of(file) == text) return;
  keep_earlier(file);
  write_atomically(file, text);
}

void require_place_for_report(const fs::path& page) {
  if (page.extension() == ".json") {
    throw std::runtime_error(page.string() + ": --out names the HTML page; --format json prints to standard output");
  }
  require_absent_or_starting(page, "<", "an HTML page");
  require_absent_or_starting(fs::path(page).replace_extension("summary.json"), R"({"format":"lockstep-summary")",
                             "a report's summary");
}

write_lock::write_lock(const fs::path& file) : path_(file.parent_path() / ("." + file.filename().string() + ".lock")) {
  if (file.has_parent_path()) fs::create_directories(file.parent_path());
  for (;;) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), file.string() + ": cannot be written");
    // Other errors come from file systems without locks, where a single command must still work.
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      throw std::runtime_error(file.string() + ": another command is writing it; give this one another --out");
    }
    // The last holder may have removed the lock's file since we opened it.
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || status.st_nlink > 0) return;
    close(descriptor_);
  }
}

write_lock::~write_lock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace lockstep::detail
