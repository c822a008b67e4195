// sort_pairs and argsort under default policies: values of many shapes, and inputs that are not pointers.
#include "sort/subject.cuh"

namespace lockstep::testing {
namespace {

// Not trivially copyable, like a pair or a tuple.
struct copied_by_hand {
  std::uint32_t halves[2];

  __host__ __device__ copied_by_hand(const copied_by_hand& other) : halves{other.halves[0], other.halves[1]} {}
};

SORT_PROPERTY(sort_pairs, u8_with_1_byte, pairs_of<std::uint8_t, std::uint8_t>)
SORT_PROPERTY(sort_pairs, i32_with_4_bytes, pairs_of<std::int32_t, std::int32_t>)
SORT_PROPERTY(sort_pairs, f32_with_4_bytes, pairs_of<float, std::int32_t>)
SORT_PROPERTY(sort_pairs, i64_with_16_bytes, pairs_of<std::int64_t, opaque<16, 16>>)
SORT_PROPERTY(sort_pairs, u16_with_320_over_aligned_bytes, pairs_of<std::uint16_t, opaque<320, 64>>)
SORT_PROPERTY(sort_pairs, u32_with_8_bytes_through_iterators, pairs_of<std::uint32_t, double>::through_iterators)

SORT_PROPERTY(argsort, f32_into_i32, argsort_of<float, std::int32_t>)
SORT_PROPERTY(argsort, i16_into_u16, argsort_of<std::int16_t, std::uint16_t>)

#ifdef LOCKSTEP_FULL
SORT_PROPERTY(sort_pairs, i16_with_3_bytes, pairs_of<std::int16_t, opaque<3>>)
SORT_PROPERTY(sort_pairs, i8_with_a_copy_constructor, pairs_of<std::int8_t, copied_by_hand>)
SORT_PROPERTY(sort_pairs, i32_with_8_bytes, pairs_of<std::int32_t, std::int64_t>)
SORT_PROPERTY(sort_pairs, i32_with_12_bytes, pairs_of<std::int32_t, opaque<12, 4>>)
SORT_PROPERTY(sort_pairs, i32_with_16_unaligned_bytes, pairs_of<std::int32_t, opaque<16>>)
SORT_PROPERTY(sort_pairs, f64_with_671_bytes, pairs_of<double, opaque<671>>)
SORT_PROPERTY(sort_pairs, u128_with_2_bytes, pairs_of<__uint128_t, std::int16_t>)
SORT_PROPERTY(sort_pairs, half_with_512_bytes_through_iterators, pairs_of<__half, opaque<512, 512>>::through_iterators)
SORT_PROPERTY(argsort, u8_into_i64, argsort_of<std::uint8_t, std::int64_t>)
SORT_PROPERTY(argsort, i64_into_u32_through_an_iterator, argsort_of<std::int64_t, std::uint32_t>::through_iterators)
#endif

}  // namespace
}  // namespace lockstep::testing
