// Maps keys to unsigned bits that sort in the right order, and extracts digits from them. Keys are mapped each time
// they are read and never rewritten, so they come out bit for bit.
#pragma once

#include <cstddef>
#include <cuda/std/tuple>
#include <type_traits>
#include <utility>

#include <lockstep/common/iterators.cuh>
#include <lockstep/common/numbers.cuh>
#include <lockstep/common/storage.cuh>

namespace lockstep::detail {

inline constexpr int digit_bits = 8;
inline constexpr int digit_values = 1 << digit_bits;

// The position and mask of one pass's digit.
struct digit_window {
  int shift;
  unsigned mask;
};

// The bits to sort by, cut into digits from the lowest up.
struct bit_range {
  int begin, end;

  [[nodiscard]] __host__ __device__ int passes() const { return (end - begin + digit_bits - 1) / digit_bits; }

  [[nodiscard]] __device__ digit_window window(int pass) const {
    const int shift = begin + pass * digit_bits;
    return {shift, (1U << smaller(end - shift, digit_bits)) - 1};
  }
};

// A map turns a number's bits into unsigned bits in sort order (CUB's "twiddling"). Signedness, float format and
// direction are run-time masks, so types of one size share kernels, and so do both directions.
template <class Bits>
struct integer_map {
  using bits = Bits;
  Bits flipped;

  __device__ Bits operator()(Bits raw) const { return static_cast<Bits>(raw ^ flipped); }
};

template <class Bits, bool NansAreEqual>
struct float_map {
  using bits = Bits;
  static constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1), all = static_cast<Bits>(~Bits{0});
  Bits flipped;
  Bits infinity;
  Bits of_nans;  // no number maps to 0 or to `all`

  __device__ Bits operator()(Bits raw) const {
    if (NansAreEqual && static_cast<Bits>(raw & ~sign) > infinity) return of_nans;
    // The test is `>` and not `>=`, so -0 maps to the same bits as +0.
    return static_cast<Bits>((raw | sign) ^ (raw > sign ? ~flipped : flipped));
  }
};

struct key_order {
  bool descending = false, nans_first = false;
};

template <number T, bool NansAreEqual>
__host__ __device__ auto map_for(key_order order) {
  using raw = unsigned_of<sizeof(T)>;
  constexpr auto all = static_cast<raw>(~raw{0});
  const raw direction = order.descending ? all : 0;
  if constexpr (floating<T>) {
    return float_map<raw, NansAreEqual>{direction, raw{float_format<T>::infinity}, order.nans_first ? raw{0} : all};
  } else {
    return integer_map<raw>{static_cast<raw>(direction ^ (is_signed<T> ? all - all / 2 : 0))};
  }
}

// A digit extractor has:
//   stored                 the key as the kernels move it
//   width                  the key's size in bits
//   digit(key, window)     one digit
//   all_bits(key)          for keys of up to 128 bits, all mapped bits as one unsigned `radix_key`
template <class Map>
struct number_digits {
  using stored = units<typename Map::bits, 1>;
  using radix_key = std::common_type_t<typename Map::bits, unsigned>;
  static constexpr int width = 8 * sizeof(stored);
  Map map;

  [[nodiscard]] __device__ unsigned digit(const stored& key, digit_window window) const {
    return static_cast<unsigned>(map(key.unit[0]) >> window.shift) & window.mask;
  }

  [[nodiscard]] __device__ radix_key all_bits(const stored& key) const { return map(key.unit[0]); }
};

template <class Digits>
inline constexpr bool is_integer_reader = false;

template <class Bits>
inline constexpr bool is_integer_reader<number_digits<integer_map<Bits>>> = true;

// Whether only -0 and +0 are equal and yet differ in their bits.
template <class Digits>
inline constexpr bool is_plain_float_reader = false;

template <class Bits>
inline constexpr bool is_plain_float_reader<number_digits<float_map<Bits, false>>> = true;

template <class Fields>
inline constexpr int width_of_fields = -1;

template <class... Fields>
  requires(number<std::remove_const_t<Fields>> && ...)
inline constexpr int width_of_fields<cuda::std::tuple<Fields&...>> = (0 + ... + static_cast<int>(8 * sizeof(Fields)));

// The digit extractor for a decomposed key: its fields' mapped bits, concatenated. A digit may span two fields.
template <class Key, class Decomposer, bool NansAreEqual>
struct field_digits {
  static_assert(!hides_result<Decomposer>,
                "lockstep: host code cannot see what this __device__ lambda returns; state it with `-> type`");
  using stored = stored_t<Key>;
  using fields = decltype(std::declval<Decomposer&>()(std::declval<Key&>()));
  static constexpr int width = width_of_fields<fields>;
  static_assert(width > 0, "lockstep: a decomposer returns a cuda::std::tuple of references to integers and floats");
  using radix_key = unsigned_of<(width <= 32 ? 4 : width <= 64 ? 8 : 16)>;
  mutable Decomposer decomposer;
  key_order order;

  [[nodiscard]] __device__ unsigned digit(const stored& bits, digit_window window) const {
    Key key = from_bits<Key>(bits);
    return gather<cuda::std::tuple_size_v<fields>>(decomposer(key), window.shift) & window.mask;
  }

  [[nodiscard]] __device__ radix_key all_bits(const stored& bits) const
    requires(width <= 128)
  {
    Key key = from_bits<Key>(bits);
    return join<cuda::std::tuple_size_v<fields>>(decomposer(key));
  }

 private:
  template <std::size_t Index>
  [[nodiscard]] __device__ auto mapped_field(const fields& all) const {
    using field = std::remove_cvref_t<cuda::std::tuple_element_t<Index, fields>>;
    return map_for<field, NansAreEqual>(order)(from_bits<unsigned_of<sizeof(field)>>(cuda::std::get<Index>(all)));
  }

  // Concatenates the first `Count` fields.
  template <std::size_t Count>
  [[nodiscard]] __device__ radix_key join(const fields& all) const {
    const auto last = mapped_field<Count - 1>(all);
    if constexpr (Count == 1) {
      return last;
    } else {
      return join<Count - 1>(all) << 8 * sizeof(last) | last;
    }
  }

  // The concatenation of the first `Count` fields, shifted right by `shift`. A negative `shift` shifts left.
  template <std::size_t Count>
  [[nodiscard]] __device__ unsigned gather(const fields& all, int shift) const {
    if constexpr (Count == 0) {
      return 0;
    } else {
      const auto mapped = mapped_field<Count - 1>(all);
      constexpr int field_width = 8 * sizeof(mapped);
      unsigned part = 0;
      if (shift >= 0 && shift < field_width) part = static_cast<unsigned>(mapped >> shift);
      if (shift < 0 && shift > -digit_bits) part = static_cast<unsigned>(mapped) << -shift;
      return part | gather<Count - 1>(all, shift - field_width);
    }
  }
};

// A key as one unsigned number, with the bits outside the range cleared.
template <class Digits>
struct key_reader {
  using radix_key = typename Digits::radix_key;
  Digits digits;
  radix_key mask;

  __host__ __device__ key_reader(const Digits& given, bit_range range)
      : digits(given), mask(bits_below(range.end) & ~bits_below(range.begin)) {}

  __device__ radix_key operator()(const typename Digits::stored& key) const { return digits.all_bits(key) & mask; }

 private:
  __host__ __device__ static radix_key bits_below(int end) {
    return end > 0 ? ~radix_key{0} >> (8 * sizeof(radix_key) - end) : 0;
  }
};

}  // namespace lockstep::detail
