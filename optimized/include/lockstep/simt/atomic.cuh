// Atomics with a memory order and a scope, on 4- and 8-byte integers in global or shared memory.
#pragma once

#include <cuda_runtime.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/simt/types.cuh>

namespace lockstep::detail {

template <class T>
concept atomic_word = std::integral<T> && (sizeof(T) == 4 || sizeof(T) == 8);

enum class space { shared, global };
enum class operation { add, bit_and, bit_or, exchange };

// PTX qualifiers, pasted into instructions through the "C" constraint.
template <auto, int Bytes = 0>
struct qualifier;

// clang-format off
template <> struct qualifier<simt::order::relaxed>   { static constexpr char text[] = ".relaxed"; };
template <> struct qualifier<simt::order::acquire>   { static constexpr char text[] = ".acquire"; };
template <> struct qualifier<simt::order::release>   { static constexpr char text[] = ".release"; };
template <> struct qualifier<simt::order::acq_rel>   { static constexpr char text[] = ".acq_rel"; };
template <> struct qualifier<simt::scope::block>     { static constexpr char text[] = ".cta"; };
template <> struct qualifier<simt::scope::device>    { static constexpr char text[] = ".gpu"; };
template <> struct qualifier<simt::scope::system>    { static constexpr char text[] = ".sys"; };
template <> struct qualifier<space::shared>          { static constexpr char text[] = ".shared"; };
template <> struct qualifier<space::global>          { static constexpr char text[] = ".global"; };
template <> struct qualifier<operation::add, 4>      { static constexpr char text[] = ".add.u32"; };
template <> struct qualifier<operation::add, 8>      { static constexpr char text[] = ".add.u64"; };
template <> struct qualifier<operation::bit_and, 4>  { static constexpr char text[] = ".and.b32"; };
template <> struct qualifier<operation::bit_and, 8>  { static constexpr char text[] = ".and.b64"; };
template <> struct qualifier<operation::bit_or, 4>   { static constexpr char text[] = ".or.b32"; };
template <> struct qualifier<operation::bit_or, 8>   { static constexpr char text[] = ".or.b64"; };
template <> struct qualifier<operation::exchange, 4> { static constexpr char text[] = ".exch.b32"; };
template <> struct qualifier<operation::exchange, 8> { static constexpr char text[] = ".exch.b64"; };
// clang-format on

#define LOCKSTEP_DETAIL_QUALIFIERS "C"(qualifier<Order>::text), "C"(qualifier<Scope>::text), "C"(qualifier<Space>::text)

template <simt::order Order, simt::scope Scope, space Space, class T>
struct atomic_instructions {
  std::size_t address;

  __device__ __forceinline__ T load() const {
    T value;
    if constexpr (sizeof(T) == 4) {
      asm volatile("ld%2%3%4.b32 %0, [%1];" : "=r"(value) : "l"(address), LOCKSTEP_DETAIL_QUALIFIERS : "memory");
    } else {
      asm volatile("ld%2%3%4.b64 %0, [%1];" : "=l"(value) : "l"(address), LOCKSTEP_DETAIL_QUALIFIERS : "memory");
    }
    return value;
  }

  __device__ __forceinline__ void store(T value) const {
    if constexpr (sizeof(T) == 4) {
      asm volatile("st%2%3%4.b32 [%0], %1;" ::"l"(address), "r"(value), LOCKSTEP_DETAIL_QUALIFIERS : "memory");
    } else {
      asm volatile("st%2%3%4.b64 [%0], %1;" ::"l"(address), "l"(value), LOCKSTEP_DETAIL_QUALIFIERS : "memory");
    }
  }

  template <operation Operation>
  __device__ __forceinline__ T modify(T value) const {
    T old;
    if constexpr (sizeof(T) == 4) {
      asm volatile("atom%3%4%5%6 %0, [%1], %2;"
                   : "=r"(old)
                   : "l"(address), "r"(value), LOCKSTEP_DETAIL_QUALIFIERS, "C"(qualifier<Operation, 4>::text)
                   : "memory");
    } else {
      asm volatile("atom%3%4%5%6 %0, [%1], %2;"
                   : "=l"(old)
                   : "l"(address), "l"(value), LOCKSTEP_DETAIL_QUALIFIERS, "C"(qualifier<Operation, 8>::text)
                   : "memory");
    }
    return old;
  }

  __device__ __forceinline__ T compare_exchange(T expected, T desired) const {
    T old;
    if constexpr (sizeof(T) == 4) {
      asm volatile("atom%4%5%6.cas.b32 %0, [%1], %2, %3;"
                   : "=r"(old)
                   : "l"(address), "r"(expected), "r"(desired), LOCKSTEP_DETAIL_QUALIFIERS
                   : "memory");
    } else {
      asm volatile("atom%4%5%6.cas.b64 %0, [%1], %2, %3;"
                   : "=l"(old)
                   : "l"(address), "l"(expected), "l"(desired), LOCKSTEP_DETAIL_QUALIFIERS
                   : "memory");
    }
    return old;
  }
};

#undef LOCKSTEP_DETAIL_QUALIFIERS

// An atomic on a generic address is several times slower. The compiler nearly always knows the space, and drops the
// test.
template <simt::order Order, simt::scope Scope, class T, class Issue>
__device__ __forceinline__ auto in_its_space(const T* address, Issue issue) {
  if (__isShared(address))
    return issue(atomic_instructions<Order, Scope, space::shared, T>{__cvta_generic_to_shared(address)});
  return issue(atomic_instructions<Order, Scope, space::global, T>{__cvta_generic_to_global(address)});
}

template <operation Operation, simt::order Order, simt::scope Scope, class T>
__device__ __forceinline__ T read_modify_write(T* address, T value) {
  return in_its_space<Order, Scope>(address, [&](auto at) { return at.template modify<Operation>(value); });
}

}  // namespace lockstep::detail

namespace lockstep::simt {

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
  requires(Order == order::relaxed || Order == order::acquire)
__device__ __forceinline__ T atomic_load(const T* address) {
  return detail::in_its_space<Order, Scope>(address, [](auto at) { return at.load(); });
}

// Two relaxed loads of device scope in one request, from global memory aligned to 16 bytes. Each is atomic by itself.
__device__ __forceinline__ void atomic_load_pair(const std::uint64_t* address, std::uint64_t& first,
                                                 std::uint64_t& second) {
  asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];"
               : "=l"(first), "=l"(second)
               : "l"(__cvta_generic_to_global(address))
               : "memory");
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
  requires(Order == order::relaxed || Order == order::release)
__device__ __forceinline__ void atomic_store(T* address, std::type_identity_t<T> value) {
  detail::in_its_space<Order, Scope>(address, [&](auto at) { at.store(value); });
}

// This and the next four return what the address held before.
template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_add(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::operation::add, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_and(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::operation::bit_and, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_or(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::operation::bit_or, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_exchange(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::operation::exchange, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_compare_exchange(T* address, std::type_identity_t<T> expected,
                                                     std::type_identity_t<T> desired) {
  return detail::in_its_space<Order, Scope>(address, [&](auto at) { return at.compare_exchange(expected, desired); });
}

// An acquire and release fence.
template <scope Scope = scope::device>
__device__ __forceinline__ void fence() {
  asm volatile("fence.acq_rel%0;" ::"C"(detail::qualifier<Scope>::text) : "memory");
}

}  // namespace lockstep::simt
