// From a sum_problem's run-time fields to the types of a call.
#pragma once

#include <cuda/std/complex>

#include <cstdint>
#include <type_traits>

#include "common/sums/sums.hpp"
#include "common/types.hpp"

namespace lockstep::experiments {

// Calls visit(T{}).
harness::variant with_item_type(const std::string& type, auto visit) {
#ifdef LOCKSTEP_FULL
  if (type == "C32") return visit(cuda::std::complex<float>{});
  return with_named_type<std::int32_t, double, std::int8_t, std::int16_t, std::int64_t, __int128_t, float>(type, visit);
#else
  return with_named_type<std::int32_t, double>(type, visit);
#endif
}

template <determinism_level Level>
using level_constant = std::integral_constant<determinism_level, Level>;

template <class T>
concept has_atomic_add = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

// Calls visit(T{}, n, level), where n is the count or a pointer to it. Only what some study measures is compiled.
harness::variant with_types(const sum_problem& problem, count_on where, auto visit) {
  using enum determinism_level;
  if (problem.level == gpu_to_gpu) {
    if (where == count_on::device || !problem.wide_count)
      throw std::logic_error("exact sums take a host's 64-bit count");
    return with_named_type<float, double>(
        problem.type, [&](auto zero) { return visit(zero, problem.items, level_constant<gpu_to_gpu>{}); });
  }
  return with_item_type(problem.type, [&]<class T>(T zero) {
    const auto with_count = [&]<class Count>(Count items, auto level) {
      if (where == count_on::host) return visit(zero, items, level);
      return visit(zero, static_cast<const Count*>(problem.device_count), level);
    };
    const auto with_level = [&](auto level) {
      if constexpr (!builds_one_type) {
        if (!problem.wide_count) return with_count(static_cast<std::int32_t>(problem.items), level);
      }
      return with_count(problem.items, level);
    };
    if constexpr (has_atomic_add<T>) {
      if (problem.level == not_guaranteed) return with_level(level_constant<not_guaranteed>{});
    }
    if (problem.level != run_to_run) throw std::logic_error("there is no not_guaranteed sum of " + problem.type);
    return with_level(level_constant<run_to_run>{});
  });
}

}  // namespace lockstep::experiments
