// Reads the environments and argument wrappers of newer CCCLs. With an older CCCL, it recognises none.
// CCCL has no public way to read a requirement or a wrapper, so all uses of its reserved names are kept here.
#pragma once

#include <cuda/std/version>
#include <type_traits>

#if CCCL_VERSION >= 3001000
#include <cuda/__execution/determinism.h>
#include <cuda/__execution/require.h>
#include <cuda/__execution/tune.h>
#include <cuda/__memory_resource/get_memory_resource.h>
#include <cuda/__stream/get_stream.h>
#endif
#if CCCL_VERSION >= 3005000
#include <cuda/argument>
#endif

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>

namespace lockstep::detail::drop_in::cccl {

template <class Env>
inline constexpr bool is_env = false;

template <class Env>
inline constexpr determinism_level level_of = determinism_level::run_to_run;

// Placeholders, so that these names exist with any CCCL. They are templates because Clang rejects any call to a deleted
// plain function, even in a requires-expression.
template <class Env>
void stream_of() = delete;
template <class Env>
void resource_of() = delete;

template <class Argument>
const Argument& unwrapped(const Argument& argument) {
  return argument;
}

#if CCCL_VERSION >= 3001000
template <class Env>
auto stream_of(const Env& env) -> decltype(cuda::get_stream(env).get()) {
  return cuda::get_stream(env).get();
}

// A copy, since allocating may need a resource that is not const.
template <class Env>
auto resource_of(const Env& env) -> std::decay_t<decltype(cuda::mr::__get_memory_resource(env))> {
  return cuda::mr::__get_memory_resource(env);
}

template <class Env, class Query>
using answer_t = std::decay_t<decltype(std::declval<const Env&>().query(Query{}))>;

template <class Env>
using bare_level_t = answer_t<Env, cuda::execution::determinism::__get_determinism_t>;

template <class Env>
using requirements_t = answer_t<Env, cuda::execution::__get_requirements_t>;

template <class Env>
concept has_bare_level = requires { typename bare_level_t<Env>; };

template <class... Properties>
void take_env(const cuda::std::execution::env<Properties...>& env);

template <class Query, class Value>
void take_env(const cuda::std::execution::prop<Query, Value>& env);

template <class Env>
  requires has_bare_level<Env> || requires(const Env& env) { cccl::take_env(env); } ||
               requires { typename requirements_t<Env>; } ||
               requires { typename answer_t<Env, cuda::execution::__get_tuning_t>; }
inline constexpr bool is_env<Env> = true;

template <class Env>
constexpr determinism_level required_level() {
  namespace levels = cuda::execution::determinism;
  static_assert(!has_bare_level<Env>, "lockstep: a determinism level goes inside cuda::execution::require()");
  if constexpr (requires { typename bare_level_t<requirements_t<Env>>; }) {
    using level = bare_level_t<requirements_t<Env>>;
    if (std::is_same_v<level, levels::gpu_to_gpu_t>) return determinism_level::gpu_to_gpu;
    if (std::is_same_v<level, levels::not_guaranteed_t>) return determinism_level::not_guaranteed;
  }
  return determinism_level::run_to_run;
}

template <class Env>
  requires is_env<Env>
inline constexpr determinism_level level_of<Env> = required_level<Env>();
#endif

#if CCCL_VERSION >= 3005000
// The bounds in these wrappers are hints, which the library does not need.
template <class Source, class Bounds>
deferred<Source> unwrapped(const cuda::args::deferred<Source, Bounds>& argument) {
  return {cuda::args::__unwrap(argument)};
}

template <class Value, class Bounds>
Value unwrapped(const cuda::args::immediate<Value, Bounds>& argument) {
  return cuda::args::__unwrap(argument);
}

template <auto Value, class Type>
auto unwrapped(const cuda::args::constant<Value, Type>& argument) {
  return cuda::args::__unwrap(argument);
}
#endif

}  // namespace lockstep::detail::drop_in::cccl
