// sort_keys on every built-in key, under default policies. Integers of one size share their kernels.
#include "sort/subject.cuh"

namespace lockstep::testing {
namespace {

SORT_PROPERTY(sort_keys, char_keys, keys_of<char>)
SORT_PROPERTY(sort_keys, u16_keys, keys_of<std::uint16_t>)
SORT_PROPERTY(sort_keys, u32_keys, keys_of<std::uint32_t>)
SORT_PROPERTY(sort_keys, i64_keys, keys_of<std::int64_t>)
SORT_PROPERTY(sort_keys, i128_keys, keys_of<__int128_t>)
SORT_PROPERTY(sort_keys, f64_keys, keys_of<double>)

#ifdef LOCKSTEP_FULL
SORT_PROPERTY(sort_keys, bool_keys, keys_of<bool>)
SORT_PROPERTY(sort_keys, half_keys, keys_of<__half>)
SORT_PROPERTY(sort_keys, bfloat16_keys, keys_of<__nv_bfloat16>)
SORT_PROPERTY(sort_keys, u128_keys, keys_of<__uint128_t>)
SORT_PROPERTY(sort_keys, u64_keys, keys_of<std::uint64_t>)
SORT_PROPERTY(sort_keys, i8_keys, keys_of<std::int8_t>)
SORT_PROPERTY(sort_keys, u8_keys, keys_of<std::uint8_t>)
SORT_PROPERTY(sort_keys, i16_keys, keys_of<std::int16_t>)
SORT_PROPERTY(sort_keys, i32_keys, keys_of<std::int32_t>)
SORT_PROPERTY(sort_keys, f32_keys, keys_of<float>)
SORT_PROPERTY(sort_keys, u16_keys_through_an_iterator, keys_of<std::uint16_t>::through_iterators)
#endif

}  // namespace
}  // namespace lockstep::testing
