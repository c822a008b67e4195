// Each of these prints a fault on standard error and ends the program.
#pragma once

#include <string>

#include "device/access.hpp"
#include "device/remedies.hpp"
#include "device/symbols.hpp"

namespace lockstep::detail::engine {

[[gnu::format(printf, 1, 2)]] std::string formatted(const char* format, ...);

inline uint3 coordinates(std::uint32_t number, dim3 size) {
  return {number % size.x, number / size.x % size.y, number / size.x / size.y};
}

const char* name_of(collective kind);

// Parts of a report.
std::string kernel_line(const thread& self);
std::string action_lines(const thread& self, const std::string& action, const void* site);
std::string access_lines(const thread& self, const memory_access& made);
std::string earlier_lines(const access_record& earlier, const task* current);
const char* race_title(const thread& self, const memory_access& made, const access_record& earlier);

[[noreturn]] void fail(const char* title, const std::string& details, remedy_set remedies = 0);
[[noreturn]] void report(const thread& self, const void* site, const char* title, const std::string& action);

[[noreturn]] void report_bad_address(const thread& self, const memory_access& made);
[[noreturn]] void report_bad_address(const operation& work, const memory_range& range);

[[noreturn]] void report_race(const thread& self, const memory_access& made, const operation& copy);
[[noreturn]] void report_race(const operation& work, std::size_t offset, const access_record& earlier);
[[noreturn]] void report_race(const operation& first, const operation& second);

enum class deadlock { all_held, all_waiting, step_limit };
[[noreturn]] void report_deadlock(deadlock kind);

// Prints, but returns: CUDA answers such a launch with an error code, and so does the simulator.
void report_refused_launch(const operation& launch, const std::string& cause, remedy_set remedies);

}  // namespace lockstep::detail::engine
