// The sorts of pairs under abuse.
#include <lockstep/reference/sort.hpp>
#include <lockstep/sort.cuh>

#include "abuse/operation.hpp"

namespace lockstep::abuse {
namespace {

// Its look-back ring is short enough to be lapped.
constexpr sort_policy small_tiles{
    .threads = 256, .items = 4, .ranking = sort_ranking::ballot, .ring_slots = 64, .path = sort_path::stable};
// These take a large bucket in parts, and need several levels of the sample sort.
constexpr sort_policy small_slices{.path = sort_path::slices, .bucket_items = 1024};
constexpr sort_policy small_buckets{.path = sort_path::partitions, .bucket_items = 1024, .fan_out = 32};

template <auto... Policy>
status sort(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    const auto in_order = [&](auto... order) {
      return lockstep::sort_pairs(a.input.column<int>(0), a.output.column<int>(0), a.input.column<int>(1),
                                  a.output.column<int>(1), n, options, tune<Policy>..., order...);
    };
    return a.descending ? in_order(descending) : in_order();
  });
}

void solve(const arguments& a) {
  reference::sort_pairs(a.from<int>(0), a.to<int>(0), a.from<int>(1), a.to<int>(1), {a.descending});
}

}  // namespace

std::vector<operation> pair_sorts() {
  return {{"sort_pairs of i32",
           4,
           2,
           2,
           true,
           solve,
           {{"default", sort<>},
            {"small tiles", sort<small_tiles>},
            {"small slices", sort<small_slices>},
            {"small buckets", sort<small_buckets>}}}};
}

}  // namespace lockstep::abuse
