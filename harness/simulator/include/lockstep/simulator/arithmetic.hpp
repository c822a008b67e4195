// CUDA's integer and floating-point intrinsics, and its global min and max.
#pragma once

// nvcc declares these in the global namespace for every file.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <vector_types.h>

#include <bit>
#include <cstdint>
#include <limits>

namespace lockstep::detail::engine {

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

// c plus the products of the Part-sized fields of a with the bytes of b.
template <class Part, class Byte, class T>
T dot_product(T a, unsigned b, T c) {
  auto sum = static_cast<unsigned>(c);
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i) {
    const auto part = static_cast<Part>(static_cast<unsigned>(a) >> (8 * sizeof(Part) * i));
    sum += static_cast<unsigned>(part * static_cast<Byte>(b >> (8 * i)));
  }
  return static_cast<T>(sum);
}

inline std::uint64_t joined(unsigned low, unsigned high) { return (std::uint64_t{high} << 32) | low; }

// The GPU's conversion of a whole number: it saturates.
template <class Integer>
Integer saturated(double whole) {
  using limits = std::numeric_limits<Integer>;
  if (std::isnan(whole)) return 0;
  if (whole <= static_cast<double>(limits::min())) return limits::min();
  return whole >= static_cast<double>(limits::max()) ? limits::max() : static_cast<Integer>(whole);
}

}  // namespace lockstep::detail::engine

// Bits.

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clz(int x) { return std::countl_zero(static_cast<unsigned>(x)); }
inline int __clzll(long long x) { return std::countl_zero(static_cast<unsigned long long>(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  x = ((x & 0x5555555555555555) << 1) | ((x >> 1) & 0x5555555555555555);
  x = ((x & 0x3333333333333333) << 2) | ((x >> 2) & 0x3333333333333333);
  return __builtin_bswap64(((x & 0x0f0f0f0f0f0f0f0f) << 4) | ((x >> 4) & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned x) { return static_cast<unsigned>(__brevll(x) >> 32); }

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const std::uint64_t bytes = lockstep::detail::engine::joined(x, y);
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    result |= static_cast<unsigned>((bytes >> (8 * ((selector >> (4 * i)) & 7))) & 0xff) << (8 * i);
  }
  return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>((lockstep::detail::engine::joined(low, high) << (shift < 32 ? shift : 32)) >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(lockstep::detail::engine::joined(low, high) >> (shift < 32 ? shift : 32));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

// The position of the offset-th set bit from `base`, upwards or downwards, or ~0 if there is none.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return ((mask >> base) & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned position = base; position < 32; position += static_cast<unsigned>(step)) {
    if (((mask >> position) & 1) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return ~0U;
}

// Integer products.

inline int __mulhi(int a, int b) { return static_cast<int>((std::int64_t{a} * b) >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>((std::uint64_t{a} * b) >> 32); }
inline long long __mul64hi(long long a, long long b) {
  return static_cast<long long>((lockstep::detail::engine::int128{a} * b) >> 64);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>((lockstep::detail::engine::uint128{a} * b) >> 64);
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) { return static_cast<int>(std::int64_t{(a << 8) >> 8} * ((b << 8) >> 8)); }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return (a < b ? b - a : a - b) + c; }
inline unsigned __sad(int a, int b, unsigned c) {
  return __usad(static_cast<unsigned>(a) ^ 0x80000000, static_cast<unsigned>(b) ^ 0x80000000, c);
}

#define LOCKSTEP_DETAIL_DOT(name, word, vector_a, vector_b, part, byte, shift)                           \
  inline word name(word a, word b, word c) {                                                             \
    return lockstep::detail::engine::dot_product<part, byte>(a, static_cast<unsigned>(b) >> (shift), c); \
  }                                                                                                      \
  inline word name(vector_a a, vector_b b, word c) { return name(std::bit_cast<word>(a), std::bit_cast<word>(b), c); }
LOCKSTEP_DETAIL_DOT(__dp4a, int, char4, char4, std::int8_t, std::int8_t, 0)
LOCKSTEP_DETAIL_DOT(__dp2a_lo, int, short2, char4, std::int16_t, std::int8_t, 0)
LOCKSTEP_DETAIL_DOT(__dp2a_hi, int, short2, char4, std::int16_t, std::int8_t, 16)
LOCKSTEP_DETAIL_DOT(__dp4a, unsigned, uchar4, uchar4, std::uint8_t, std::uint8_t, 0)
LOCKSTEP_DETAIL_DOT(__dp2a_lo, unsigned, ushort2, uchar4, std::uint16_t, std::uint8_t, 0)
LOCKSTEP_DETAIL_DOT(__dp2a_hi, unsigned, ushort2, uchar4, std::uint16_t, std::uint8_t, 16)
#undef LOCKSTEP_DETAIL_DOT

// Bit casts.

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return std::bit_cast<double>(
      lockstep::detail::engine::joined(static_cast<unsigned>(low), static_cast<unsigned>(high)));
}

// Conversions.

#define LOCKSTEP_DETAIL_ROUND(name, integer, real)                                                        \
  inline integer name##_rn(real x) { return lockstep::detail::engine::saturated<integer>(nearbyint(x)); } \
  inline integer name##_rz(real x) { return lockstep::detail::engine::saturated<integer>(trunc(x)); }     \
  inline integer name##_rd(real x) { return lockstep::detail::engine::saturated<integer>(floor(x)); }     \
  inline integer name##_ru(real x) { return lockstep::detail::engine::saturated<integer>(ceil(x)); }
LOCKSTEP_DETAIL_ROUND(__float2int, int, float)
LOCKSTEP_DETAIL_ROUND(__float2uint, unsigned, float)
LOCKSTEP_DETAIL_ROUND(__float2ll, long long, float)
LOCKSTEP_DETAIL_ROUND(__float2ull, unsigned long long, float)
LOCKSTEP_DETAIL_ROUND(__double2int, int, double)
LOCKSTEP_DETAIL_ROUND(__double2uint, unsigned, double)
LOCKSTEP_DETAIL_ROUND(__double2ll, long long, double)
LOCKSTEP_DETAIL_ROUND(__double2ull, unsigned long long, double)
#undef LOCKSTEP_DETAIL_ROUND

inline float __int2float_rn(int x) { return static_cast<float>(x); }
inline float __uint2float_rn(unsigned x) { return static_cast<float>(x); }
inline float __ll2float_rn(long long x) { return static_cast<float>(x); }
inline float __ull2float_rn(unsigned long long x) { return static_cast<float>(x); }
inline float __double2float_rn(double x) { return static_cast<float>(x); }
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }
inline double __ll2double_rn(long long x) { return static_cast<double>(x); }
inline double __ull2double_rn(unsigned long long x) { return static_cast<double>(x); }

// Floating point. The GPU's fast approximations are the host's accurate functions here.

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dsub_rn(double a, double b) { return a - b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// glibc declares some of these names, with C linkage, and defines none.
extern "C" {
inline float rsqrtf(float x) noexcept { return 1 / sqrtf(x); }
inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
inline float __expf(float x) noexcept { return expf(x); }
inline float __logf(float x) noexcept { return logf(x); }
inline float __log2f(float x) noexcept { return log2f(x); }
inline float __powf(float x, float y) noexcept { return powf(x, y); }
inline float __sinf(float x) noexcept { return sinf(x); }
inline float __cosf(float x) noexcept { return cosf(x); }
}

// Plain overloads, as CUDA's are, so that they win against std::min after a using-directive.
#define LOCKSTEP_DETAIL_MIN_MAX(result, left, right)                                                          \
  inline result min(left a, right b) {                                                                        \
    return static_cast<result>(b) < static_cast<result>(a) ? static_cast<result>(b) : static_cast<result>(a); \
  }                                                                                                           \
  inline result max(left a, right b) {                                                                        \
    return static_cast<result>(a) < static_cast<result>(b) ? static_cast<result>(b) : static_cast<result>(a); \
  }
#define LOCKSTEP_DETAIL_MIN_MAX_OF(type)                      \
  LOCKSTEP_DETAIL_MIN_MAX(type, type, type)                   \
  LOCKSTEP_DETAIL_MIN_MAX(unsigned type, unsigned type, type) \
  LOCKSTEP_DETAIL_MIN_MAX(unsigned type, type, unsigned type) \
  LOCKSTEP_DETAIL_MIN_MAX(unsigned type, unsigned type, unsigned type)
LOCKSTEP_DETAIL_MIN_MAX_OF(int)
LOCKSTEP_DETAIL_MIN_MAX_OF(long)
LOCKSTEP_DETAIL_MIN_MAX_OF(long long)
#undef LOCKSTEP_DETAIL_MIN_MAX_OF
#undef LOCKSTEP_DETAIL_MIN_MAX

inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }
inline double min(float a, double b) { return fmin(a, b); }
inline double max(float a, double b) { return fmax(a, b); }
inline double min(double a, float b) { return fmin(a, b); }
inline double max(double a, float b) { return fmax(a, b); }
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }
