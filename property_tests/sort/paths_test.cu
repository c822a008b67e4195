// Each path that a policy can force. Small buckets give several rounds of partitions for few items.
#include "sort/subject.cuh"

namespace lockstep::testing {
namespace {

constexpr sort_policy small_buckets{.threads = 256, .items = 1, .path = sort_path::partitions, .bucket_items = 256};
constexpr sort_policy by_counting{.threads = 256, .items = 1, .path = sort_path::counting};

SORT_PROPERTY(sort_paths, partitioned_pairs, tuned<pairs_of<std::int64_t, opaque<12, 4>>, small_buckets>)
SORT_PROPERTY(sort_paths, partitioned_argsort, tuned<argsort_of<float, std::int32_t>, small_buckets>)
SORT_PROPERTY(sort_paths, counted_keys, tuned<keys_of<std::int16_t>, by_counting>)

#ifdef LOCKSTEP_FULL
constexpr sort_policy by_partitions{.path = sort_path::partitions};

SORT_PROPERTY(sort_paths, partitioned_bytes, tuned<pairs_of<std::uint8_t, opaque<3>>, small_buckets>)
SORT_PROPERTY(sort_paths, partitioned_i128, tuned<keys_of<__int128_t>, by_partitions>)
SORT_PROPERTY(sort_paths, partitioned_f64, tuned<pairs_of<double, std::int32_t>, by_partitions>)
#endif

}  // namespace
}  // namespace lockstep::testing
