// cub::DeviceSelect, on the selections. The forms that take `data` work in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/by_key.cuh>
#include <lockstep/cub/forms.cuh>
#include <lockstep/select.cuh>

namespace lockstep::detail::drop_in {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Input, class Output, class CountOutput, class Selector, class Env>
cudaError_t select_by(Input input, Output output, CountOutput count_output, std::int64_t n, Selector selector,
                      const Env& given) {
  return drop_in::run(given, [&](const auto& options) {
    return select<false>(unwrap_input(input), unwrap(output), unwrap(count_output), n, selector,
                         accept_options(options));
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
inline namespace LOCKSTEP_DETAIL_BUILD {

struct DeviceSelect {
  template <detail::range Input, detail::range Output, detail::range CountOutput, class Predicate,
            detail::environment Env = detail::empty_env>
  static cudaError_t If(Input input, Output output, CountOutput count_output, std::int64_t n, Predicate predicate,
                        const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::select_if(input, output, count_output, n, predicate, options);
    });
  }

  template <detail::range Input, detail::range Output, detail::range CountOutput, class Predicate,
            detail::environment Env = detail::empty_env>
  static cudaError_t If(void* storage, std::size_t& bytes, Input input, Output output, CountOutput count_output,
                        std::int64_t n, Predicate predicate, const Env& env = {}) {
    return If(input, output, count_output, n, predicate, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Data, detail::range CountOutput, class Predicate, detail::environment Env = detail::empty_env>
  static cudaError_t If(Data data, CountOutput count_output, std::int64_t n, Predicate predicate, const Env& env = {}) {
    return If(data, data, count_output, n, predicate, env);
  }

  template <detail::range Data, detail::range CountOutput, class Predicate, detail::environment Env = detail::empty_env>
  static cudaError_t If(void* storage, std::size_t& bytes, Data data, CountOutput count_output, std::int64_t n,
                        Predicate predicate, const Env& env = {}) {
    return If(data, count_output, n, predicate, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range Flags, detail::range Output, detail::range CountOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t Flagged(Input input, Flags flags, Output output, CountOutput count_output, std::int64_t n,
                             const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::select_flagged(input, flags, output, count_output, n, options);
    });
  }

  template <detail::range Input, detail::range Flags, detail::range Output, detail::range CountOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t Flagged(void* storage, std::size_t& bytes, Input input, Flags flags, Output output,
                             CountOutput count_output, std::int64_t n, const Env& env = {}) {
    return Flagged(input, flags, output, count_output, n, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Data, detail::range Flags, detail::range CountOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t Flagged(Data data, Flags flags, CountOutput count_output, std::int64_t n, const Env& env = {}) {
    return Flagged(data, flags, data, count_output, n, env);
  }

  template <detail::range Data, detail::range Flags, detail::range CountOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t Flagged(void* storage, std::size_t& bytes, Data data, Flags flags, CountOutput count_output,
                             std::int64_t n, const Env& env = {}) {
    return Flagged(data, flags, count_output, n, detail::two_phase(storage, bytes, env));
  }

  // The predicate is applied to each item's flag, and not to the item.
  template <detail::range Input, detail::range Flags, detail::range Output, detail::range CountOutput, class Predicate,
            detail::environment Env = detail::empty_env>
  static cudaError_t FlaggedIf(Input input, Flags flags, Output output, CountOutput count_output, std::int64_t n,
                               Predicate predicate, const Env& env = {}) {
    const auto given = lockstep::detail::unwrap_input(flags);
    return detail::select_by(input, output, count_output, n,
                             lockstep::detail::by_flags<std::decay_t<decltype(given)>, Predicate>{given, predicate},
                             env);
  }

  template <detail::range Input, detail::range Flags, detail::range Output, detail::range CountOutput, class Predicate,
            detail::environment Env = detail::empty_env>
  static cudaError_t FlaggedIf(void* storage, std::size_t& bytes, Input input, Flags flags, Output output,
                               CountOutput count_output, std::int64_t n, Predicate predicate, const Env& env = {}) {
    return FlaggedIf(input, flags, output, count_output, n, predicate, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Data, detail::range Flags, detail::range CountOutput, class Predicate,
            detail::environment Env = detail::empty_env>
  static cudaError_t FlaggedIf(Data data, Flags flags, CountOutput count_output, std::int64_t n, Predicate predicate,
                               const Env& env = {}) {
    return FlaggedIf(data, flags, data, count_output, n, predicate, env);
  }

  template <detail::range Data, detail::range Flags, detail::range CountOutput, class Predicate,
            detail::environment Env = detail::empty_env>
  static cudaError_t FlaggedIf(void* storage, std::size_t& bytes, Data data, Flags flags, CountOutput count_output,
                               std::int64_t n, Predicate predicate, const Env& env = {}) {
    return FlaggedIf(data, flags, count_output, n, predicate, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range Output, detail::range CountOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t Unique(Input input, Output output, CountOutput count_output, std::int64_t n, const Env& env = {}) {
    return detail::run(env,
                       [&](const auto& options) { return lockstep::unique(input, output, count_output, n, options); });
  }

  template <detail::range Input, detail::range Output, detail::range CountOutput,
            detail::environment Env = detail::empty_env>
  static cudaError_t Unique(void* storage, std::size_t& bytes, Input input, Output output, CountOutput count_output,
                            std::int64_t n, const Env& env = {}) {
    return Unique(input, output, count_output, n, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Data, detail::range CountOutput, detail::environment Env = detail::empty_env>
  static cudaError_t Unique(Data data, CountOutput count_output, std::int64_t n, const Env& env = {}) {
    return Unique(data, data, count_output, n, env);
  }

  template <detail::range Data, detail::range CountOutput, detail::environment Env = detail::empty_env>
  static cudaError_t Unique(void* storage, std::size_t& bytes, Data data, CountOutput count_output, std::int64_t n,
                            const Env& env = {}) {
    return Unique(data, count_output, n, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Input, detail::range Output, detail::range CountOutput, detail::not_environment Equal,
            detail::environment Env = detail::empty_env>
  static cudaError_t Unique(Input input, Output output, CountOutput count_output, std::int64_t n, Equal equal,
                            const Env& env = {}) {
    return detail::select_by(input, output, count_output, n, lockstep::detail::first_of_runs<Equal>{equal}, env);
  }

  template <detail::range Input, detail::range Output, detail::range CountOutput, detail::not_environment Equal,
            detail::environment Env = detail::empty_env>
  static cudaError_t Unique(void* storage, std::size_t& bytes, Input input, Output output, CountOutput count_output,
                            std::int64_t n, Equal equal, const Env& env = {}) {
    return Unique(input, output, count_output, n, equal, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Data, detail::range CountOutput, detail::not_environment Equal,
            detail::environment Env = detail::empty_env>
  static cudaError_t Unique(Data data, CountOutput count_output, std::int64_t n, Equal equal, const Env& env = {}) {
    return Unique(data, data, count_output, n, equal, env);
  }

  template <detail::range Data, detail::range CountOutput, detail::not_environment Equal,
            detail::environment Env = detail::empty_env>
  static cudaError_t Unique(void* storage, std::size_t& bytes, Data data, CountOutput count_output, std::int64_t n,
                            Equal equal, const Env& env = {}) {
    return Unique(data, count_output, n, equal, detail::two_phase(storage, bytes, env));
  }

  template <detail::range Keys, detail::range Values, detail::range KeysOutput, detail::range ValuesOutput,
            detail::range CountOutput, class N, detail::not_environment Equal,
            detail::environment Env = detail::empty_env>
  static cudaError_t UniqueByKey(Keys keys, Values values, KeysOutput keys_output, ValuesOutput values_output,
                                 CountOutput count_output, N n, Equal equal, const Env& env = {}) {
    return detail::run(env, [&](const auto& options) {
      return lockstep::unique_by_key(keys, keys_output, values, values_output, count_output, n, equal, options);
    });
  }

  template <detail::range Keys, detail::range Values, detail::range KeysOutput, detail::range ValuesOutput,
            detail::range CountOutput, class N, detail::not_environment Equal,
            detail::environment Env = detail::empty_env>
  static cudaError_t UniqueByKey(void* storage, std::size_t& bytes, Keys keys, Values values, KeysOutput keys_output,
                                 ValuesOutput values_output, CountOutput count_output, N n, Equal equal,
                                 const Env& env = {}) {
    return UniqueByKey(keys, values, keys_output, values_output, count_output, n, equal,
                       detail::two_phase(storage, bytes, env));
  }

  template <detail::range Keys, detail::range Values, detail::range KeysOutput, detail::range ValuesOutput,
            detail::range CountOutput, class N, detail::environment Env = detail::empty_env>
  static cudaError_t UniqueByKey(Keys keys, Values values, KeysOutput keys_output, ValuesOutput values_output,
                                 CountOutput count_output, N n, const Env& env = {}) {
    return UniqueByKey(keys, values, keys_output, values_output, count_output, n, lockstep::detail::are_equal{}, env);
  }

  template <detail::range Keys, detail::range Values, detail::range KeysOutput, detail::range ValuesOutput,
            detail::range CountOutput, class N, detail::environment Env = detail::empty_env>
  static cudaError_t UniqueByKey(void* storage, std::size_t& bytes, Keys keys, Values values, KeysOutput keys_output,
                                 ValuesOutput values_output, CountOutput count_output, N n, const Env& env = {}) {
    return UniqueByKey(keys, values, keys_output, values_output, count_output, n,
                       detail::two_phase(storage, bytes, env));
  }
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep_cub
