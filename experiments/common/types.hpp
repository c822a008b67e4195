// The item types that rows name, such as I8 or F64.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cstddef>
#include <map>
#include <string>
#include <type_traits>

namespace lockstep::experiments {

[[noreturn]] inline void skip_types_not_built() {
  throw harness::skip_row("this build leaves the type out; ./run --full has all");
}

// The size of a type whose name is a letter and its bits.
inline std::size_t bytes_of_type(const std::string& name) { return std::stoul(name.substr(1)) / 8; }

// A program that times nothing compiles each call for the first of its types only.
#ifdef LOCKSTEP_UNOPTIMISED_STUDIES
inline constexpr bool builds_one_type = true;
#else
inline constexpr bool builds_one_type = false;
#endif

// Calls visit(T{}) for the first of the types for which matches(T{}), and skips the row if there is none.
template <class T, class... Types>
auto with_matching_type(auto matches, auto visit) {
  if (matches(T{})) return visit(T{});
  if constexpr (sizeof...(Types) > 0 && !builds_one_type) {
    return with_matching_type<Types...>(matches, visit);
  } else {
    skip_types_not_built();
  }
}

template <class... Types>
auto with_named_type(const std::string& name, auto visit) {
  const auto has_name = [&]<class T>(T) {
    return name.starts_with(std::is_floating_point_v<T> ? 'F' : 'I') && bytes_of_type(name) == sizeof(T);
  };
  return with_matching_type<Types...>(has_name, visit);
}

// How the type is spelled in C++ and in a kernel's demangled name, for sources that are compiled at run time.
inline std::string type_in_cpp(const std::string& name) {
  static const std::map<std::string, std::string> types{{"bool", "bool"},
                                                        {"I8", "signed char"},
                                                        {"U8", "unsigned char"},
                                                        {"I16", "short"},
                                                        {"U16", "unsigned short"},
                                                        {"I32", "int"},
                                                        {"U32", "unsigned int"},
                                                        {"I64", "long"},
                                                        {"U64", "unsigned long"},
                                                        {"I128", "__int128"},
                                                        {"U128", "unsigned __int128"},
                                                        {"F16", "__half"},
                                                        {"BF16", "__nv_bfloat16"},
                                                        {"F32", "float"},
                                                        {"F64", "double"}};
  return types.at(name);
}

}  // namespace lockstep::experiments
