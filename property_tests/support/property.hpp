// Properties and single cases. RapidCheck and GoogleTest run them from property.cpp, so that the files with kernels,
// which are slow to compile, include neither.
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

// A size up to `most`: tiny, of any magnitude, or close to a small multiple of one of the boundaries.
std::int64_t draw_size(const std::vector<std::int64_t>& boundaries, std::int64_t most);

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

// Ends the running case as skipped.
[[noreturn]] void skip(const std::string& reason);

// Each program supplies these two: gpu.cpp, simulated.cpp or host.cpp.
// Empty if the tests can run here.
std::string reason_to_skip_all();
// Called before each case. A case that is not part of a property gets seed 0.
void prepare_case(std::uint64_t seed);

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
