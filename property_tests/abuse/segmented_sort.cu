// The segmented sort and top-k under abuse.
#include <algorithm>

#include <lockstep/reference/segments.hpp>
#include <lockstep/reference/top_k.hpp>
#include <lockstep/sort.cuh>
#include <lockstep/top_k.cuh>

#include "abuse/operation.hpp"

namespace lockstep::abuse {
namespace {

// Segments that grow from nothing to any length, as far as the call's count. So a deferred count changes the offsets.
struct growing_offsets {
  using value_type = std::int64_t;
  using difference_type = std::ptrdiff_t;
  static constexpr int count = 160;

  const std::int64_t* deferred_count;
  std::int64_t n, first = 0;

  __host__ __device__ std::int64_t operator[](std::int64_t index) const {
    const std::int64_t number = first + index, end = deferred_count != nullptr ? *deferred_count : n;
    const std::int64_t offset = ((4 + number % 4) << number / 4) / 8;
    return offset < end ? offset : end;
  }
  growing_offsets operator+(std::int64_t more) const { return {deferred_count, n, first + more}; }
};

constexpr sort_policy several_levels{.bucket_items = 1024, .fan_out = 32};

template <auto... Policy>
status sort_segments(const arguments& a, const call_form& form) {
  const segments given{growing_offsets{form.deferred_count, a.n}, growing_offsets::count, a.capacity};
  return call_in(form, a, [&](auto /*n*/, const auto& options) {
    return lockstep::sort_pairs(a.input.column<int>(0), a.output.column<int>(0), a.input.column<int>(1),
                                a.output.column<int>(1), given, options, tune<Policy>...);
  });
}

void solve_segments(const arguments& a) {
  const growing_offsets offsets{nullptr, a.n};
  for (int number = 0; number < growing_offsets::count; ++number) {
    const reference::segment each{static_cast<std::size_t>(offsets[number]),
                                  static_cast<std::size_t>(offsets[number + 1])};
    reference::sort_pairs(each.of(a.from<int>(0)), each.of(a.to<int>(0)), each.of(a.from<int>(1)),
                          each.of(a.to<int>(1)));
  }
}

// From a few to more than a block selects.
std::int64_t k_for(const arguments& a) { return std::min<std::int64_t>(a.n, a.descending ? a.n % 100 : a.n % 5000); }

status find_top(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return top_k(a.input.column<int>(0), a.output.column<int>(0), a.output.column<int>(1), n, k_for(a), options);
  });
}

void solve_top(const arguments& a) {
  reference::top_k(a.from<int>(0), a.to<int>(0).first(k_for(a)), a.to<int>(1).first(k_for(a)));
}

}  // namespace

std::vector<operation> segmented_sorts() {
  return {{"segmented sort_pairs of i32",
           4,
           2,
           2,
           true,
           solve_segments,
           {{"default", sort_segments<>}, {"several levels", sort_segments<several_levels>}}},
          {"top_k of i32", 4, 1, 2, false, solve_top, {{"default", find_top}}}};
}

}  // namespace lockstep::abuse
