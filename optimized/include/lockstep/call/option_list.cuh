// Lists of options, and their compile-time lookup. Each option type names its `option_kind`, and a call has at most one
// option of each kind.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace lockstep::detail {

struct bundle_kind;
struct determinism_kind;

struct stream_option {
  using option_kind = stream_option;
  cudaStream_t stream;
};

// lockstep_cub passes this option to accept two things that CUB does, and that only the data can make wrong: a null
// range that the call may not touch, and an output for counts or lengths whose type is too narrow for `n`.
struct lenient_option {
  using option_kind = lenient_option;
};

enum class determinism_level { not_guaranteed, run_to_run, gpu_to_gpu };

template <determinism_level Level>
struct determinism_option {
  using option_kind = determinism_kind;
  static constexpr determinism_level level = Level;
};

// The option's kind is its policy's type, so one env can hold a policy for each of several primitives.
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

template <std::size_t Index, class Option>
struct indexed_option {
  Option option;
};

template <class Indices, class... Options>
struct indexed_options;

template <std::size_t... Index, class... Options>
struct indexed_options<std::index_sequence<Index...>, Options...> : indexed_option<Index, Options>... {};

// Not a std::tuple: every call has its own list, and tuples would take much of the time to compile it.
template <class... Options>
using option_list = indexed_options<std::index_sequence_for<Options...>, Options...>;

// A lookup of one kind of option, as two folds over a list. `>>` searches the next option if it is a bundle, and `|`
// tests the option itself. The last match wins.
template <class Kind, class Found>
struct option_search {
  const Found& found;

  // The bundles are searched first, so that the list's own options override theirs.
  template <std::size_t... Index, class... Options>
  constexpr auto through(
      [[maybe_unused]] const indexed_options<std::index_sequence<Index...>, Options...>& list) const {
    const auto bundled = (*this >> ... >> static_cast<const indexed_option<Index, Options>&>(list).option);
    return (bundled | ... | static_cast<const indexed_option<Index, Options>&>(list).option);
  }

  template <class Option>
  constexpr auto operator>>([[maybe_unused]] const Option& option) const {
    if constexpr (of_kind<Option, bundle_kind>) {
      return through(option.options);
    } else {
      return *this;
    }
  }

  template <class Option>
  constexpr auto operator|([[maybe_unused]] const Option& option) const {
    if constexpr (of_kind<Option, Kind>) {
      return option_search<Kind, Option>{option};
    } else {
      return *this;
    }
  }
};

// The option of this kind that takes effect, or `fallback` if the list has none.
template <class Kind, class Fallback, class List>
constexpr auto find_option(const Fallback& fallback, const List& options) {
  return option_search<Kind, Fallback>{fallback}.through(options).found;
}

template <class Kind, class Fallback, class List>
using found_option_t = decltype(find_option<Kind>(std::declval<Fallback>(), std::declval<List>()));

template <class Kind, class List>
inline constexpr bool has_option = !std::is_null_pointer_v<found_option_t<Kind, std::nullptr_t, List>>;

}  // namespace lockstep::detail
