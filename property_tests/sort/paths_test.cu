// Each path that a policy can force. Small tiles, buckets and fan-outs give the sample sort several levels for few
// items, and the one-level sample sort buckets that it takes in parts.
#include "sort/subject.cuh"

namespace lockstep::testing {
namespace {

constexpr sort_policy many_levels{
    .threads = 256, .items = 1, .path = sort_path::partitions, .bucket_items = 256, .fan_out = 8};
constexpr sort_policy two_levels{
    .threads = 256, .items = 4, .path = sort_path::partitions, .bucket_items = 700, .fan_out = 4};
constexpr sort_policy overflowing{
    .threads = 288, .items = 1, .path = sort_path::partitions, .bucket_items = 256, .bucket_percent = 250};
constexpr sort_policy in_huge_buckets{.path = sort_path::partitions, .bucket_items = 256, .bucket_percent = 100'000};
constexpr sort_policy small_slices{.threads = 256, .items = 1, .path = sort_path::slices, .bucket_items = 256};
constexpr sort_policy by_counting{.threads = 256, .items = 1, .path = sort_path::counting};
constexpr sort_policy small_passes{.threads = 256, .items = 2, .path = sort_path::stable};

SORT_PROPERTY(sort_paths, partitioned_pairs, tuned<pairs_of<std::int64_t, opaque<12, 4>>, many_levels>)
SORT_PROPERTY(sort_paths, partitioned_argsort, tuned<argsort_of<float, std::int32_t>, two_levels>)
SORT_PROPERTY(sort_paths, partitioned_keys, tuned<keys_of<std::int64_t>, many_levels>)
SORT_PROPERTY(sort_paths, overflowing_argsort, tuned<argsort_of<float, std::int32_t>, overflowing>)
SORT_PROPERTY(sort_paths, overflowing_pairs, tuned<pairs_of<std::int64_t, opaque<12, 4>>, overflowing>)
SORT_PROPERTY(sort_paths, pairs_in_huge_buckets, tuned<pairs_of<std::int32_t, std::int32_t>, in_huge_buckets>)
SORT_PROPERTY(sort_paths, i128_in_huge_buckets, tuned<keys_of<__int128_t>, in_huge_buckets>)
SORT_PROPERTY(sort_paths, sliced_pairs, tuned<pairs_of<std::int64_t, opaque<12, 4>>, small_slices>)
SORT_PROPERTY(sort_paths, counted_keys, tuned<keys_of<std::int16_t>, by_counting>)
SORT_PROPERTY(sort_paths, packable_pairs, tuned<pairs_of<std::int64_t, std::int32_t>, small_passes>)
SORT_PROPERTY(sort_paths, packable_argsort, tuned<argsort_of<double, std::int32_t>, small_passes>)

CASE(sort_paths, no_bucket_shrinks_to_nothing_on_a_small_gpu) {
  using namespace lockstep::detail;
  device_info device{};
  device.multiprocessors = 1;
  device.shared_bytes_per_block = 64 << 10;
  for (int asked = radix_shape::min_bucket; asked <= 8192; ++asked) {
    radix_tuning tuned;
    tuned.small_bucket = tuned.large_bucket = asked;
    const radix_plan plan = make_radix_plan({8, 40, 8, 4}, 1'000'000, device, tuned, block::rank_method::atomic);
    REQUIRE(plan.shape.bucket >= radix_shape::min_bucket);
  }
}

#ifdef LOCKSTEP_FULL
constexpr sort_policy by_partitions{.path = sort_path::partitions};

SORT_PROPERTY(sort_paths, sliced_argsort, tuned<argsort_of<float, std::int32_t>, small_slices>)
SORT_PROPERTY(sort_paths, sliced_bytes, tuned<pairs_of<std::uint8_t, opaque<3>>, small_slices>)
SORT_PROPERTY(sort_paths, partitioned_bytes, tuned<pairs_of<std::uint8_t, opaque<3>>, many_levels>)
SORT_PROPERTY(sort_paths, partitioned_i128, tuned<keys_of<__int128_t>, many_levels>)
SORT_PROPERTY(sort_paths, partitioned_halves, tuned<pairs_of<__half, std::int32_t>, by_partitions>)
#endif

}  // namespace
}  // namespace lockstep::testing
