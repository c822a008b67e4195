// The reference's selections against results worked out by hand.
#include <cmath>
#include <string>
#include <vector>

#include <lockstep/reference/select.hpp>

#include "support/property.hpp"

namespace lockstep::testing {
namespace {

bool is_odd(int x) { return x % 2 != 0; }

CASE(reference_select, is_stable_and_leaves_the_rest_alone) {
  std::vector items{5, 2, 3, 4, 1}, got(5, -1);
  const std::vector<float> flags{-0.0F, 0.5F, 0, -2, 0};
  REQUIRE(reference::select_flagged(std::span(items), std::span(flags), std::span(got)) == 2);
  REQUIRE(got == std::vector{2, 4, -1, -1, -1});
  REQUIRE(reference::select_if(std::span(items), std::span(items), is_odd) == 3);
  REQUIRE(items == std::vector{5, 3, 1, 4, 1});
}

CASE(reference_select, partition_reverses_the_others) {
  const std::vector items{5, 2, 3, 4, 1}, flags{0, 0, 7, 0, 0};
  std::vector<int> got(5);
  REQUIRE(reference::partition_if(std::span(items), std::span(got), is_odd) == 3);
  REQUIRE(got == std::vector{5, 3, 1, 4, 2});
  REQUIRE(reference::partition_flagged(std::span(items), std::span(flags), std::span(got)) == 1);
  REQUIRE(got == std::vector{3, 1, 4, 2, 5});
}

CASE(reference_select, unique_keeps_every_nan_and_the_first_zero) {
  std::vector<float> items{-0.0F, 0, NAN, NAN, 1, 1, 0};
  REQUIRE(reference::unique(std::span(items), std::span(items)) == 5);
  REQUIRE(std::signbit(items[0]) && std::isnan(items[1]) && std::isnan(items[2]) && items[3] == 1 && items[4] == 0);
}

CASE(reference_select, reduce_by_key_combines_each_run_in_order) {
  const std::vector keys{1, 1, 2, 1, 1};
  const std::vector<std::string> values{"a", "b", "c", "d", "e"};
  std::vector<int> firsts(5);
  std::vector<std::string> totals(5);
  REQUIRE(reference::reduce_by_key(std::span(keys), std::span(firsts), std::span(values), std::span(totals),
                                   std::plus<>{}) == 3);
  REQUIRE(firsts == std::vector{1, 2, 1, 0, 0} && totals == std::vector<std::string>{"ab", "c", "de", "", ""});
}

}  // namespace
}  // namespace lockstep::testing
