// From a type's name in a row to the type.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <string>
#include <type_traits>

namespace lockstep::experiments {

[[noreturn]] inline void skip_types_not_built() {
  throw harness::skip_row("this build leaves the type out; ./run --full has all");
}

// Of a name such as I8 or F64.
inline std::size_t bytes_of_type(const std::string& name) { return std::stoul(name.substr(1)) / 8; }

// Calls visit(T{}) for the one of `Types` that has this name, and skips the row if none has.
template <class T, class... Types>
auto with_named_type(const std::string& name, auto visit) {
  if (name.starts_with(std::is_floating_point_v<T> ? 'F' : 'I') && bytes_of_type(name) == sizeof(T)) return visit(T{});
  if constexpr (sizeof...(Types) > 0) {
    return with_named_type<Types...>(name, visit);
  } else {
    skip_types_not_built();
  }
}

}  // namespace lockstep::experiments
