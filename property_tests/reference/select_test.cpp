// The reference's selections against results worked out by hand.
#include <cmath>
#include <string>
#include <vector>

#include <lockstep/reference/select.hpp>
#include <lockstep/testing/property.hpp>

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

CASE(reference_select, reduce_by_key_adds_in_a_wider_output) {
  const std::vector keys(4, 1), values(4, 2'000'000'000);
  std::vector<int> firsts(4);
  std::vector<long long> totals(4);
  REQUIRE(reference::reduce_by_key(std::span(keys), std::span(firsts), std::span(values), std::span(totals),
                                   std::plus<>{}) == 1);
  REQUIRE(totals[0] == 8'000'000'000);
}

struct keeps_its_tag {
  int tag, total;

  keeps_its_tag& operator=(int result) {
    total = result;
    return *this;
  }
};

CASE(reference_select, uses_the_assignment_of_the_output_type) {
  const std::vector items{2, 3};
  std::vector<keeps_its_tag> got{{7, 0}, {8, 0}};
  REQUIRE(reference::select_if(std::span(items), std::span(got), is_odd) == 1);
  REQUIRE(got[0].tag == 7 && got[0].total == 3 && got[1].tag == 8 && got[1].total == 0);
}

}  // namespace
}  // namespace lockstep::testing
