// What the transform properties share.
#pragma once

#include <cstdint>
#include <tuple>

#include <lockstep/reference/transform.hpp>
#include <lockstep/testing.hpp>
#include <lockstep/transform.cuh>

namespace lockstep::testing {

// Runs, lines and tiles are small multiples of powers of two. `bytes` is the widest item's size.
inline std::int64_t draw_transform_size(std::int64_t bytes) {
  return draw_size({4, 16, 128, 256, 1024, 2048, 4096, 8192, 1536 * std::int64_t{multiprocessors()}},
                   most_bytes() / std::max<std::int64_t>(bytes, 4));
}

// Ranges that share one offset can be aligned together, and that is a path of its own.
class placements {
 public:
  [[nodiscard]] placement next() const { return are_alike_ ? first_ : placement::drawn(); }

 private:
  bool are_alike_ = draw_bool("one offset for all");
  placement first_ = placement::drawn();
};

}  // namespace lockstep::testing

// `check` is a template over the policy.
#define FOR_EACH_VARIANT(suite, check)                                                      \
  PROPERTY(suite, automatic) { check<transform_policy{}>(); }                               \
  PROPERTY(suite, for_each) { check<transform_policy{transform_variant::for_each}>(); }     \
  PROPERTY(suite, prefetch) { check<transform_policy{transform_variant::prefetch}>(); }     \
  PROPERTY(suite, vectorised) { check<transform_policy{transform_variant::vectorised}>(); } \
  PROPERTY(suite, bulk_copy) { check<transform_policy{transform_variant::bulk_copy}>(); }
