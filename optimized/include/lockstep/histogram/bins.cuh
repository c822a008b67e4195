// Binners, which map an item to its bin, or to `bins` or more if it has none. All are exact: rounding never puts an
// item in a neighbouring bin.
#pragma once

#include <cmath>
#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>

#include <lockstep/reduce/exact_sum.cuh>

namespace lockstep::detail {

inline constexpr unsigned no_bin = UINT32_MAX;

// The result of a binner's optional fast path, guess(item): a few branch-free instructions that are sure of nearly
// every item.
struct bin_guess {
  unsigned bin;
  bool is_sure;
};

template <class Binner, class Item>
__device__ bin_guess guess_bin(Binner& binner, const Item& item) {
  if constexpr (requires { binner.guess(item); }) {
    return binner.guess(item);
  } else {
    return {binner(item), true};
  }
}

// Even bins of integers: (item - low) * bins / width, rounded down, by multiplying with a reciprocal.
template <class Item>
class integer_binner {
 public:
  // low < high, and they are less than 2^64 apart.
  integer_binner(unsigned bins, __int128_t low, __int128_t high)
      : low_(static_cast<std::uint64_t>(low)), width_(static_cast<std::uint64_t>(high - low)), bins_(bins) {
    using limits = cuda::std::numeric_limits<std::conditional_t<sizeof(Item) == 16, __int128_t, Item>>;
    const __int128_t first = larger<__int128_t>(low, is_signed<Item> ? limits::lowest() : 0),
                     last = smaller<__int128_t>(high - 1, limits::max());
    if (first <= last) first_ = static_cast<Item>(first), last_ = static_cast<Item>(last);
    // For ranges up to 2^32 the reciprocal is rounded up. Its error times the distance is then too small to reach the
    // next bin.
    const __uint128_t reciprocal = (__uint128_t{bins} << 64) / width_ + (is_narrow() ? 1 : 0);
    whole_ = static_cast<unsigned>(reciprocal >> 64), fraction_ = static_cast<std::uint64_t>(reciprocal);
  }

  __device__ unsigned operator()(Item item) const {
    return if_inside(item, is_narrow() ? in_narrow_range(item) : in_wide_range(item));
  }

  [[nodiscard]] __device__ bin_guess guess(Item item) const
    requires(sizeof(Item) <= 4)
  {
    return {if_inside(item, in_narrow_range(item)), is_narrow()};
  }

 private:
  [[nodiscard]] __host__ __device__ bool is_narrow() const { return width_ <= std::uint64_t{1} << 32; }

  [[nodiscard]] __device__ unsigned if_inside(Item item, unsigned bin) const {
    return item >= first_ && item <= last_ ? bin : no_bin;
  }

  [[nodiscard]] __device__ unsigned in_narrow_range(Item item) const {
    const std::uint32_t distance = static_cast<std::uint32_t>(item) - static_cast<std::uint32_t>(low_);
    const std::uint64_t lower = std::uint64_t{distance} * static_cast<std::uint32_t>(fraction_) >> 32;
    return distance * whole_ + static_cast<unsigned>((distance * (fraction_ >> 32) + lower) >> 32);
  }

  // Here the reciprocal is rounded down, so the product is the bin or the one before it, and one comparison corrects
  // that.
  [[nodiscard]] __device__ unsigned in_wide_range(Item item) const {
    const std::uint64_t distance = static_cast<std::uint64_t>(item) - low_;
    const auto bin = static_cast<unsigned>(__uint128_t{distance} * fraction_ >> 64);
    return __uint128_t{width_} * (bin + 1) <= __uint128_t{distance} * bins_ ? bin + 1 : bin;
  }

  std::uint64_t low_, width_, fraction_;
  unsigned bins_, whole_;
  Item first_ = 1, last_ = 0;
};

// Whether item >= low + edge * (high - low) / bins, in exact arithmetic on finite numbers.
__device__ inline bool reaches_edge(double item, unsigned edge, unsigned bins, double low, double high) {
  struct term {
    __int128_t value;  // below 2^84
    int position;
  };
  const auto times = [](double number, unsigned factor) {
    const fixed_addend parts(number);
    const __int128_t magnitude = __int128_t{parts.significand} * factor;
    return term{parts.negative ? -magnitude : magnitude, parts.position};
  };
  term first = times(item, bins), second = times(-low, bins - edge), third = times(-high, edge);
  const auto order = [](term& upper, term& lower) {
    const term was_upper = upper;
    if (upper.position < lower.position) upper = lower, lower = was_upper;
  };
  order(first, second), order(second, third), order(first, second);
  // Add from the largest exponent down. Once the sum would exceed 2^100, the remaining terms cannot change its sign.
  const auto add = [&](const term& next) {
    const int shift = smaller(first.position - next.position, 100);
    const __int128_t magnitude = first.value < 0 ? -first.value : first.value;
    if (magnitude >> (100 - shift) == 0) first = {first.value * (__int128_t{1} << shift) + next.value, next.position};
  };
  add(second), add(third);
  return first.value >= 0;
}

// The floating-point fast path: finds the edge nearest to an item, and on which side of it the item lies. It compares
// item * bins with edge * bins, which F holds exactly for most ranges, so one fused multiply-add gives the exact sign.
template <class F>
class nearest_edge {
  using limits = cuda::std::numeric_limits<F>;
  // Adding this rounds to an integer, and leaves it in the lowest bits.
  static constexpr F rounder = F{3} * (std::uint64_t{1} << (limits::digits - 2));

 public:
  nearest_edge(unsigned bins, double low, double high) {
    const double width = high - low, largest = bins * larger(larger(std::fabs(low), std::fabs(high)), width);
    const double error = 4 * largest * limits::epsilon();
    is_usable_ = largest < std::ldexp(1.0, limits::max_exponent - 30) &&
                 width > std::ldexp(1.0, limits::min_exponent + 70) && 2 * error < width;
    if (!is_usable_) return;
    bins_ = static_cast<F>(bins), scale_ = static_cast<F>(bins / width), shift_ = static_cast<F>(-low * bins / width);
    width_ = static_cast<F>(width), first_edge_ = static_cast<F>(bins * low);
    const double unit = std::ldexp(1.0, std::ilogb(largest) + 1 - limits::digits);
    const bool is_exact = std::fmod(low, unit) == 0 && std::fmod(high, unit) == 0;
    // With exact edges every result is sure. Under flush-to-zero, though, a subnormal item looks like an item on an
    // edge. This tolerance is then flushed to 0 too, which makes such items unsure.
    tolerance_ = is_exact ? -limits::denorm_min() : static_cast<F>(error);
  }

  // A bin that is not sure is off by at most 1.
  __device__ bin_guess operator()(F item) const {
    const F rounded = fmin(fmax(fma(item, scale_, shift_), F{0}), bins_) + rounder;
    const F side = fma(item, bins_, -fma(rounded - rounder, width_, first_edge_));
    const auto edge = static_cast<unsigned>(from_bits<unsigned_of<sizeof(F)>>(rounded) -
                                            from_bits<unsigned_of<sizeof(F)>>(F{rounder}));
    return {edge - (side < 0 ? 1 : 0), fabs(side) > tolerance_};
  }

  // False if the range is too extreme for F. No result is then sure, and the guessed bin is meaningless.
  [[nodiscard]] __device__ bool is_usable() const { return is_usable_; }

 private:
  F bins_ = 0, scale_ = 0, shift_ = 0, width_ = 0, first_edge_ = 0, tolerance_ = limits::infinity();
  bool is_usable_;
};

// Even bins of floating-point numbers. It tries float, then double, then exact integer arithmetic, until one is sure.
class float_binner {
 public:
  // Both are finite, and low < high.
  float_binner(unsigned bins, double low, double high)
      : in_floats_(bins, low, high), in_doubles_(bins, low, high), low_(low), high_(high), bins_(bins) {}

  template <number Item>
  [[nodiscard]] __device__ bin_guess guess(Item item) const {
    if constexpr (fits_float<Item>) {
      return in_floats_(convert<float>(item));
    } else {
      return in_doubles_(static_cast<double>(item));
    }
  }

  template <number Item>
  __device__ unsigned operator()(Item given) const {
    const double item = fits_float<Item> ? widen(convert<float>(given)) : convert<double>(given);
    if (!(item >= low_ && item < high_)) return no_bin;
    const bin_guess near = in_doubles_(item);
    if (near.is_sure) return near.bin;
    unsigned first = 0, last = bins_ - 1;
    if (in_doubles_.is_usable()) first = larger(near.bin + 1, 2U) - 2, last = smaller(near.bin + 1, last);
    while (first < last) {
      const unsigned middle = last - (last - first) / 2;
      if (reaches_edge(item, middle, bins_, low_, high_)) {
        first = middle;
      } else {
        last = middle - 1;
      }
    }
    return first;
  }

 private:
  nearest_edge<float> in_floats_;
  nearest_edge<double> in_doubles_;
  double low_, high_;
  unsigned bins_;
};

// edge <= item. Integers of any two types compare by value, and an integer beside a floating-point number as a double.
template <class Edge, class Item>
__device__ bool is_at_most(const Edge& edge, const Item& item) {
  if constexpr (integer<Edge> && integer<Item>) {
    if constexpr (is_signed<Edge> == is_signed<Item>) {
      return edge <= item;
    } else {
      using bits = unsigned_of<larger(sizeof(Edge), sizeof(Item))>;
      const bool as_unsigned = static_cast<bits>(edge) <= static_cast<bits>(item);
      if constexpr (is_signed<Edge>) return edge < 0 || as_unsigned;
      if constexpr (is_signed<Item>) return item >= 0 && as_unsigned;
    }
  } else if constexpr (number<Edge> && number<Item>) {
    using common = std::conditional_t<fits_float<Edge> && fits_float<Item>, float, double>;
    return convert<common>(edge) <= convert<common>(item);
  } else {
    return !(item < edge);
  }
}

// Bins between given edges, by binary search. The number of steps does not depend on the item, so warps do not diverge.
template <class Edges>
struct edge_binner {
  Edges edges;
  unsigned bins;

  template <class Item>
  __device__ unsigned operator()(const Item& item) {
    unsigned last_reached = 0;
    for (unsigned left = bins + 1; left > 1; left -= left / 2) {
      if (is_at_most(read_item(edges, last_reached + left / 2), item)) last_reached += left / 2;
    }
    return is_at_most(read_item(edges, 0), item) ? last_reached : no_bin;
  }
};

}  // namespace lockstep::detail
