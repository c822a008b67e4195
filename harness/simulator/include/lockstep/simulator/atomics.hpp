// CUDA's atomicAdd family, which is relaxed, and its fences.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <lockstep/simulator/engine.hpp>

namespace lockstep::detail::engine {

enum class update { add, subtract, min, max, increment, decrement, bit_and, bit_or, bit_xor, compare_exchange };

template <update Update, class T>
std::uint64_t updated(std::uint64_t old_bits, std::uint64_t bits, std::uint64_t expected) {
  const T old = from_bits<T>(old_bits);
  const T operand = from_bits<T>(bits);
  if constexpr (Update == update::add && !std::integral<T>) return to_bits<T>(old + operand);
  if constexpr (Update == update::add && std::integral<T>) return old_bits + bits;
  if constexpr (Update == update::subtract) return old_bits - bits;
  if constexpr (Update == update::min) return operand < old ? bits : old_bits;
  if constexpr (Update == update::max) return old < operand ? bits : old_bits;
  if constexpr (Update == update::increment) return old_bits >= bits ? 0 : old_bits + 1;
  if constexpr (Update == update::decrement) return old_bits == 0 || old_bits > bits ? bits : old_bits - 1;
  if constexpr (Update == update::bit_and) return old_bits & bits;
  if constexpr (Update == update::bit_or) return old_bits | bits;
  if constexpr (Update == update::bit_xor) return old_bits ^ bits;
  if constexpr (Update == update::compare_exchange) return old_bits == expected ? bits : old_bits;
}

template <update Update, simt::order Order, simt::scope Scope, class T>
LOCKSTEP_DETAIL_INTRINSIC T modify(T* address, T operand, std::uint64_t expected = 0) {
  return from_bits<T>(
      atomic_modify(address, {sizeof(T), Order, Scope}, updated<Update, T>, to_bits(operand), expected));
}

template <simt::order Order, simt::scope Scope, class T>
LOCKSTEP_DETAIL_INTRINSIC T exchange(T* address, T value) {
  return from_bits<T>(atomic_write(address, {sizeof(T), Order, Scope}, to_bits(value), true));
}

}  // namespace lockstep::detail::engine

#define LOCKSTEP_DETAIL_ATOMIC(name, kind, within)                                          \
  template <class T>                                                                        \
  LOCKSTEP_DETAIL_INTRINSIC T name(T* address, std::type_identity_t<T> value) {             \
    namespace simt = lockstep::simt;                                                        \
    using lockstep::detail::engine::modify, lockstep::detail::engine::update;               \
    return modify<update::kind, simt::order::relaxed, simt::scope::within>(address, value); \
  }

#define LOCKSTEP_DETAIL_ATOMICS(suffix, within)                                                                  \
  LOCKSTEP_DETAIL_ATOMIC(atomicAdd##suffix, add, within)                                                         \
  LOCKSTEP_DETAIL_ATOMIC(atomicSub##suffix, subtract, within)                                                    \
  LOCKSTEP_DETAIL_ATOMIC(atomicMin##suffix, min, within)                                                         \
  LOCKSTEP_DETAIL_ATOMIC(atomicMax##suffix, max, within)                                                         \
  LOCKSTEP_DETAIL_ATOMIC(atomicInc##suffix, increment, within)                                                   \
  LOCKSTEP_DETAIL_ATOMIC(atomicDec##suffix, decrement, within)                                                   \
  LOCKSTEP_DETAIL_ATOMIC(atomicAnd##suffix, bit_and, within)                                                     \
  LOCKSTEP_DETAIL_ATOMIC(atomicOr##suffix, bit_or, within)                                                       \
  LOCKSTEP_DETAIL_ATOMIC(atomicXor##suffix, bit_xor, within)                                                     \
  template <class T>                                                                                             \
  LOCKSTEP_DETAIL_INTRINSIC T atomicExch##suffix(T* address, std::type_identity_t<T> value) {                    \
    namespace simt = lockstep::simt;                                                                             \
    return lockstep::detail::engine::exchange<simt::order::relaxed, simt::scope::within>(address, value);        \
  }                                                                                                              \
  template <class T>                                                                                             \
  LOCKSTEP_DETAIL_INTRINSIC T atomicCAS##suffix(T* address, std::type_identity_t<T> expected,                    \
                                                std::type_identity_t<T> value) {                                 \
    namespace simt = lockstep::simt;                                                                             \
    using lockstep::detail::engine::modify, lockstep::detail::engine::update, lockstep::detail::engine::to_bits; \
    return modify<update::compare_exchange, simt::order::relaxed, simt::scope::within>(address, value,           \
                                                                                       to_bits(expected));       \
  }

LOCKSTEP_DETAIL_ATOMICS(, device)
LOCKSTEP_DETAIL_ATOMICS(_block, block)
LOCKSTEP_DETAIL_ATOMICS(_system, system)
#undef LOCKSTEP_DETAIL_ATOMICS
#undef LOCKSTEP_DETAIL_ATOMIC

LOCKSTEP_DETAIL_INTRINSIC void __threadfence_block() { lockstep::detail::engine::fence(lockstep::simt::scope::block); }
LOCKSTEP_DETAIL_INTRINSIC void __threadfence() { lockstep::detail::engine::fence(lockstep::simt::scope::device); }
LOCKSTEP_DETAIL_INTRINSIC void __threadfence_system() {
  lockstep::detail::engine::fence(lockstep::simt::scope::system);
}
