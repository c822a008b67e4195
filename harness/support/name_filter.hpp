// The --filter of a command: a POSIX extended expression, which may match anywhere in a name.
#pragma once

#include <fmt/core.h>
#include <regex.h>

#include <array>
#include <stdexcept>
#include <string>

namespace lockstep::detail {

class name_filter {
 public:
  explicit name_filter(const std::string& pattern) {
    if (const int error = regcomp(&compiled_, pattern.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
      std::array<char, 200> cause{};
      regerror(error, &compiled_, cause.data(), cause.size());
      throw std::runtime_error(fmt::format("--filter {}: {}", pattern, cause.data()));
    }
  }
  name_filter(const name_filter&) = delete;
  name_filter& operator=(const name_filter&) = delete;
  ~name_filter() { regfree(&compiled_); }

  [[nodiscard]] bool matches(const std::string& name) const {
    return regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_;
};

}  // namespace lockstep::detail
