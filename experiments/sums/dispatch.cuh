// From a sum_problem's run-time fields to the types of a call.
#pragma once

#include <cuda/std/complex>

#include <cstdint>
#include <type_traits>

#include "named_types.hpp"
#include "sums/sums.hpp"

namespace lockstep::experiments {

// Calls visit(T{}).
harness::variant with_item_type(const std::string& type, auto visit) {
  if (type == "I32") return visit(std::int32_t{});
  if (type == "F64") return visit(double{});
#ifdef LOCKSTEP_FULL
  if (type == "I8") return visit(std::int8_t{});
  if (type == "I16") return visit(std::int16_t{});
  if (type == "I64") return visit(std::int64_t{});
  if (type == "I128") return visit(__int128_t{});
  if (type == "F32") return visit(float{});
  if (type == "C32") return visit(cuda::std::complex<float>{});
#endif
  skip_types_not_built();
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
    if (problem.type == "F32") return visit(float{}, problem.items, level_constant<gpu_to_gpu>{});
    if (problem.type == "F64") return visit(double{}, problem.items, level_constant<gpu_to_gpu>{});
    throw std::logic_error("there is no exact sum of " + problem.type);
  }
  return with_item_type(problem.type, [&]<class T>(T zero) {
    const auto with_count = [&]<class Count>(Count items, auto level) {
      if (where == count_on::host) return visit(zero, items, level);
      return visit(zero, static_cast<const Count*>(problem.device_count), level);
    };
    const auto with_level = [&](auto level) {
      if (problem.wide_count) return with_count(problem.items, level);
      return with_count(static_cast<std::int32_t>(problem.items), level);
    };
    if constexpr (has_atomic_add<T>) {
      if (problem.level == not_guaranteed) return with_level(level_constant<not_guaranteed>{});
    }
    if (problem.level != run_to_run) throw std::logic_error("there is no not_guaranteed sum of " + problem.type);
    return with_level(level_constant<run_to_run>{});
  });
}

}  // namespace lockstep::experiments
