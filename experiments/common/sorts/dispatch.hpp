// From a sort_problem's run-time fields to the types of a call.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/sorts/sorts.hpp"
#include "common/types.hpp"

namespace lockstep::experiments {

// The two halves of cub_sort. Each has a file of its own, so that a full build compiles them side by side.
harness::variant cub_sort_keys(const std::string& name, const sort_problem& problem);
harness::variant cub_sort_pairs(const std::string& name, const sort_problem& problem);

template <class Key>
constexpr key_type key_type_of() {
  if (std::is_floating_point_v<Key>) return {key_kind::floating, sizeof(Key)};
  return {std::is_unsigned_v<Key> ? key_kind::unsigned_integer : key_kind::signed_integer, sizeof(Key)};
}

template <class... Keys>
auto with_key_among(key_type key, auto visit) {
  return with_matching_type<Keys...>([key]<class Key>(Key) { return key == key_type_of<Key>(); }, visit);
}

// Calls visit(Key{}) for any key type. The default build needs them all too, for the tuner's inputs and checks.
auto with_any_key(key_type key, auto visit) {
  return with_key_among<std::int32_t, std::int8_t, std::int16_t, std::uint32_t, std::int64_t, __int128_t, float,
                        double>(key, visit);
}

// The next three call visit for the types that this build sorts, and skip the row for others.
harness::variant with_key_type(const sort_problem& problem, auto visit) {
#ifdef LOCKSTEP_FULL
  return with_any_key(problem.key, visit);
#else
  return with_key_among<std::int32_t, float>(problem.key, visit);
#endif
}

harness::variant with_argsort_key([[maybe_unused]] const sort_problem& problem, [[maybe_unused]] auto visit) {
#ifdef LOCKSTEP_FULL
  return with_key_among<std::int32_t, std::int64_t, float>(problem.key, visit);
#else
  skip_types_not_built();
#endif
}

harness::variant with_pair_types(const sort_problem& problem, auto visit) {
  const auto is = [&]<class Key>(Key, std::size_t value_bytes) {
    return problem.key == key_type_of<Key>() && problem.value_bytes == value_bytes;
  };
  if (is(std::int32_t{}, 4)) return visit(std::int32_t{}, std::int32_t{});
#ifdef LOCKSTEP_FULL
  if (is(std::int32_t{}, 8)) return visit(std::int32_t{}, std::int64_t{});
  if (is(std::int32_t{}, 16)) return visit(std::int32_t{}, __int128_t{});
  if (is(std::int64_t{}, 4)) return visit(std::int64_t{}, std::int32_t{});
  if (is(std::int64_t{}, 8)) return visit(std::int64_t{}, std::int64_t{});
  if (is(std::int64_t{}, 16)) return visit(std::int64_t{}, __int128_t{});
  if (is(float{}, 4)) return visit(float{}, std::int32_t{});
  if (is(std::int8_t{}, 4)) return visit(std::int8_t{}, std::int32_t{});
  if (is(std::int16_t{}, 4)) return visit(std::int16_t{}, std::int32_t{});
#endif
  skip_types_not_built();
}

}  // namespace lockstep::experiments
