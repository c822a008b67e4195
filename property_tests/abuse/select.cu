// The selections under abuse.
#include <lockstep/reference/select.hpp>
#include <lockstep/select.cuh>

#include "abuse/operation.hpp"

namespace lockstep::abuse {
namespace {

constexpr select_policy small_tiles{.threads = 64, .items = 3};

struct is_odd {
  __host__ __device__ bool operator()(unsigned x) const { return x % 2 != 0; }
};

template <auto... Policy>
status keep_odd(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::select_if(a.input.column<unsigned>(), a.output.column<unsigned>(), a.output.scalar<std::size_t>(),
                               n, is_odd{}, options, tune<Policy>...);
  });
}

void solve_keep_odd(const arguments& a) {
  *a.output.scalar<std::size_t>() = reference::select_if(a.from<unsigned>(), a.to<unsigned>(), is_odd{});
}

status odd_first(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::partition_if(a.input.column<unsigned>(), a.output.column<unsigned>(),
                                  a.output.scalar<std::size_t>(), n, is_odd{}, options);
  });
}

void solve_odd_first(const arguments& a) {
  *a.output.scalar<std::size_t>() = reference::partition_if(a.from<unsigned>(), a.to<unsigned>(), is_odd{});
}

status drop_repeats(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::unique(a.input.column<unsigned>(), a.output.column<unsigned>(), a.output.scalar<std::size_t>(), n,
                            options, tune<small_tiles>);
  });
}

void solve_drop_repeats(const arguments& a) {
  *a.output.scalar<std::size_t>() = reference::unique(a.from<unsigned>(), a.to<unsigned>());
}

status add_runs(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::reduce_by_key(a.input.column<unsigned>(0), a.output.column<unsigned>(0),
                                   a.input.column<unsigned>(1), a.output.column<unsigned>(1),
                                   a.output.scalar<std::size_t>(), n, cuda::std::plus<>{}, options);
  });
}

void solve_add_runs(const arguments& a) {
  *a.output.scalar<std::size_t>() = reference::reduce_by_key(a.from<unsigned>(0), a.to<unsigned>(0),
                                                             a.from<unsigned>(1), a.to<unsigned>(1), std::plus<>{});
}

}  // namespace

std::vector<operation> selections() {
  return {{"select_if of u32",
           4,
           1,
           1,
           true,
           solve_keep_odd,
           {{"default", keep_odd<>}, {"small tiles", keep_odd<small_tiles>}}},
          {"partition_if of u32", 4, 1, 1, false, solve_odd_first, {{"default", odd_first}}},
          {"unique of u32", 4, 1, 1, true, solve_drop_repeats, {{"small tiles", drop_repeats}}},
          {"reduce_by_key of u32", 4, 2, 2, false, solve_add_runs, {{"default", add_runs}}}};
}

}  // namespace lockstep::abuse
