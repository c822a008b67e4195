// Where reports go, and which of them the user has accepted.
#pragma once

#include <functional>
#include <string>

#include "device/report.hpp"
#include "interpreter/finding_kinds.hpp"

namespace lockstep::detail::ptx {

// False if there is no log.
bool write_record(std::string_view record_type, std::string_view title, std::string_view details,
                  engine::remedy_set remedies = 0);

// Ends the program with a report, unless the user has accepted its kind or a line of either site.
void report_unless_accepted(const char* title, const void* site, const void* other_site,
                            const std::function<std::string()>& details);
bool is_accepted(const char* title, const void* site, const void* other_site,
                 const std::function<std::string()>& details);

void note(const std::string& text);

// These end the program with status 2.
[[noreturn]] void refuse(const std::string& feature, const std::string& details = "", engine::remedy_set remedies = 0);
[[noreturn]] void reject_program(const std::string& cause);

// Prints a line every few seconds.
void show_progress(const engine::task& launch);

}  // namespace lockstep::detail::ptx
