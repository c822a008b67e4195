// CUDA's barriers and warp collectives.
#pragma once

#include <device_launch_parameters.h>

#include <concepts>

#include <lockstep/simulator/engine.hpp>

namespace lockstep::detail::engine {

LOCKSTEP_DETAIL_INTRINSIC unsigned thread_rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// A shuffle stays within groups of `width` lanes.
struct lane_group {
  unsigned lane, first, last;
};

LOCKSTEP_DETAIL_INTRINSIC lane_group group_of_width(int width) {
  const unsigned lane = thread_rank() % 32;
  const unsigned within = static_cast<unsigned>(width - 1) % 32;
  return {lane, lane & ~within, lane | within};
}

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T shuffle(unsigned mask, T value, unsigned source) {
  return from_bits<T>(warp_collective(collective::shuffle, mask, to_bits(value), source));
}

template <std::integral T>
LOCKSTEP_DETAIL_INTRINSIC auto reduce_lanes(collective kind, unsigned mask, T value) {
  static_assert(sizeof(T) <= 4, "warp reductions take 32-bit integers");
  return static_cast<decltype(+value)>(
      warp_collective(kind, mask, static_cast<std::uint64_t>(static_cast<std::int64_t>(value))));
}

}  // namespace lockstep::detail::engine

LOCKSTEP_DETAIL_INTRINSIC void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  lockstep::detail::engine::block_barrier(false, file, line);
}

LOCKSTEP_DETAIL_INTRINSIC int __syncthreads_count(int predicate, const char* file = __builtin_FILE(),
                                                  int line = __builtin_LINE()) {
  return lockstep::detail::engine::block_barrier(predicate != 0, file, line).yes;
}

LOCKSTEP_DETAIL_INTRINSIC int __syncthreads_or(int predicate, const char* file = __builtin_FILE(),
                                               int line = __builtin_LINE()) {
  return __syncthreads_count(predicate, file, line) != 0 ? 1 : 0;
}

LOCKSTEP_DETAIL_INTRINSIC int __syncthreads_and(int predicate, const char* file = __builtin_FILE(),
                                                int line = __builtin_LINE()) {
  const auto votes = lockstep::detail::engine::block_barrier(predicate != 0, file, line);
  return votes.yes == votes.threads ? 1 : 0;
}

LOCKSTEP_DETAIL_INTRINSIC void __syncwarp(unsigned mask = ~0U) {
  lockstep::detail::engine::warp_collective(lockstep::detail::engine::collective::sync, mask);
}

LOCKSTEP_DETAIL_INTRINSIC unsigned __activemask() { return lockstep::detail::engine::active_lanes(); }

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  const auto [lane, first, last] = lockstep::detail::engine::group_of_width(width);
  return lockstep::detail::engine::shuffle(mask, value, first | (static_cast<unsigned>(source) & (last - first)));
}

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const auto [lane, first, last] = lockstep::detail::engine::group_of_width(width);
  return lockstep::detail::engine::shuffle(mask, value, lane >= first + delta % 32 ? lane - delta % 32 : lane);
}

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const auto [lane, first, last] = lockstep::detail::engine::group_of_width(width);
  return lockstep::detail::engine::shuffle(mask, value, lane + delta % 32 <= last ? lane + delta % 32 : lane);
}

template <class T>
LOCKSTEP_DETAIL_INTRINSIC T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32) {
  const auto [lane, first, last] = lockstep::detail::engine::group_of_width(width);
  const unsigned source = lane ^ (static_cast<unsigned>(lane_mask) % 32);
  return lockstep::detail::engine::shuffle(mask, value, source <= last ? source : lane);
}

#define LOCKSTEP_DETAIL_VOTE(result, name, kind)                                         \
  LOCKSTEP_DETAIL_INTRINSIC result name(unsigned mask, int predicate) {                  \
    using namespace lockstep::detail::engine;                                            \
    return static_cast<result>(warp_collective(collective::kind, mask, predicate != 0)); \
  }
LOCKSTEP_DETAIL_VOTE(unsigned, __ballot_sync, ballot)
LOCKSTEP_DETAIL_VOTE(int, __all_sync, all)
LOCKSTEP_DETAIL_VOTE(int, __any_sync, any)
LOCKSTEP_DETAIL_VOTE(int, __uni_sync, uniform)
#undef LOCKSTEP_DETAIL_VOTE

template <class T>
LOCKSTEP_DETAIL_INTRINSIC unsigned __match_any_sync(unsigned mask, T value) {
  using namespace lockstep::detail::engine;
  return static_cast<unsigned>(warp_collective(collective::match_any, mask, to_bits(value)));
}

template <class T>
LOCKSTEP_DETAIL_INTRINSIC unsigned __match_all_sync(unsigned mask, T value, int* all_equal) {
  using namespace lockstep::detail::engine;
  const auto lanes = static_cast<unsigned>(warp_collective(collective::match_all, mask, to_bits(value)));
  *all_equal = lanes != 0 ? 1 : 0;
  return lanes;
}

#define LOCKSTEP_DETAIL_REDUCE(name, type, kind)                                                            \
  LOCKSTEP_DETAIL_INTRINSIC type name(unsigned mask, type value) {                                          \
    return lockstep::detail::engine::reduce_lanes(lockstep::detail::engine::collective::kind, mask, value); \
  }
LOCKSTEP_DETAIL_REDUCE(__reduce_add_sync, int, add)
LOCKSTEP_DETAIL_REDUCE(__reduce_min_sync, int, min)
LOCKSTEP_DETAIL_REDUCE(__reduce_max_sync, int, max)
LOCKSTEP_DETAIL_REDUCE(__reduce_add_sync, unsigned, add)
LOCKSTEP_DETAIL_REDUCE(__reduce_min_sync, unsigned, min)
LOCKSTEP_DETAIL_REDUCE(__reduce_max_sync, unsigned, max)
LOCKSTEP_DETAIL_REDUCE(__reduce_and_sync, unsigned, bit_and)
LOCKSTEP_DETAIL_REDUCE(__reduce_or_sync, unsigned, bit_or)
LOCKSTEP_DETAIL_REDUCE(__reduce_xor_sync, unsigned, bit_xor)
#undef LOCKSTEP_DETAIL_REDUCE
