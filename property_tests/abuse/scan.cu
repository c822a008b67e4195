// The scans under abuse.
#include <lockstep/reference/scan.hpp>
#include <lockstep/scan.cuh>

#include "abuse/operation.hpp"
#include "segments/maps.cuh"

namespace lockstep::abuse {
namespace {

using testing::compose_maps;

template <auto... Policy>
status compose(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::inclusive_scan(a.input.column<unsigned>(), a.output.column<unsigned>(), n, compose_maps{}, options,
                                    tune<Policy>...);
  });
}

void solve_compose(const arguments& a) {
  reference::inclusive_scan(a.from<unsigned>(), a.to<unsigned>(), compose_maps{});
}

status add(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::exclusive_sum(a.input.column<std::int64_t>(), a.output.column<std::int64_t>(), n, options);
  });
}

void solve_add(const arguments& a) { reference::exclusive_sum(a.from<std::int64_t>(), a.to<std::int64_t>()); }

}  // namespace

std::vector<operation> scans() {
  return {{"inclusive_scan of maps",
           4,
           1,
           1,
           true,
           solve_compose,
           {{"default", compose<>}, {"small tiles", compose<scan_policy{.threads = 64, .items = 3}>}}},
          {"exclusive_sum of i64", 8, 1, 1, true, solve_add, {{"default", add}}}};
}

}  // namespace lockstep::abuse
