// cub::DeviceTopK, on top_k and bottom_k. The results are sorted and the same from run to run, whatever is required.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/cub/sorter.cuh>
#include <lockstep/top_k.cuh>

namespace lockstep::detail::drop_in {

// An indices output for top_k that gathers values: assigning an index to it writes that index's value.
template <class Values, class Output>
struct gathered_values {
  Values values;
  Output output;

  struct place {
    gathered_values& owner;
    std::int64_t rank;

    __device__ place& operator=(std::int64_t index) {
      write_item(owner.output, rank, read_item(owner.values, index));
      return *this;
    }
  };

  __device__ place operator[](std::int64_t rank) { return {*this, rank}; }
};

// The checks that top_k cannot make: it does not see the values' ranges, and treats a null output as one that is not
// wanted.
template <class Keys, class KeysOutput, class Indices>
status check_top_k_ranges(Keys keys, KeysOutput keys_output, [[maybe_unused]] Indices indices, std::int64_t n,
                          std::int64_t results, const settings& call) {
  if (call.query || results <= 0) return {};
  const footprint from(unwrap(keys), n), to(unwrap(keys_output), results);
  footprint values, values_output, storage;
  if constexpr (!std::is_null_pointer_v<Indices>)
    values = {unwrap(indices.values), n}, values_output = {unwrap(indices.output), results};
  if (call.given_scratch) storage = {call.given_scratch->pointer, call.given_scratch->bytes, 1};
  LOCKSTEP_DETAIL_TRY(check_not_null({values}, {to, values_output}));
  if (values_output.overlaps_any({from, to, values, storage}) || values.overlaps_any({to, storage}))
    return refuse("the values or their output overlap another argument");
  return {};
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// CUB writes no more results than there are keys.
template <bool Greatest, class Storage, class Keys, class KeysOutput, class Indices, class N, class K,
          environment Env = empty_env, class... Order>
cudaError_t find_best(Storage storage, Keys keys, KeysOutput keys_output, Indices indices, N n, K k,
                      const Env& given = {}, const Order&... order) {
  const std::int64_t results = smaller(saturate(k), larger<std::int64_t>(saturate(n), 0));
  return drop_in::run(storage.with(given), [&](const auto& options) -> status {
    LOCKSTEP_DETAIL_TRY(
        check_top_k_ranges(keys, keys_output, indices, saturate(n), results, settings_of(accept_options<>(options))));
    return dispatch_top_k<Greatest>(keys, keys_output, indices, n, results, options, order...);
  });
}

template <bool Greatest, class Storage, class Keys, class KeysOutput, class Indices, class N, class K,
          decomposer Decomposer, environment Env = empty_env>
cudaError_t find_best(Storage storage, Keys keys, KeysOutput keys_output, Indices indices, N n, K k,
                      const Decomposer& fields, const Env& given = {}) {
  return drop_in::find_best<Greatest>(storage, keys, keys_output, indices, n, k, given, lockstep::decompose(fields));
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

// `rest` is an optional decomposer, and then an optional environment.
struct DeviceTopK {
  template <detail::range Keys, detail::range KeysOutput, class N, class K, class... Rest>
  static cudaError_t MaxKeys(Keys keys, KeysOutput keys_output, N n, K k, const Rest&... rest) {
    return detail::find_best<true>(detail::no_storage{}, keys, keys_output, nullptr, n, k, rest...);
  }

  template <detail::range Keys, detail::range KeysOutput, class N, class K, class... Rest>
  static cudaError_t MaxKeys(void* storage, std::size_t& bytes, Keys keys, KeysOutput keys_output, N n, K k,
                             const Rest&... rest) {
    return detail::find_best<true>(detail::given_storage{storage, bytes}, keys, keys_output, nullptr, n, k, rest...);
  }

  template <detail::range Keys, detail::range KeysOutput, detail::range Values, detail::range ValuesOutput, class N,
            class K, class... Rest>
  static cudaError_t MaxPairs(Keys keys, KeysOutput keys_output, Values values, ValuesOutput values_output, N n, K k,
                              const Rest&... rest) {
    return detail::find_best<true>(detail::no_storage{}, keys, keys_output,
                                   detail::gathered_values<Values, ValuesOutput>{values, values_output}, n, k, rest...);
  }

  template <detail::range Keys, detail::range KeysOutput, detail::range Values, detail::range ValuesOutput, class N,
            class K, class... Rest>
  static cudaError_t MaxPairs(void* storage, std::size_t& bytes, Keys keys, KeysOutput keys_output, Values values,
                              ValuesOutput values_output, N n, K k, const Rest&... rest) {
    return detail::find_best<true>(detail::given_storage{storage, bytes}, keys, keys_output,
                                   detail::gathered_values<Values, ValuesOutput>{values, values_output}, n, k, rest...);
  }

  template <detail::range Keys, detail::range KeysOutput, class N, class K, class... Rest>
  static cudaError_t MinKeys(Keys keys, KeysOutput keys_output, N n, K k, const Rest&... rest) {
    return detail::find_best<false>(detail::no_storage{}, keys, keys_output, nullptr, n, k, rest...);
  }

  template <detail::range Keys, detail::range KeysOutput, class N, class K, class... Rest>
  static cudaError_t MinKeys(void* storage, std::size_t& bytes, Keys keys, KeysOutput keys_output, N n, K k,
                             const Rest&... rest) {
    return detail::find_best<false>(detail::given_storage{storage, bytes}, keys, keys_output, nullptr, n, k, rest...);
  }

  template <detail::range Keys, detail::range KeysOutput, detail::range Values, detail::range ValuesOutput, class N,
            class K, class... Rest>
  static cudaError_t MinPairs(Keys keys, KeysOutput keys_output, Values values, ValuesOutput values_output, N n, K k,
                              const Rest&... rest) {
    return detail::find_best<false>(detail::no_storage{}, keys, keys_output,
                                    detail::gathered_values<Values, ValuesOutput>{values, values_output}, n, k,
                                    rest...);
  }

  template <detail::range Keys, detail::range KeysOutput, detail::range Values, detail::range ValuesOutput, class N,
            class K, class... Rest>
  static cudaError_t MinPairs(void* storage, std::size_t& bytes, Keys keys, KeysOutput keys_output, Values values,
                              ValuesOutput values_output, N n, K k, const Rest&... rest) {
    return detail::find_best<false>(detail::given_storage{storage, bytes}, keys, keys_output,
                                    detail::gathered_values<Values, ValuesOutput>{values, values_output}, n, k,
                                    rest...);
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
