// The library's own machine code, searched for what a compiler is known to get wrong.
#include "samples.hpp"
#include "sass/instruction_words.hpp"

namespace lockstep::testing {
namespace {

// ptxas 13.0 folds `max(min(x, c), 0) == c` into one instruction, whose predicate then means something else.
bool is_clamp_with_predicate(const sass::instruction& each) {
  const sass::instruction_words words(each.text);
  const std::string_view after_result = words.operands.substr(words.operands.find(',') + 1);
  return words.opcode == "VIMNMX.RELU" && after_result.starts_with(" P") && !after_result.starts_with(" PT");
}

CASE(miscompilations, no_clamp_sets_a_predicate) {
  REQUIRE(is_clamp_with_predicate({.text = "VIMNMX.RELU R44, P0, P0, R47, 0x1c, PT"}));
  bool has_a_scan = false;
  for (const sass::kernel& function : real_kernels()) {
    if (function.name.find("lockstep") == std::string::npos) continue;
    has_a_scan = has_a_scan || function.name.find("scan_kernel") != std::string::npos;
    for (const sass::instruction& each : function.code) require(!is_clamp_with_predicate(each), function.name);
  }
  REQUIRE(has_a_scan);
}

// ptxas 13.0 turns `c ? reduce(x) : y` into a predicated REDUX, which writes its uniform register even if c is false.
bool is_predicated_reduction(const sass::instruction& each) {
  return each.text.starts_with('@') && each.text.find(" REDUX") != std::string::npos;
}

CASE(miscompilations, no_warp_reduction_of_the_sort_is_predicated) {
  REQUIRE(is_predicated_reduction({.text = "@P0 REDUX.OR UR42, R4"}));
  int kernels = 0;
  for (const sass::kernel& function : real_kernels()) {
    if (function.name.find("radix_job") == std::string::npos) continue;
    ++kernels;
    for (const sass::instruction& each : function.code) require(!is_predicated_reduction(each), function.name);
  }
  REQUIRE(kernels >= 3);
}

}  // namespace
}  // namespace lockstep::testing
