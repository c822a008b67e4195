// lockstep sass: the machine code of two binaries, kernel by kernel.
#include <fmt/core.h>

#include <cstdio>
#include <memory>
#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/sass.hpp"
#include "report/text.hpp"
#include "sass/read.hpp"
#include "support/name_filter.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {

int run_sass(const sass_arguments& arguments) {
  const name_filter filter(arguments.filter);
  sass::name_test is_wanted;
  if (!arguments.filter.empty()) is_wanted = [&](const std::string& name) { return filter.matches(name); };
  const std::vector<sass::binary> sides =
      sass::read_binaries({arguments.ref, arguments.cmp}, arguments.architectures, is_wanted);
  sass::comparison result = sass::compare(sides[0], sides[1]);
  // After pairing, so that a kernel whose new name does not match is not taken for removed.
  if (is_wanted) sass::keep_matching(result, is_wanted);
  if (result.pairs.empty()) throw std::runtime_error(fmt::format("no kernel matches --filter {}", arguments.filter));

  const auto render = arguments.format == "json"    ? sass::to_json
                      : arguments.format == "csv"   ? sass::to_csv
                      : arguments.format == "latex" ? sass::to_latex
                                                    : sass::to_markdown;
  print_output(render(result, arguments.shown));
  if (arguments.format == "csv") {
    for (const std::string& note : sass::notes_on(result)) fmt::print(stderr, "{}\n", printable(note));
  }
  return result.all_identical() ? exit_nothing_to_flag : exit_flagged;
}

}  // namespace lockstep::detail
