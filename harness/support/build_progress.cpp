// Turns Ninja's output into a progress bar, for ./run: NINJA_STATUS='[%f/%t] ' cmake --build build | build_progress
// Whatever is not a status line, such as a compiler's error, passes through.
#include <cstdio>
#include <iostream>
#include <optional>
#include <string>

#include "support/progress.hpp"

int main() {
  std::optional<lockstep::detail::progress> bar;
  double shown = 0;
  for (std::string line; std::getline(std::cin, line);) {
    unsigned finished = 0, total = 0;
    if (std::sscanf(line.c_str(), "[%u/%u] ", &finished, &total) != 2 || total == 0) {
      if (!line.starts_with("ninja: no work to do")) lockstep::detail::print_note(line);
      continue;
    }
    if (!bar) bar.emplace("Building");
    // The total falls when Ninja finds that steps are not needed after all.
    const double share = static_cast<double>(finished) / total;
    bar->advance(share - shown);
    shown = share;
  }
}
