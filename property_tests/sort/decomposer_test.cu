// Keys of class type. Drawn bit ranges put digits across their fields.
#include <array>
#include <utility>

#include "sort/subject.cuh"

namespace lockstep::testing {
namespace {

struct scored {
  float score;
  std::uint32_t unlisted;
  std::int64_t id;

  struct fields {
    __host__ __device__ auto operator()(scored& key) const { return cuda::std::tie(key.score, key.id); }
  };
  struct members {
    auto operator()(scored& key) const { return cuda::std::tie(key.score, key.unlisted, key.id); }
  };
};

// Wider than any number, with more than 128 bits that count.
struct wide {
  wide() = delete;
  std::uint64_t low;
  std::int64_t high;
  __half middle;
  bool top;
  unsigned char unlisted[13];

  struct fields {
    __host__ __device__ auto operator()(wide& key) const {
      return cuda::std::tie(key.top, key.high, key.middle, key.low);
    }
  };
  struct members {
    auto operator()(wide& key) const { return cuda::std::tie(key.low, key.high, key.middle, key.top, key.unlisted); }
  };
};

// A seed picks five members' types, and with them the padding; which of them count; and in what order.
template <unsigned Seed>
struct random_layout {
  static constexpr unsigned pick(unsigned question, unsigned choices) {
    unsigned state = Seed * 16 + question;
    for (int round = 0; round < 3; ++round) state = (state ^ state >> 15) * 0x2c1b3c6dU + 1;
    return (state >> 16) % choices;
  }

  using types = std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, __nv_bfloat16, std::int32_t,
                           float, std::uint64_t, double>;
  template <unsigned Member>
  using type = std::tuple_element_t<pick(Member, std::tuple_size_v<types>), types>;

  static constexpr unsigned listed = 2 + pick(5, 4), start = pick(6, 5), step = 1 + pick(7, 4);

  type<0> a;
  type<1> b;
  type<2> c;
  type<3> d;
  type<4> e;

  struct members {
    __host__ __device__ auto operator()(random_layout& key) const {
      return cuda::std::tie(key.a, key.b, key.c, key.d, key.e);
    }
  };
  struct fields {
    template <unsigned... Field>
    __host__ __device__ static auto some(random_layout& key, std::integer_sequence<unsigned, Field...>) {
      return cuda::std::tie(cuda::std::get<(start + step * Field) % 5>(members{}(key))...);
    }
    __host__ __device__ auto operator()(random_layout& key) const {
      return some(key, std::make_integer_sequence<unsigned, listed>{});
    }
  };
};

constexpr sort_policy small_tiles{.threads = 256, .items = 2, .path = sort_path::stable};
constexpr sort_policy small_buckets{.threads = 256, .items = 2, .path = sort_path::partitions, .bucket_items = 512};

SORT_PROPERTY(sort_decomposed, float_then_i64, keys_of<scored>)
SORT_PROPERTY(sort_decomposed, float_then_i64_in_small_tiles, tuned<keys_of<scored>, small_tiles>)
SORT_PROPERTY(sort_decomposed, layout_2, tuned<argsort_of<random_layout<2>, std::int64_t>, small_buckets>)

#ifdef LOCKSTEP_FULL
SORT_PROPERTY(sort_decomposed, wide_with_4_bytes, pairs_of<wide, std::int32_t>)
SORT_PROPERTY(sort_decomposed, layout_1, tuned<keys_of<random_layout<1>>, small_tiles>)
SORT_PROPERTY(sort_decomposed, layout_3, keys_of<random_layout<3>>)
SORT_PROPERTY(sort_decomposed, layout_4, keys_of<random_layout<4>>::through_iterators)
SORT_PROPERTY(sort_decomposed, layout_5, pairs_of<random_layout<5>, opaque<3>>)
SORT_PROPERTY(sort_decomposed, layout_6, pairs_of<random_layout<6>, opaque<200, 8>>)
SORT_PROPERTY(sort_decomposed, layout_7, tuned<pairs_of<random_layout<7>, double>, small_tiles>)
SORT_PROPERTY(sort_decomposed, layout_8, tuned<keys_of<random_layout<8>>, small_buckets>)
#endif

}  // namespace
}  // namespace lockstep::testing
