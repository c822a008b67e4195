// Unusual policies, and each ranking method. Small tiles also give many blocks for few items.
#include "sort/subject.cuh"

namespace lockstep::testing {
namespace {

using enum sort_ranking;
constexpr sort_policy by_ballot{.threads = 256, .items = 2, .ranking = ballot, .path = sort_path::stable};
constexpr sort_policy by_match{.threads = 256, .items = 2, .ranking = ballot, .path = sort_path::partitions};
constexpr sort_policy odd_block{.threads = 288, .items = 3, .path = sort_path::stable};
constexpr sort_policy by_atomic_add{
    .threads = 320, .items = 1, .ranking = checked_atomic_add, .ring_slots = 64, .path = sort_path::stable};
constexpr sort_policy largest_block{.threads = 1024, .items = 1, .path = sort_path::stable};
constexpr sort_policy small_ring{.ring_slots = 64};

SORT_PROPERTY(sort_policy, ballot_pairs, tuned<pairs_of<float, std::int32_t>, by_ballot>)
SORT_PROPERTY(sort_policy, ballot_argsort, tuned<argsort_of<float, std::int32_t>, by_match>)
SORT_PROPERTY(sort_policy, odd_block_keys, tuned<keys_of<std::int32_t>, odd_block>)
SORT_PROPERTY(sort_policy, atomic_add_pairs, tuned<pairs_of<std::uint32_t, std::int64_t>, by_atomic_add>)
SORT_PROPERTY(sort_policy, largest_block_keys, tuned<keys_of<std::int16_t>, largest_block>)
SORT_PROPERTY(sort_policy, low_memory_keys, tuned<keys_of<std::uint32_t>, low_memory>)
SORT_PROPERTY(sort_policy, ids_with_4_bytes, tuned<pairs_of<std::int64_t, std::int32_t>, small_ring>)

#ifdef LOCKSTEP_FULL
constexpr sort_policy many_items{.threads = 256, .items = 37, .ranking = ballot};
constexpr sort_policy only_threads{.threads = 992};
constexpr sort_policy only_items{.items = 1};
constexpr sort_policy only_ranking{.ranking = ballot};

SORT_PROPERTY(sort_policy, many_items_keys, tuned<keys_of<std::uint8_t>, many_items>)
SORT_PROPERTY(sort_policy, only_threads_keys, tuned<keys_of<double>, only_threads>)
SORT_PROPERTY(sort_policy, only_items_pairs, tuned<pairs_of<std::int64_t, opaque<100, 4>>, only_items>)
SORT_PROPERTY(sort_policy, only_ranking_pairs, tuned<pairs_of<std::int32_t, std::int32_t>, only_ranking>)
SORT_PROPERTY(sort_policy, low_memory_pairs, tuned<pairs_of<std::uint8_t, std::uint8_t>, low_memory>)
#endif

}  // namespace
}  // namespace lockstep::testing
