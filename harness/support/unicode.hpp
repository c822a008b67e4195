// From the bytes of a text file to UTF-8. Both functions throw std::invalid_argument, naming the line.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::detail {

// Without a byte order mark. Text that starts with the mark of UTF-16, as Excel and PowerShell write it, is converted.
// Any other is taken for UTF-8, and is not checked.
std::string as_utf8(std::string_view bytes);

void require_utf8(std::string_view text);

}  // namespace lockstep::detail
