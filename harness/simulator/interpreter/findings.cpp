#include "interpreter/findings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <tuple>

#include "device/interpreter_calls.hpp"
#include "interpreter/executor.hpp"

namespace lockstep::detail::ptx {
namespace {

// FILE may be the end of the path, from the start of a folder's or the file's name.
bool names_place(const std::string& lines, const std::string& place) {
  for (const char* before : {"/", " at ", " in "}) {
    for (const char* after : {"\n", " or near it\n"}) {
      if (lines.find(before + place + after) != std::string::npos) return true;
    }
  }
  return false;
}

bool user_accepts(const char* title, const void* site, const void* other_site) {
  const char* list = std::getenv(accept_variable);
  if (list == nullptr) return false;
  const std::string lines = source_lines(site) + source_lines(other_site);
  std::istringstream items(list);
  for (std::string item; std::getline(items, item);) {
    if (item == kind_of_title(title) || (item == "benign" && std::string_view(title).starts_with(item))) return true;
    if (names_place(lines, item)) return true;
  }
  return false;
}

[[noreturn]] void stop_with_error(const std::string& title, const std::string& details, remedy_set remedies = 0) {
  std::fflush(nullptr);
  if (!write_record(error_record, title, details, remedies))
    std::fprintf(stderr, "lockstep simulator: %s\n%s", title.c_str(), details.c_str());
  std::_Exit(2);
}

}  // namespace

bool write_record(std::string_view record_type, std::string_view title, std::string_view details, remedy_set remedies) {
  const char* log = std::getenv(log_variable);
  const int file = log != nullptr ? open(log, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (file < 0) return false;
  std::string record;
  for (const std::string_view field : {record_type, title, details}) record.append(field).push_back('\0');
  record.append(std::to_string(remedies)).push_back('\0');
  const bool is_written = write(file, record.data(), record.size()) == static_cast<ssize_t>(record.size());
  close(file);
  return is_written;
}

bool log_finding(const char* title, const std::string& details, remedy_set remedies) {
  return write_record(finding_record, title, details, remedies);
}

bool is_accepted(const char* title, const void* site, const void* other_site,
                 const std::function<std::string()>& details) {
  static auto* const verdicts = new std::map<std::tuple<const void*, const void*, const void*>, bool>;
  const auto [verdict, is_new] = verdicts->try_emplace({title, site, other_site}, false);
  if (is_new && user_accepts(title, site, other_site)) {
    verdict->second = true;
    write_record(accepted_record, title, details());
  }
  return verdict->second;
}

void report_unless_accepted(const char* title, const void* site, const void* other_site,
                            const std::function<std::string()>& details) {
  if (!is_accepted(title, site, other_site, details)) fail(title, details());
}

void note(const std::string& text) {
  if (!write_record(note_record, text, "")) std::fprintf(stderr, "lockstep simulator: %s\n", text.c_str());
}

void refuse(const std::string& feature, const std::string& details, remedy_set remedies) {
  stop_with_error("not simulated: " + feature, details, remedies);
}

void reject_program(const std::string& cause) {
  stop_with_error("the program's device code is malformed: " + cause, "");
}

void show_progress(const task& launch) {
  using std::chrono::steady_clock;
  static unsigned calls = 0;
  if (++calls % 1024 != 0) return;
  static const char* const descriptor = std::getenv(progress_variable);
  static const steady_clock::time_point start = steady_clock::now();
  static std::int64_t next_second = 10;
  const std::int64_t seconds = std::chrono::duration_cast<std::chrono::seconds>(steady_clock::now() - start).count();
  if (descriptor == nullptr || seconds < next_second) return;
  next_second = seconds + 10;
  dprintf(std::atoi(descriptor),
          "lockstep simulate: %lld s, %llu million warp instructions; in %.80s, %u of %u blocks have ended\n",
          static_cast<long long>(seconds), static_cast<unsigned long long>(instructions_executed / 1'000'000),
          header_of(launch).code->name.c_str(), launch.ended_blocks, launch.actors);
}

}  // namespace lockstep::detail::ptx
