#include "samples.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "sass/listing.hpp"
#include "sass/read.hpp"
#include "support/strings.hpp"

namespace lockstep::testing {

std::string opcodes_file() {
  const char* chosen = std::getenv("LOCKSTEP_SASS_SAMPLE");
  return chosen != nullptr ? chosen : OPCODES_OBJECT;
}

const std::vector<sass::kernel>& real_kernels() {
  static const std::vector<sass::kernel> kernels = [] {
    std::vector<std::filesystem::path> files{opcodes_file()};
    if (files[0] == OPCODES_OBJECT) files.emplace_back(LIBRARY_OBJECT);
    std::vector<sass::kernel> all;
    for (const sass::binary& file : sass::read_binaries(files))
      all.insert(all.end(), file.kernels.begin(), file.kernels.end());
    return all;
  }();
  return kernels;
}

std::string listing_of(const sass::kernel& function) {
  std::string text = fmt::format("\tcode for {}\n\t\tFunction : {}\n", function.architecture, function.symbol);
  for (const sass::instruction& one : function.code) {
    text += fmt::format("        /*{:04x}*/    {} ;    /* {:#018x} */\n            /* {:#018x} */\n", one.address,
                        one.text, one.low, one.high);
  }
  return text + "\t\t..........\n";
}

sass::kernel written(std::string_view code, const char* architecture) {
  sass::kernel function{.symbol = "written", .architecture = architecture};
  for (const std::string_view text : split(code, ";")) {
    const auto address = static_cast<std::uint32_t>(function.code.size() * sass::instruction_bytes);
    function.code.push_back({.text = std::string(trimmed(text)), .address = address});
  }
  return sass::parse_listing(listing_of(function)).at(0);
}

}  // namespace lockstep::testing
