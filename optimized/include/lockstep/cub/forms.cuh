// Turns CUB's two forms of a call into the library's options. The single-phase form ends in a stream, a memory resource
// or an environment. The two-phase form starts with temporary storage, and forwards to the single-phase form with a
// `two_phase` as its environment.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <lockstep/cub/cccl.cuh>
#include <lockstep/options.cuh>
#include <lockstep/simt.cuh>

namespace lockstep::detail::drop_in {

// An iterator. This tells apart overloads with the same number of arguments. Testing `*given` would not work, since a
// lambda converts to a function pointer, which allows it too.
template <class T>
concept range = requires(T given) { given[0]; } || requires(T given) { given.operator*(); };

template <class T>
concept not_range = !range<T>;

struct empty_env {};

// An integer is a 0 or a NULL that was written for a cudaStream_t.
template <class Env>
auto stream_in([[maybe_unused]] const Env& env) {
  if constexpr (std::is_convertible_v<const Env&, cudaStream_t>) {
    return static_cast<cudaStream_t>(env);
  } else if constexpr (std::integral<Env>) {
    return cudaStream_t{};
  } else if constexpr (requires { cccl::stream_of(env); }) {
    return cccl::stream_of(env);
  } else if constexpr (requires { env.stream(); }) {
    return drop_in::stream_in(env.stream());
  } else if constexpr (requires { env.get_stream(); }) {
    return drop_in::stream_in(env.get_stream());
  } else if constexpr (requires { stream_option{env.get()}; }) {
    return env.get();
  }
}

template <class Env>
concept has_stream = !std::is_void_v<decltype(drop_in::stream_in(std::declval<const Env&>()))>;

template <class Env>
cudaStream_t stream_or_default([[maybe_unused]] const Env& env) {
  if constexpr (has_stream<Env>) {
    return drop_in::stream_in(env);
  } else {
    return nullptr;
  }
}

struct two_phase {
  void* storage;
  std::size_t& bytes;
  cudaStream_t stream;

  template <class Env>
  two_phase(void* given, std::size_t& size, const Env& env)
      : storage(given), bytes(size), stream(drop_in::stream_or_default(env)) {}
};

// Other types are rejected at compile time, since a stream inside one would be silently ignored.
template <class Env>
concept environment =
    std::same_as<Env, empty_env> || std::same_as<Env, two_phase> || has_stream<Env> || takes_stream_first<Env> ||
    cccl::is_env<Env> || requires(const Env& env) { cccl::resource_of(env); };

template <class T>
concept not_environment = !environment<T>;

inline namespace LOCKSTEP_DETAIL_BUILD {

// Converts the environment to options, and returns the error code of call(options).
template <class Call>
cudaError_t run(const two_phase& form, Call call) {
  const auto phase = form.storage == nullptr ? scratch_choice{.query = query_scratch{&form.bytes}}
                                             : scratch_choice{.given = scratch{form.storage, form.bytes}};
  return call(env{phase, form.stream, lenient_option{}}).code();
}

template <class Env, class Call>
cudaError_t run(const Env& given, Call call) {
  const env common{drop_in::stream_or_default(given), determinism_option<cccl::level_of<Env>>{}, lenient_option{}};
  if constexpr (requires { cccl::resource_of(given); }) {
    return call(env{common, lockstep::memory(cccl::resource_of(given))}).code();
  } else if constexpr (takes_stream_first<Env>) {
    return call(env{common, lockstep::memory(Env(given))}).code();
  } else {
    return call(common).code();
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail::drop_in

namespace lockstep_cub {
namespace detail = lockstep::detail::drop_in;
}  // namespace lockstep_cub
