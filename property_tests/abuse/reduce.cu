// The reductions under abuse.
#include <lockstep/reduce.cuh>
#include <lockstep/reference/reduce.hpp>

#include "abuse/operation.hpp"

namespace lockstep::abuse {
namespace {

constexpr reduce_policy small_blocks{.threads = 64, .loads = 1, .blocks_per_multiprocessor = 4};

template <auto... Policy>
status wide_sum(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::sum(a.input.column<std::uint32_t>(), a.output.scalar<std::uint64_t>(), n, options,
                         tune<Policy>...);
  });
}

void solve_wide_sum(const arguments& a) {
  *a.output.scalar<std::uint64_t>() = reference::sum<std::uint64_t>(a.from<std::uint32_t>());
}

status exact_sum(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::sum(a.input.column<float>(), a.output.scalar<float>(), n, options, determinism::gpu_to_gpu);
  });
}

void solve_exact_sum(const arguments& a) { *a.output.scalar<float>() = reference::sum(a.from<float>()); }

template <auto... Policy>
status least(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::arg_min(a.input.column<float>(), a.output.scalar<float>(), a.output.scalar<std::int64_t>(1), n,
                             options, tune<Policy>...);
  });
}

void solve_least(const arguments& a) {
  const auto [value, index] = reference::arg_min(a.from<float>());
  *a.output.scalar<float>() = value;
  *a.output.scalar<std::int64_t>(1) = index;
}

}  // namespace

std::vector<operation> reductions() {
  constexpr std::uint64_t finite_floats = 0xbfffffff'bfffffff;
  return {
      {"sum of u32",
       4,
       1,
       0,
       false,
       solve_wide_sum,
       {{"default", wide_sum<>},
        {"small blocks", wide_sum<small_blocks>},
        {"two launches", wide_sum<reduce_policy{.finish = reduce_finish::two_launches}>},
        {"atomic", wide_sum<reduce_policy{.finish = reduce_finish::atomic}>}}},
      {"exact sum of f32", 4, 1, 0, false, solve_exact_sum, {{"default", exact_sum}}, finite_floats},
      {"arg_min of f32", 4, 1, 0, false, solve_least, {{"default", least<>}, {"small blocks", least<small_blocks>}}}};
}

}  // namespace lockstep::abuse
