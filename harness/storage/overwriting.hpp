// Keeps commands from overwriting measurements. Every error is a std::runtime_error that names the file.
#pragma once

#include <filesystem>

#include "model/result.hpp"

namespace lockstep::detail {

// If the file exists, renames it with the first free number, as from x.result.json to x.result.1.json, and prints a
// note. find_results does not match the new name.
void keep_earlier(const std::filesystem::path& file);

// From now on, only the first renamed file gets a note. This is for --brief.
void mention_earlier_files_once();

// Writes a result, and keeps the file that was there unless it has the same text.
void write_keeping_earlier(const std::filesystem::path& file, const result& contents);

// Throws if the report's page, or the summary beside it, would replace anything but an earlier page or summary.
void require_place_for_report(const std::filesystem::path& page);

// Refuses a second command that would write the same file at the same time, since each would replace the other's rows.
// It makes the file's folder.
class write_lock {
 public:
  explicit write_lock(const std::filesystem::path& file);
  write_lock(const write_lock&) = delete;
  write_lock& operator=(const write_lock&) = delete;
  ~write_lock();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace lockstep::detail
