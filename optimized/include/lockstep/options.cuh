// The options that every primitive takes, in any order, after its other arguments.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include <lockstep/call/option_list.cuh>
#include <lockstep/call/resource.cuh>

namespace lockstep {

// The caller's temporary storage. It needs no alignment and may hold anything.
struct scratch {
  using option_kind = scratch;
  void* pointer;
  std::size_t bytes;

  constexpr scratch(void* storage, std::integral auto size)
      : pointer(storage), bytes(size > 0 ? static_cast<std::size_t>(size) : 0) {}
};

// Makes the call report how much scratch it needs, and do nothing else.
struct query_scratch {
  using option_kind = query_scratch;
  std::size_t* bytes;
};

namespace detail {
// One of these two options or neither, chosen at run time. Code that both queries and calls then instantiates the
// dispatch once.
struct scratch_choice {
  using option_kind = scratch_choice;
  std::optional<scratch> given = std::nullopt;
  std::optional<query_scratch> query = std::nullopt;
};
}  // namespace detail

// Takes scratch from a stream-ordered allocator: a cudaMemPool_t, or an object with either of these pairs of members:
//   allocate(stream, bytes, alignment)        deallocate(stream, pointer, bytes, alignment)
//   allocate_async(bytes, alignment, stream)  deallocate_async(pointer, bytes, alignment, stream)
// A named object is used in place and must outlive the option; a temporary is kept in it.
template <class Resource>
auto memory(Resource&& resource) {
  if constexpr (std::is_convertible_v<Resource, cudaMemPool_t>) {
    return detail::pool_option{resource};
  } else {
    return detail::memory_option<Resource>{std::forward<Resource>(resource)};
  }
}

// What a floating-point sum promises. Integers, min and max are exact at every level.
namespace determinism {
// Any order.
inline constexpr detail::determinism_option<detail::determinism_level::not_guaranteed> not_guaranteed;
// The order depends only on item index, real count, types, policy and multiprocessor count. The default.
inline constexpr detail::determinism_option<detail::determinism_level::run_to_run> run_to_run;
// The exact sum, rounded once.
inline constexpr detail::determinism_option<detail::determinism_level::gpu_to_gpu> gpu_to_gpu;
}  // namespace determinism

// Sets a call's policy. `Selector` is a policy, or a constexpr callable from a compute capability (an int: 90 for
// sm_90) to a policy. The callable gets the newest architecture that the file is compiled for and that the device can
// run.
template <auto Selector>
inline constexpr detail::tune_option<Selector> tune{};

// A reusable bundle of options and of other bundles. A primitive ignores the options in it that it has no use for.
// Options given directly override a bundle's, and a later bundle overrides an earlier one.
template <class... Options>
struct env {
  static_assert(detail::kinds_differ<detail::option_t<const Options&>...>,
                "lockstep: an env holds two options of one kind");
  using option_kind = detail::bundle_kind;
  detail::option_list<detail::option_t<const Options&>...> options;

  constexpr explicit env(const Options&... given) : options{{detail::as_option(given)}...} {}
};

}  // namespace lockstep
