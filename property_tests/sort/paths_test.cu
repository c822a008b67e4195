// Each path that a policy can force. For few items, small buckets give several rounds of partitions, slices that are
// taken in parts, and many groups.
#include "sort/subject.cuh"

namespace lockstep::testing {
namespace {

constexpr sort_policy small_buckets{.threads = 256, .items = 1, .path = sort_path::partitions, .bucket_items = 256};
constexpr sort_policy small_slices{.threads = 256, .items = 1, .path = sort_path::slices, .bucket_items = 256};
constexpr sort_policy small_groups{.threads = 256, .items = 1, .path = sort_path::prefixes, .bucket_items = 256};
constexpr sort_policy by_prefixes{.threads = 256, .items = 1, .path = sort_path::prefixes};
constexpr sort_policy small_tally{.threads = 256, .items = 1, .path = sort_path::tally, .bucket_items = 256};
constexpr sort_policy by_tally{.threads = 256, .items = 1, .path = sort_path::tally};
constexpr sort_policy by_counting{.threads = 256, .items = 1, .path = sort_path::counting};

SORT_PROPERTY(sort_paths, partitioned_pairs, tuned<pairs_of<std::int64_t, opaque<12, 4>>, small_buckets>)
SORT_PROPERTY(sort_paths, partitioned_argsort, tuned<argsort_of<float, std::int32_t>, small_buckets>)
SORT_PROPERTY(sort_paths, sliced_pairs, tuned<pairs_of<std::int64_t, opaque<12, 4>>, small_slices>)
SORT_PROPERTY(sort_paths, prefixed_floats, tuned<keys_of<float>, small_groups>)
SORT_PROPERTY(sort_paths, prefixed_i64, tuned<keys_of<std::int64_t>, by_prefixes>)
SORT_PROPERTY(sort_paths, tallied_floats, tuned<keys_of<float>, small_tally>)
SORT_PROPERTY(sort_paths, tallied_i64, tuned<keys_of<std::int64_t>, by_tally>)
SORT_PROPERTY(sort_paths, counted_keys, tuned<keys_of<std::int16_t>, by_counting>)

#ifdef LOCKSTEP_FULL
constexpr sort_policy by_partitions{.path = sort_path::partitions};

SORT_PROPERTY(sort_paths, sliced_argsort, tuned<argsort_of<float, std::int32_t>, small_slices>)
SORT_PROPERTY(sort_paths, sliced_bytes, tuned<pairs_of<std::uint8_t, opaque<3>>, small_slices>)
SORT_PROPERTY(sort_paths, partitioned_bytes, tuned<pairs_of<std::uint8_t, opaque<3>>, small_buckets>)
SORT_PROPERTY(sort_paths, partitioned_i128, tuned<keys_of<__int128_t>, by_partitions>)
SORT_PROPERTY(sort_paths, partitioned_f64, tuned<pairs_of<double, std::int32_t>, by_partitions>)
#endif

}  // namespace
}  // namespace lockstep::testing
