// The functions that the study times. The first four are BabelStream's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/tuple>
#include <utility>

#include "common/types.hpp"
#include "transform-variants/problem.hpp"

namespace lockstep::experiments {

template <class Input, int Arity, class Output = Input>
struct workload {
  using input = Input;
  using output = Output;
  static constexpr int arity = Arity;
  static constexpr bool is_in_place = false, has_predicate = false;

  static auto inputs_of(const transform_problem& problem) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return cuda::std::tuple{static_cast<const Input*>(problem.inputs[Index])...};
    }(std::make_index_sequence<Arity>{});
  }

  static Output* output_of(const transform_problem& problem) { return static_cast<Output*>(problem.output); }
};

template <class T>
struct mul : workload<T, 1> {
  __device__ T operator()(T a) const { return static_cast<T>(3 * a); }
};

template <class T>
struct add : workload<T, 2> {
  __device__ T operator()(T a, T b) const { return static_cast<T>(a + b); }
};

template <class T>
struct triad : workload<T, 2> {
  __device__ T operator()(T a, T b) const { return static_cast<T>(a + 3 * b); }
};

// Its first input is its output.
template <class T>
struct nstream : workload<T, 3> {
  static constexpr bool is_in_place = true;
  __device__ T operator()(T a, T b, T c) const { return static_cast<T>(a + b + 3 * c); }
};

// A chaotic map that stays bounded. Its steps are explicit fused multiply-adds, so every kernel rounds them alike.
struct heavy : workload<float, 1> {
  __device__ float operator()(float a) const {
    float x = a * 0x1p-10F;
#pragma unroll 16
    for (int step = 0; step < 128; ++step) x = fmaf(x, -x, 1.75F);
    return x;
  }
};

struct widen : workload<std::int8_t, 1, float> {
  __device__ float operator()(std::int8_t a) const { return 0.5F * static_cast<float>(a); }
};

template <class T>
struct mul_if : mul<T> {
  static constexpr bool has_predicate = true;
  struct predicate {
    __device__ bool operator()(T a) const { return a < 0; }
  };
};

inline bool is_babelstream(const std::string& function) {
  return function == "mul" || function == "add" || function == "triad" || function == "nstream";
}

// Calls visit with any of BabelStream's functions. The default build needs them all too, for the tuner's checks.
// The 128-bit integers are unsigned, so that they may wrap.
auto with_babelstream(const transform_problem& problem, auto visit) {
  return with_named_type<float, std::int8_t, std::int16_t, double, __uint128_t>(problem.type, [&]<class T>(T) {
    if (problem.function == "mul") return visit(mul<T>{});
    if (problem.function == "add") return visit(add<T>{});
    return problem.function == "triad" ? visit(triad<T>{}) : visit(nstream<T>{});
  });
}

// Calls visit with the row's function, and skips the row if this build leaves it out.
auto with_workload(const transform_problem& problem, auto visit) {
  if constexpr (!builds_one_type) {
    if (problem.function == "widen") return visit(widen{});
  }
#ifdef LOCKSTEP_FULL
  if (problem.function == "heavy") return visit(heavy{});
  if (problem.function == "mul_if") {
    return with_named_type<std::int8_t, float>(problem.type, [&]<class T>(T) { return visit(mul_if<T>{}); });
  }
  return with_babelstream(problem, visit);
#else
  if (problem.function != "triad") skip_types_not_built();
  return with_named_type<float>(problem.type, [&]<class T>(T) { return visit(triad<T>{}); });
#endif
}

}  // namespace lockstep::experiments
