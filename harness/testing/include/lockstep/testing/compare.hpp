// Comparisons of a kernel's results with a reference's. A failure names the first item that differs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>
#include <type_traits>
#include <vector>

#include <lockstep/testing/property.hpp>

namespace lockstep::testing {

// How an item is printed.
enum class item_form : std::uint8_t { bytes, signed_integer, unsigned_integer, floating };

template <class T>
inline constexpr item_form form_of = !std::is_arithmetic_v<T> || sizeof(T) > 8 ? item_form::bytes
                                     : std::is_floating_point_v<T>             ? item_form::floating
                                     : std::is_signed_v<T>                     ? item_form::signed_integer
                                                                               : item_form::unsigned_integer;

void require_same_bytes(const void* got, const void* expected, std::size_t items, std::size_t item_bytes,
                        const char* what, std::source_location where, item_form form = item_form::bytes);

void require_same_size(std::size_t got, std::size_t expected, const char* what, std::source_location where);

template <class T>
void require_same_bits(const T& got, const T& expected, const char* what = "the result",
                       std::source_location where = std::source_location::current()) {
  static_assert(!requires { got.begin(); } || std::is_trivially_copyable_v<T>, "copy the items into a std::vector");
  require_same_bytes(&got, &expected, 1, sizeof(T), what, where, form_of<T>);
}

template <class T>
void require_same_bits(const std::vector<T>& got, const std::vector<T>& expected, const char* what = "the result",
                       std::source_location where = std::source_location::current()) {
  require_same_size(got.size(), expected.size(), what, where);
  require_same_bytes(got.data(), expected.data(), got.size(), sizeof(T), what, where, form_of<T>);
}

// An item may be off by absolute + relative * |expected|.
struct tolerance {
  double absolute = 0;
  double relative = 0;
};

// A NaN matches only a NaN, and an infinity only itself.
void require_close(const std::vector<double>& got, const std::vector<double>& expected, tolerance allowed,
                   const char* what = "the result", std::source_location where = std::source_location::current());

inline void require_close(double got, double expected, tolerance allowed, const char* what = "the result",
                          std::source_location where = std::source_location::current()) {
  require_close(std::vector{got}, std::vector{expected}, allowed, what, where);
}

template <class T>
std::vector<double> as_doubles(const std::vector<T>& items) {
  // half and bfloat16 convert only to float without ambiguity.
  using number = std::conditional_t<std::is_arithmetic_v<T>, double, float>;
  std::vector<double> converted;
  converted.reserve(items.size());
  for (const T& item : items) converted.push_back(static_cast<number>(item));
  return converted;
}

template <class Got, class Expected>
void require_close(const std::vector<Got>& got, const std::vector<Expected>& expected, tolerance allowed,
                   const char* what = "the result", std::source_location where = std::source_location::current()) {
  require_close(as_doubles(got), as_doubles(expected), allowed, what, where);
}

void show_bytes(const char* name, const void* items, std::size_t count, std::size_t item_bytes, item_form form);

// Adds the first few items to what a failure prints of its input.
template <class T>
void show(const char* name, const std::vector<T>& items) {
  show_bytes(name, items.data(), items.size(), sizeof(T), form_of<T>);
}

}  // namespace lockstep::testing
