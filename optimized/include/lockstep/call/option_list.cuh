// What an option is, and how one is found in a list. Each option type names its `option_kind`.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace lockstep::detail {

struct bundle_kind;
struct determinism_kind;

struct stream_option {
  using option_kind = stream_option;
  cudaStream_t stream;
};

enum class determinism_level { not_guaranteed, run_to_run, gpu_to_gpu };

template <determinism_level Level>
struct determinism_option {
  using option_kind = determinism_kind;
  static constexpr determinism_level level = Level;
};

// Its kind is its policy's type, so one env can tune several primitives.
template <auto Selector>
struct tune_option {
  static constexpr auto policy([[maybe_unused]] int compute_capability) {
    if constexpr (requires { Selector(compute_capability); }) {
      return Selector(compute_capability);
    } else {
      return Selector;
    }
  }
  using option_kind = decltype(policy(0));

  // Not constexpr: where nvcc can fold env{tune<policy>} to a constant, it writes host code that does not compile.
  tune_option(const tune_option& /*other*/) {}  // NOLINT(modernize-use-equals-default)
  tune_option() = default;
};

// Options stay as they are, and each way of spelling a stream becomes a stream_option.
template <class Given>
constexpr auto as_option(Given&& given) {
  if constexpr (requires { typename std::remove_cvref_t<Given>::option_kind; }) {
    return std::forward<Given>(given);
  } else if constexpr (std::is_convertible_v<Given, cudaStream_t>) {
    return stream_option{given};
  } else if constexpr (requires { stream_option{given.get()}; }) {
    return stream_option{given.get()};
  } else {
    static_assert(sizeof(Given) == 0,
                  "lockstep: this argument is neither an option nor a stream (for stream 0, write nullptr)");
    return stream_option{};
  }
}

template <class Given>
using option_t = decltype(as_option(std::declval<Given>()));

template <class Option, class... Kinds>
concept of_kind = (std::same_as<typename Option::option_kind, Kinds> || ...);

template <class Kind, class... Options>
inline constexpr int count_of_kind = (0 + ... + of_kind<Options, Kind>);

template <class... Options>
inline constexpr bool kinds_differ =
    ((of_kind<Options, bundle_kind> || count_of_kind<typename Options::option_kind, Options...> == 1) && ...);

// References to a list's options of one kind, weakest first: those inside its bundles, then its own.
template <class Kind, class... Options>
constexpr auto options_of_kind(const std::tuple<Options...>& options) {
  [[maybe_unused]] const auto bundled = []<class Option>(const Option& option) {
    if constexpr (of_kind<Option, bundle_kind>) {
      return options_of_kind<Kind>(option.options);
    } else {
      return std::tuple{};
    }
  };
  [[maybe_unused]] const auto direct = []<class Option>(const Option& option) {
    if constexpr (of_kind<Option, Kind>) {
      return std::tie(option);
    } else {
      return std::tuple{};
    }
  };
  return std::apply([&](const auto&... each) { return std::tuple_cat(bundled(each)..., direct(each)...); }, options);
}

// The option of one kind that a list amounts to, or `fallback`.
template <class Kind, class Fallback, class... Options>
constexpr auto find_option(const Fallback& fallback, const std::tuple<Options...>& options) {
  const auto found = std::tuple_cat(std::tie(fallback), options_of_kind<Kind>(options));
  return std::get<std::tuple_size_v<decltype(found)> - 1>(found);
}

template <class Kind, class Fallback, class List>
using found_option_t = decltype(find_option<Kind>(std::declval<Fallback>(), std::declval<List>()));

template <class Kind, class List>
inline constexpr bool has_option = !std::is_null_pointer_v<found_option_t<Kind, std::nullptr_t, List>>;

}  // namespace lockstep::detail
