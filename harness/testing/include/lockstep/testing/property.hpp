// Properties and single cases. RapidCheck and GoogleTest run them inside the library, so that the files with kernels,
// which are slow to compile, include neither. This header needs no CUDA.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <source_location>
#include <string>
#include <vector>

namespace lockstep::testing {

// A random integer in [low, high]. On a failure it shrinks towards `low`, and is printed under `name`.
std::int64_t draw(const char* name, std::int64_t low, std::int64_t high);

inline bool draw_bool(const char* name) { return draw(name, 0, 1) == 1; }

template <class T>
T draw_from(const char* name, std::initializer_list<T> choices) {
  return choices.begin()[draw(name, 0, static_cast<std::int64_t>(choices.size()) - 1)];
}

// A size in [low, high]: tiny, of any magnitude, or close to a small multiple of one of the boundaries, such as the
// items of a warp and of a block. Without any, the boundary is 32.
std::int64_t draw_size(const char* name, std::int64_t low, std::int64_t high,
                       const std::vector<std::int64_t>& boundaries = {});

inline std::int64_t draw_size(const std::vector<std::int64_t>& boundaries, std::int64_t most) {
  return draw_size("size", 0, most, boundaries);
}

// Adds a line to what a failure prints of its input.
void show(const char* name, const std::string& text);

// A cheap stream of random bits for bulk data. Only its seed is drawn; the data shrinks with its size.
class random_bits {
 public:
  explicit random_bits(std::uint64_t seed) : state_(seed) {}
  static random_bits drawn() { return random_bits(static_cast<std::uint64_t>(draw("data seed", 0, INT32_MAX))); }

  std::uint64_t operator()();
  std::uint64_t below(std::uint64_t end) { return (*this)() % end; }

 private:
  std::uint64_t state_;
};

// Fails the running case.
void require(bool condition, const std::string& what, std::source_location where = std::source_location::current());

// Ends the running test as skipped.
[[noreturn]] void skip(const std::string& reason);

bool register_test(const char* suite, const char* name, bool is_property, void (*body)(),
                   std::source_location where = std::source_location::current());

}  // namespace lockstep::testing

#define LOCKSTEP_TEST(suite, name, is_property)                                       \
  void suite##_##name();                                                              \
  const bool suite##_##name##_registered =                                            \
      ::lockstep::testing::register_test(#suite, #name, is_property, suite##_##name); \
  void suite##_##name()

// Runs many times, and draws its inputs.
#define PROPERTY(suite, name) LOCKSTEP_TEST(suite, name, true)
// Runs once.
#define CASE(suite, name) LOCKSTEP_TEST(suite, name, false)
#define REQUIRE(...) ::lockstep::testing::require(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__)
