// The argument `n` in the form that kernels take: an immediate count, or a deferred one that they read and clamp.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <lockstep/call/ranges.cuh>
#include <lockstep/common/iterators.cuh>
#include <lockstep/common/numbers.cuh>
#include <lockstep/deferred.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail {

// Every pointer to a count is stored as a `const void*`, and its width and sign as run-time fields. Immediate counts
// and all pointer counts then share one kernel, which is compiled once and gives both the same floating-point results.
using count_pointer = const void*;

// The fields that every kernel reads come first, since each cold cache line of kernel parameters takes time to fetch.
template <class Source = count_pointer>
struct item_count {
  Source source{};
  std::int64_t capacity = 0;       // the count itself, if it is immediate
  unsigned char source_bytes = 0;  // 0 if it is immediate
  bool source_has_sign = false;
  bool is_bounded = true;
  unsigned char flag_bytes = 0;
  unsigned char* flag = nullptr;

  [[nodiscard]] __host__ __device__ bool is_deferred() const { return source_bytes != 0; }

  // The count, clamped to [0, capacity]. Any thread may call this. If clamping changes it, the grid's first thread sets
  // the overflow flag.
  __device__ std::int64_t read() {
    if (!is_deferred()) return capacity;
    std::int64_t given = 0;
    if constexpr (std::is_same_v<Source, count_pointer>) {
      given =
          source_bytes == 8 ? *static_cast<const std::int64_t*>(source) : *static_cast<const std::uint32_t*>(source);
    } else {
      given = saturate(read_item(source, 0));
    }
    if (static_cast<std::uint64_t>(given) <= static_cast<std::uint64_t>(capacity)) return given;
    const bool negative = source_has_sign && (source_bytes == 8 ? given < 0 : given > INT32_MAX);

    if (blockIdx.x == 0 && threadIdx.x == 0) {
#pragma unroll 1
      for (int i = 0; i < flag_bytes; ++i) flag[i] = i == 0 ? 1 : 0;
    }
    return negative ? 0 : capacity;
  }

  // The number of items that the host may assume in a range. Without a capacity, that is only the first.
  [[nodiscard]] std::int64_t known_items() const { return is_bounded ? capacity : 1; }

  [[nodiscard]] footprint source_footprint() const {
    if constexpr (std::is_same_v<Source, count_pointer>) {
      return {source, source_bytes, 1};
    } else {
      return {};
    }
  }

  [[nodiscard]] footprint flag_footprint() const { return {flag, flag_bytes, 1}; }
  [[nodiscard]] extent_footprints footprints() const { return {source_footprint(), flag_footprint()}; }

  // The only check that a scratch query makes, since its pointers may be null.
  status check_size() const {
    if (capacity < 0) return refuse(is_deferred() ? "the capacity is negative" : "n is negative");
    if (!is_deferred() && capacity == INT64_MAX) return refuse("n is too large: it must be below 2^63 - 1");
    return {};
  }

  // Kernels may read the count and write the flag at any time, so no output may overlap the count, and nothing may
  // overlap the flag.
  status check_addresses(std::initializer_list<footprint> inputs, std::initializer_list<footprint> outputs) const {
    if (source_footprint().is_null())
      return refuse("the deferred count is a null pointer, or a span of other than one item");
    if (source_footprint().overlaps_any(outputs)) return refuse("an output overlaps the deferred count");
    const footprint written = flag_footprint();
    if (written.overlaps(source_footprint()) || written.overlaps_any(inputs) || written.overlaps_any(outputs)) {
      return refuse("the overflow flag overlaps another argument");
    }
    return {};
  }
};

// A count that is known on the host, for kernels so short that the code for a deferred count would slow them
// measurably.
struct immediate_count {
  std::int64_t capacity;

  static constexpr bool is_deferred() { return false; }
  [[nodiscard]] __device__ std::int64_t read() const { return capacity; }
};

template <class T>
concept count_integer = integer<T> && !std::is_same_v<T, bool>;

template <class Source>
auto count_from(const Source& source) {
  if constexpr (requires { source.data(), source.size(); }) {
    return count_from(source.size() == 1 ? source.data() : nullptr);
  } else {
    using value = value_t<Source>;
    static_assert(count_integer<value> && (sizeof(value) == 4 || sizeof(value) == 8),
                  "lockstep: a deferred count is a 32- or 64-bit integer, behind a pointer, span or iterator");
    // Limiting the capacity to the type's maximum lets read() catch negative and large counts with one unsigned
    // comparison.
    constexpr std::int64_t most = sizeof(value) == 8 ? INT64_MAX : is_signed<value> ? INT32_MAX : UINT32_MAX;
    if constexpr (std::is_pointer_v<decltype(unwrap(source))>) {
      return item_count<>{const_cast<const value*>(unwrap(source)), most, sizeof(value), is_signed<value>};
    } else {
      return item_count<Source>{source, most, 8, true};
    }
  }
}

template <class N>
item_count<> make_count(N n) {
  static_assert(count_integer<N>, "lockstep: n is an integer, or lockstep::deferred{source} for a count on the device");
  return {.capacity = saturate(n)};
}

template <class Source, class Capacity, class Flag>
auto make_count(const deferred<Source, Capacity, Flag>& n) {
  auto count = count_from(n.source);
  if constexpr (std::is_same_v<Capacity, no_capacity>) {
    count.is_bounded = false;
  } else {
    static_assert(count_integer<Capacity>, "lockstep: a capacity is an integer");
    count.capacity = smaller(count.capacity, saturate(n.capacity));
  }
  if constexpr (!std::is_null_pointer_v<Flag>) {
    static_assert(std::is_pointer_v<Flag> && integer<std::remove_pointer_t<Flag>>,
                  "lockstep: an overflow flag is a pointer to an integer or a bool");
    count.flag = reinterpret_cast<unsigned char*>(n.overflow_flag);
    count.flag_bytes = n.overflow_flag != nullptr ? sizeof(*n.overflow_flag) : 0;
  }
  return count;
}

template <class N>
inline constexpr bool has_capacity = true;

template <class Source, class Flag>
inline constexpr bool has_capacity<deferred<Source, no_capacity, Flag>> = false;

}  // namespace lockstep::detail
