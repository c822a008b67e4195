// The built-in number types, half and bfloat16 among them, and conversions between them.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lockstep::detail {

template <class T, class... Types>
concept one_of = (std::same_as<T, Types> || ...);

// std::integral leaves out the 128-bit types in strict C++.
template <class T>
concept integer = std::integral<T> || one_of<T, __int128_t, __uint128_t>;

template <class T>
concept small_float = one_of<T, __half, __nv_bfloat16>;

template <class T>
concept floating = one_of<T, float, double> || small_float<T>;

template <class T>
concept number = integer<T> || floating<T>;

template <integer T>
inline constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(1);

template <std::size_t Bytes>
using unsigned_of = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<
        Bytes == 2, std::uint16_t,
        std::conditional_t<Bytes == 4, std::uint32_t, std::conditional_t<Bytes == 8, std::uint64_t, __uint128_t>>>>;

template <floating T>
struct float_format {
  using bits = unsigned_of<sizeof(T)>;
  static constexpr int exponent_bits = sizeof(T) == 8 ? 11 : std::same_as<T, __half> ? 5 : 8;
  static constexpr int fraction_bits = 8 * sizeof(T) - 1 - exponent_bits;
  static constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
  static constexpr bits infinity = ((bits{1} << exponent_bits) - 1) << fraction_bits;
  static constexpr bits nan = infinity | bits{1} << (fraction_bits - 1);
  // The smallest subnormal is 2 to this power.
  static constexpr int least_exponent = 2 - (1 << (exponent_bits - 1)) - fraction_bits;
};

// A static_cast that also works where half's and bfloat16's own conversions are switched off, as PyTorch does.
template <class To, class From>
__host__ __device__ To convert(const From& value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (std::same_as<From, __half> && number<To>) {
    return convert<To>(__half2float(value));
  } else if constexpr (std::same_as<From, __nv_bfloat16> && number<To>) {
    return convert<To>(__bfloat162float(value));
  } else if constexpr (std::same_as<To, __half> && number<From>) {
    return __double2half(static_cast<double>(value));
  } else if constexpr (std::same_as<To, __nv_bfloat16> && number<From>) {
    return __double2bfloat16(static_cast<double>(value));
  } else {
    return static_cast<To>(value);
  }
}

// min and max for host and device code. Those two names belong to the public reductions.
template <class T>
__host__ __device__ constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
__host__ __device__ constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

// Division rounded up, without overflow. `count` must not be negative.
template <class T>
__host__ __device__ constexpr T divide_up(T count, std::type_identity_t<T> divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

// Converts any integer to an int64: negative values become -1, and values above INT64_MAX become INT64_MAX.
template <integer T>
__host__ __device__ constexpr std::int64_t saturate(T value) {
  if constexpr (is_signed<T>) {
    if (value < 0) return -1;
  }
  return static_cast<__uint128_t>(value) > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(value);
}

}  // namespace lockstep::detail
