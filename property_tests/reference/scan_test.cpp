// The reference's scans against results worked out by other means.
#include <numeric>
#include <string>
#include <vector>

#include <lockstep/reference/scan.hpp>
#include <lockstep/testing/property.hpp>

namespace lockstep::testing {
namespace {

PROPERTY(reference_scan, sums_agree_with_the_standard_library) {
  random_bits random = random_bits::drawn();
  std::vector<unsigned> items(static_cast<std::size_t>(draw("size", 0, 100))), got(items.size()),
      expected(items.size());
  for (unsigned& item : items) item = static_cast<unsigned>(random());
  reference::inclusive_sum(std::span(items), std::span(got));
  std::inclusive_scan(items.begin(), items.end(), expected.begin());
  REQUIRE(got == expected);
  std::exclusive_scan(items.begin(), items.end(), expected.begin(), 0U);
  reference::exclusive_sum(std::span(items), std::span(items));
  REQUIRE(items == expected);
}

CASE(reference_scan, keeps_the_order_and_takes_init_once) {
  const std::vector<std::string> letters{"a", "b", "c"};
  std::vector<std::string> got(3);
  reference::inclusive_scan(std::span(letters), std::span(got), std::plus<>{});
  REQUIRE(got == std::vector<std::string>{"a", "ab", "abc"});
  reference::exclusive_scan(std::span(letters), std::span(got), std::plus<>{}, std::string(">"));
  REQUIRE(got == std::vector<std::string>{">", ">a", ">ab"});
}

CASE(reference_scan, sums_in_the_wider_type_and_wraps) {
  const std::vector<int> items{2'000'000'000, 2'000'000'000, 1};
  std::vector<std::int64_t> wide(3);
  std::vector<int> narrow(3);
  reference::exclusive_sum(std::span(items), std::span(wide));
  reference::exclusive_sum(std::span(items), std::span(narrow));
  REQUIRE(wide[2] == 4'000'000'000 && narrow[2] == -294'967'296);
}

}  // namespace
}  // namespace lockstep::testing
