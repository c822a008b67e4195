// lockstep sass: the machine code of two binaries, kernel by kernel.
#include <fmt/core.h>
#include <regex.h>

#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include "cli/commands.hpp"
#include "results/text.hpp"
#include "sass/command.hpp"
#include "sass/read.hpp"

namespace lockstep::detail {
namespace {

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
  ~name_filter() { regfree(&compiled_); }

  bool matches(const sass::kernel* function) const {
    return function != nullptr && regexec(&compiled_, function->name.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_;
};

}  // namespace

int run_sass(const sass_arguments& arguments) {
  const name_filter filter(arguments.filter);
  const std::vector<sass::binary> sides = sass::read_binaries({arguments.ref, arguments.cmp}, arguments.architectures);
  sass::comparison result = sass::compare(sides[0], sides[1]);
  // After pairing, so that a kernel whose new name does not match is not taken for removed.
  std::erase_if(result.pairs,
                [&](const sass::kernel_pair& pair) { return !filter.matches(pair.ref) && !filter.matches(pair.cmp); });
  if (result.pairs.empty()) throw std::runtime_error(fmt::format("no kernel matches --filter {}", arguments.filter));

  const auto render = arguments.format == "json"  ? sass::to_json
                      : arguments.format == "csv" ? sass::to_csv
                                                  : sass::to_markdown;
  fmt::print("{}", render(result, arguments.shown));
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  if (arguments.format == "csv") {
    for (const std::string& note : sass::notes_on(result)) fmt::print(stderr, "{}\n", printable(note));
  }
  return result.all_identical() ? exit_nothing_to_flag : exit_flagged;
}

}  // namespace lockstep::detail
