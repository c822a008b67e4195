// From the types of a sort to a subject, and to its property.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <cuda/std/tuple>
#include <limits>
#include <span>
#include <type_traits>

#include <lockstep/sort.cuh>
#include <lockstep/testing.hpp>

#include "sort/subject.hpp"
#include "sort/trial.hpp"
#include "support/iterators.cuh"

namespace lockstep::testing {

// A value that can only be copied.
template <std::size_t Size, std::size_t Alignment = 1>
struct alignas(Alignment) opaque {
  opaque() = delete;
  unsigned char contents[Size];
};

// What a subject is made from. A key of class type names its decomposer `fields`, and lists the members that are not
// padding in `members`, which is a decomposer too.
template <sort_entry Entry, class Key, class Value, bool Backwards = false>
struct sort_types {
  static constexpr sort_entry entry = Entry;
  static constexpr bool reads_backwards = Backwards;
  using key = Key;
  using value = Value;
  using tuning = env<>;

  using through_iterators = sort_types<Entry, Key, Value, true>;
};

// Not an alias: nvcc writes host code that does not compile for a policy that passes through one.
template <class Types, auto Selector>
struct tuned : Types {
  using tuning = std::remove_const_t<decltype(tune<Selector>)>;
};

template <class Key>
using keys_of = sort_types<sort_entry::keys, Key, void>;
template <class Key, class Value>
using pairs_of = sort_types<sort_entry::pairs, Key, Value>;
template <class Key, class Index>
using argsort_of = sort_types<sort_entry::argsort, Key, Index>;

namespace erasure {

template <class Key>
concept decomposed = requires { typename Key::fields; };

template <class Key>
auto fields_of(Key& key) {
  if constexpr (decomposed<Key>) {
    return typename Key::fields{}(key);
  } else {
    return cuda::std::tie(key);
  }
}

template <class Key>
auto members_of(Key& key) {
  if constexpr (decomposed<Key>) {
    return typename Key::members{}(key);
  } else {
    return cuda::std::tie(key);
  }
}

template <class Fields>
inline constexpr bool any_float = false;
template <class... Field>
inline constexpr bool any_float<cuda::std::tuple<Field&...>> = (detail::host::floating<Field> || ...);
template <class Key>
inline constexpr bool has_floats = any_float<decltype(fields_of(std::declval<Key&>()))>;

template <class Types, class T>
auto input(void* address) {
  if constexpr (Types::reads_backwards) {
    return backwards<T>{static_cast<const T*>(address)};
  } else {
    return static_cast<const T*>(address);
  }
}

template <class T>
double_buffer<T> halves(const std::array<void*, 2>& addresses, int selector) {
  double_buffer<T> both{static_cast<T*>(addresses[0]), static_cast<T*>(addresses[1])};
  both.selector = selector;
  return both;
}

template <class Types, class N, class... Options>
status enter(sort_call& call, const N& n, const Options&... options) {
  using key = typename Types::key;
  using value = typename Types::value;
  if constexpr (Types::entry != sort_entry::argsort && !Types::reads_backwards) {
    if (call.double_buffers) {
      status result;
      double_buffer<key> keys = halves<key>(call.keys, call.key_selector);
      if constexpr (Types::entry == sort_entry::keys) {
        result = lockstep::sort_keys(keys, n, options...);
      } else {
        double_buffer<value> values = halves<value>(call.values, call.value_selector);
        result = lockstep::sort_pairs(keys, values, n, options...);
        call.value_selector = values.selector;
      }
      call.key_selector = keys.selector;
      return result;
    }
  }
  const auto keys = input<Types, key>(call.keys[0]);
  if constexpr (Types::entry == sort_entry::keys) {
    return lockstep::sort_keys(keys, static_cast<key*>(call.keys[1]), n, options...);
  } else if constexpr (Types::entry == sort_entry::pairs) {
    return lockstep::sort_pairs(keys, static_cast<key*>(call.keys[1]), input<Types, value>(call.values[0]),
                                static_cast<value*>(call.values[1]), n, options...);
  } else {
    return lockstep::argsort(keys, static_cast<value*>(call.values[1]), n, options...);
  }
}

template <class Types, class... Arguments>
status with_key_options(sort_call& call, const Arguments&... arguments) {
  if (const auto range = call.options.bits) return enter<Types>(call, arguments..., bits{range->begin, range->end});
  if constexpr (has_floats<typename Types::key>) {
    if (call.options.nans_last || call.options.nans_first)
      return enter<Types>(call, arguments..., call.options.nans_first ? nans_first : nans_last);
  }
  return enter<Types>(call, arguments...);
}

template <class Types, class... Arguments>
status with_direction(sort_call& call, const Arguments&... arguments) {
  if (call.options.descending) return with_key_options<Types>(call, arguments..., descending);
  return with_key_options<Types>(call, arguments...);
}

template <class Types>
status call_sort(sort_call& call) {
  using key = typename Types::key;
  const auto with_count = [&](const auto& n) {
    if constexpr (decomposed<key>) {
      return with_direction<Types>(call, n, call.bundle, typename Types::tuning{}, decompose(typename key::fields{}));
    } else {
      return with_direction<Types>(call, n, call.bundle, typename Types::tuning{});
    }
  };
  return std::visit(with_count, call.n);
}

template <class Key>
std::vector<std::int64_t> reference_order(const bytes& keys, const sort_options& options) {
  // An array, because a vector of bool is none.
  struct one {
    Key key[1];
  };
  std::vector<one> typed(keys.size() / sizeof(Key), poisoned<one>());
  if (!typed.empty()) std::memcpy(static_cast<void*>(typed.data()), keys.data(), keys.size());
  std::vector<std::int64_t> order(typed.size());
  reference::argsort(std::span(typed), std::span(order), options, [](one& each) { return fields_of(each.key[0]); });
  return order;
}

template <class Member>
key_member describe_member(const Member& member, const void* key) {
  const auto offset = reinterpret_cast<const char*>(&member) - static_cast<const char*>(key);
  key_member described{static_cast<std::size_t>(offset), sizeof(Member), 0, std::is_same_v<Member, bool>};
  if constexpr (detail::host::floating<Member>)
    described.fraction_bits = reference::float_traits<Member>::fraction_bits;
  return described;
}

template <class Types>
subject describe() {
  using key = typename Types::key;
  using value = typename Types::value;
  subject sort{.entry = Types::entry,
               .key = {sizeof(key), alignof(key)},
               .reads_backwards = Types::reads_backwards,
               .has_floats = has_floats<key>,
               .call = call_sort<Types>,
               .reference_order = reference_order<key>};
  if constexpr (Types::entry != sort_entry::keys) sort.value = {sizeof(value), alignof(value)};
  if constexpr (Types::entry == sort_entry::argsort) {
    if constexpr (sizeof(value) < 8) sort.most_items = std::int64_t{std::numeric_limits<value>::max()} + 1;
  }
  if constexpr (!std::is_same_v<typename Types::tuning, env<>>) {
    const sort_policy policy = Types::tuning::policy(90);
    sort.tuned_threads = policy.threads;
    sort.tuned_items = policy.items;
    sort.is_tuned = true;
  }
  key sample = poisoned<key>();
  cuda::std::apply([&](auto&... member) { sort.members = {describe_member(member, &sample)...}; }, members_of(sample));
  cuda::std::apply([&](auto&... field) { sort.key_bits = 8 * (0 + ... + sizeof(field)); }, fields_of(sample));
  return sort;
}

}  // namespace erasure
}  // namespace lockstep::testing

// Compiles a sort, and makes it known to all tests under `name`.
#define SORT_SUBJECT(name, ...) const bool name##_is_known = register_subject(#name, erasure::describe<__VA_ARGS__>())

// A subject, and the property that it equals the reference.
#define SORT_PROPERTY(suite, name, ...) \
  SORT_SUBJECT(name, __VA_ARGS__);      \
  PROPERTY(suite, name) { check_drawn_sort(subject_named(#name)); }
