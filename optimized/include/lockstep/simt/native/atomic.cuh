// Atomics with a memory order and a scope, on 4- and 8-byte integers in global or shared memory.
#pragma once

#include <cuda_runtime.h>

#include <concepts>

#include <lockstep/simt/types.cuh>

namespace lockstep::detail {

template <class T>
concept atomic_word = std::integral<T> && (sizeof(T) == 4 || sizeof(T) == 8);

// PTX qualifiers, pasted into instructions through the "C" constraint.
template <auto>
struct qualifier;
template <>
struct qualifier<simt::order::relaxed> {
  static constexpr char text[] = ".relaxed";
};
template <>
struct qualifier<simt::order::acquire> {
  static constexpr char text[] = ".acquire";
};
template <>
struct qualifier<simt::order::release> {
  static constexpr char text[] = ".release";
};
template <>
struct qualifier<simt::order::acq_rel> {
  static constexpr char text[] = ".acq_rel";
};
template <>
struct qualifier<simt::scope::block> {
  static constexpr char text[] = ".cta";
};
template <>
struct qualifier<simt::scope::device> {
  static constexpr char text[] = ".gpu";
};
template <>
struct qualifier<simt::scope::system> {
  static constexpr char text[] = ".sys";
};

struct ptx_add {
  static constexpr char narrow[] = ".add.u32", wide[] = ".add.u64";
};
struct ptx_and {
  static constexpr char narrow[] = ".and.b32", wide[] = ".and.b64";
};
struct ptx_or {
  static constexpr char narrow[] = ".or.b32", wide[] = ".or.b64";
};
struct ptx_exchange {
  static constexpr char narrow[] = ".exch.b32", wide[] = ".exch.b64";
};

template <class Operation, simt::order Order, simt::scope Scope, class T>
__device__ __forceinline__ T read_modify_write(T* address, T value) {
  T old;
  if constexpr (sizeof(T) == 4) {
    asm volatile("atom%3%4%5 %0, [%1], %2;"
                 : "=r"(old)
                 : "l"(address), "r"(value), "C"(qualifier<Order>::text), "C"(qualifier<Scope>::text),
                   "C"(Operation::narrow)
                 : "memory");
  } else {
    asm volatile("atom%3%4%5 %0, [%1], %2;"
                 : "=l"(old)
                 : "l"(address), "l"(value), "C"(qualifier<Order>::text), "C"(qualifier<Scope>::text),
                   "C"(Operation::wide)
                 : "memory");
  }
  return old;
}

}  // namespace lockstep::detail

namespace lockstep::simt {

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
  requires(Order == order::relaxed || Order == order::acquire)
__device__ __forceinline__ T atomic_load(const T* address) {
  using detail::qualifier;
  T value;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld%2%3.b32 %0, [%1];"
                 : "=r"(value)
                 : "l"(address), "C"(qualifier<Order>::text), "C"(qualifier<Scope>::text)
                 : "memory");
  } else {
    asm volatile("ld%2%3.b64 %0, [%1];"
                 : "=l"(value)
                 : "l"(address), "C"(qualifier<Order>::text), "C"(qualifier<Scope>::text)
                 : "memory");
  }
  return value;
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
  requires(Order == order::relaxed || Order == order::release)
__device__ __forceinline__ void atomic_store(T* address, std::type_identity_t<T> value) {
  using detail::qualifier;
  if constexpr (sizeof(T) == 4) {
    asm volatile("st%2%3.b32 [%0], %1;" ::"l"(address), "r"(value), "C"(qualifier<Order>::text),
                 "C"(qualifier<Scope>::text)
                 : "memory");
  } else {
    asm volatile("st%2%3.b64 [%0], %1;" ::"l"(address), "l"(value), "C"(qualifier<Order>::text),
                 "C"(qualifier<Scope>::text)
                 : "memory");
  }
}

// This and the next four return what the address held before.
template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_add(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::ptx_add, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_and(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::ptx_and, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_or(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::ptx_or, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_exchange(T* address, std::type_identity_t<T> value) {
  return detail::read_modify_write<detail::ptx_exchange, Order, Scope>(address, value);
}

template <order Order = order::relaxed, scope Scope = scope::device, detail::atomic_word T>
__device__ __forceinline__ T atomic_compare_exchange(T* address, std::type_identity_t<T> expected,
                                                     std::type_identity_t<T> desired) {
  using detail::qualifier;
  T old;
  if constexpr (sizeof(T) == 4) {
    asm volatile("atom%4%5.cas.b32 %0, [%1], %2, %3;"
                 : "=r"(old)
                 : "l"(address), "r"(expected), "r"(desired), "C"(qualifier<Order>::text), "C"(qualifier<Scope>::text)
                 : "memory");
  } else {
    asm volatile("atom%4%5.cas.b64 %0, [%1], %2, %3;"
                 : "=l"(old)
                 : "l"(address), "l"(expected), "l"(desired), "C"(qualifier<Order>::text), "C"(qualifier<Scope>::text)
                 : "memory");
  }
  return old;
}

// An acquire and release fence.
template <scope Scope = scope::device>
__device__ __forceinline__ void fence() {
  asm volatile("fence.acq_rel%0;" ::"C"(detail::qualifier<Scope>::text) : "memory");
}

}  // namespace lockstep::simt
