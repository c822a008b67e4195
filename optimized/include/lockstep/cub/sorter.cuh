// The optional trailing arguments of CUB's sorts: a decomposer, a bit range and an environment. Handling them here
// saves an overload for each combination.
#pragma once

#include <cstddef>
#include <type_traits>

#include <lockstep/cub/forms.cuh>
#include <lockstep/sort.cuh>

namespace lockstep::detail::drop_in {

struct no_storage {
  template <class Env>
  [[nodiscard]] const Env& with(const Env& given) const {
    return given;
  }
};

struct given_storage {
  void* pointer;
  std::size_t& bytes;

  template <class Env>
  [[nodiscard]] two_phase with(const Env& given) const {
    return {pointer, bytes, given};
  }
};

template <class T>
concept decomposer = !std::is_convertible_v<T, int> && !environment<T>;

inline namespace LOCKSTEP_DETAIL_BUILD {

// sort(options...) makes the library's call.
template <bool Descending, class Key, class Storage, class Sort>
struct sorter {
  Storage storage;
  Sort sort;

  // Separate from the next overload, since passing a bit range makes a sort of integers compile a second set of
  // kernels.
  cudaError_t operator()() const { return run_with(empty_env{}); }

  template <environment Env = empty_env>
  cudaError_t operator()(int begin_bit, int end_bit = 8 * sizeof(Key), const Env& given = {}) const {
    return run_with(given, bits{begin_bit, end_bit});
  }

  template <decomposer Decomposer, environment Env = empty_env>
  cudaError_t operator()(const Decomposer& fields, const Env& given = {}) const {
    return run_with(given, lockstep::decompose(fields));
  }

  template <decomposer Decomposer, environment Env = empty_env>
  cudaError_t operator()(const Decomposer& fields, int begin_bit, int end_bit, const Env& given = {}) const {
    return run_with(given, lockstep::decompose(fields), bits{begin_bit, end_bit});
  }

  template <class Env, class... Order>
  [[nodiscard]] cudaError_t run_with(const Env& given, const Order&... order) const {
    static_assert(number<Key> || (of_kind<Order, decompose_kind> || ...),
                  "lockstep: this key is no built-in number, and cub::NumericTraits is not read. After the count, pass "
                  "a decomposer that returns a cuda::std::tuple with a reference to the number inside the key; or cast "
                  "the keys' pointers to the built-in type with the same bits. docs/cub.md has an example");
    return drop_in::run(storage.with(given), [&](const auto& options) {
      if constexpr (Descending) {
        return sort(options, order..., descending);
      } else {
        return sort(options, order...);
      }
    });
  }
};

template <bool Descending, class Storage, class N, class Key, class... Values>
auto sort_between_arrays(Storage storage, N n, const Key* keys, Key* keys_output, Values*... values) {
  const auto sort = [=](const auto&... options) {
    if constexpr (sizeof...(Values) == 0) {
      return lockstep::sort_keys(keys, keys_output, n, options...);
    } else {
      return lockstep::sort_pairs(keys, keys_output, values..., n, options...);
    }
  };
  return sorter<Descending, Key, Storage, decltype(sort)>{storage, sort};
}

// Presents a DoubleBuffer, ours or CUB's, as a lockstep::double_buffer, and writes the selector back afterwards.
template <class T>
struct borrowed_double_buffer {
  double_buffer<T> buffers;
  int& selector;

  template <template <class> class Buffer>
  explicit borrowed_double_buffer(Buffer<T>& given)
      : buffers(given.d_buffers[0], given.d_buffers[1]), selector(given.selector) {
    buffers.selector = selector;
  }
  borrowed_double_buffer(const borrowed_double_buffer&) = delete;
  borrowed_double_buffer& operator=(const borrowed_double_buffer&) = delete;
  ~borrowed_double_buffer() { selector = buffers.selector; }
};

template <bool Descending, class Storage, class N, template <class> class Buffer, class Key>
auto sort_between_buffers(Storage storage, N n, Buffer<Key>& keys) {
  const auto sort = [n, &keys](const auto&... options) {
    borrowed_double_buffer<Key> own(keys);
    return lockstep::sort_keys(own.buffers, n, options...);
  };
  return sorter<Descending, Key, Storage, decltype(sort)>{storage, sort};
}

template <bool Descending, class Storage, class N, template <class> class Buffer, class Key, class Value>
auto sort_between_buffers(Storage storage, N n, Buffer<Key>& keys, Buffer<Value>& values) {
  const auto sort = [n, &keys, &values](const auto&... options) {
    borrowed_double_buffer<Key> own_keys(keys);
    borrowed_double_buffer<Value> own_values(values);
    return lockstep::sort_pairs(own_keys.buffers, own_values.buffers, n, options...);
  };
  return sorter<Descending, Key, Storage, decltype(sort)>{storage, sort};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in
