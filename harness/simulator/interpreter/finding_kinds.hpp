// What the `lockstep simulate` command and the stand-in runtime in the program that it starts must agree on.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace lockstep::detail::ptx {

// The runtime's settings. Lists have one item a line.
inline constexpr const char* log_variable = "LOCKSTEP_SIM_LOG";  // a file that takes the records in place of stderr
inline constexpr const char* accept_variable = "LOCKSTEP_SIM_ACCEPT";
inline constexpr const char* kernel_variable = "LOCKSTEP_SIM_KERNELS";
inline constexpr const char* repeats_variable = "LOCKSTEP_SIM_REPEATS";
inline constexpr const char* launches_variable = "LOCKSTEP_SIM_LAUNCHES";
inline constexpr const char* multiprocessors_variable = "LOCKSTEP_SIM_MULTIPROCESSORS";
inline constexpr const char* large_device_variable = "LOCKSTEP_SIM_LARGE_DEVICE";
inline constexpr const char* step_limit_variable = "LOCKSTEP_SIM_STEP_LIMIT";  // in millions of warp instructions
inline constexpr const char* in_order_variable = "LOCKSTEP_SIM_BLOCKS_IN_ORDER";
inline constexpr const char* confirms_variable = "LOCKSTEP_SIM_CONFIRMS";  // a run of the -G build will follow
inline constexpr const char* watch_host_variable = "LOCKSTEP_SIM_WATCH_HOST";
inline constexpr const char* progress_variable = "LOCKSTEP_SIM_PROGRESS";  // a file descriptor

// A record in the log is a type, a title, details and a remedy_set in decimal, each ended by a null character.
inline constexpr std::string_view finding_record = "finding", accepted_record = "accepted", doubted_record = "doubted";
inline constexpr std::string_view error_record = "error", note_record = "note", kernel_record = "kernel";
inline constexpr std::string_view instructions_record = "instructions", chosen_record = "chosen",
                                  unchosen_record = "unchosen";
// At the first launch, and once the queued work has run at exit.
inline constexpr std::string_view launched_record = "launched", ended_record = "ended";

inline constexpr const char* same_value_title = "benign race (same-value)";
inline constexpr const char* test_then_atomic_title = "benign race (test-then-atomic)";

// The findings after which a run can go on.
inline constexpr std::string_view acceptable_kinds[] = {"benign",
                                                        "same-value",
                                                        "test-then-atomic",
                                                        "shared-memory-race",
                                                        "global-memory-race",
                                                        "race-between-blocks",
                                                        "race-in-a-dependent-launch",
                                                        "race-with-the-host",
                                                        "unwritten-global-memory",
                                                        "unwritten-shared-memory",
                                                        "unwritten-local-variable",
                                                        "value-from-an-absent-lane",
                                                        "unfinished-copy",
                                                        "bulk-copy-without-a-fence",
                                                        "divergent-barrier"};

// A title as one word, such as race-between-blocks, or same-value.
inline std::string kind_of_title(std::string_view title) {
  if (const std::size_t open = title.find('('); open != std::string_view::npos && title.ends_with(')')) {
    title = title.substr(open + 1, title.size() - open - 2);
  }
  std::string kind(title);
  std::ranges::replace(kind, ' ', '-');
  return kind;
}

}  // namespace lockstep::detail::ptx
