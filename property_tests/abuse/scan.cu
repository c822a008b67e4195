// The scans under abuse.
#include <lockstep/reference/scan.hpp>
#include <lockstep/scan.cuh>

#include "abuse/operation.hpp"

namespace lockstep::abuse {
namespace {

// x -> a * x + b on 16 bits, with a and b in one word. It does not commute, and an odd factor forgets nothing.
struct then {
  __host__ __device__ unsigned operator()(unsigned f, unsigned g) const {
    const unsigned factor = g >> 16 | 1;
    return factor * (f >> 16 | 1) << 16 | ((factor * (f & 0xffff) + g) & 0xffff);
  }
};

template <auto... Policy>
status compose(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::inclusive_scan(a.input.column<unsigned>(), a.output.column<unsigned>(), n, then{}, options,
                                    tune<Policy>...);
  });
}

void solve_compose(const arguments& a) { reference::inclusive_scan(a.from<unsigned>(), a.to<unsigned>(), then{}); }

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
