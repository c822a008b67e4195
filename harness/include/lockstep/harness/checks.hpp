// The usual check of a trial: an output that should hold known values.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace lockstep::harness {

// An item may be off by `absolute`, plus `relative` times the expected magnitude.
struct tolerance {
  double relative = 0;
  double absolute = 0;
};

// Says how many items are wrong, and which is the first. A NaN matches a NaN alone, and an infinity itself.
// T is a number, or converts to double as half does.
template <class T>
std::optional<std::string> mismatch(const std::vector<T>& got, const std::vector<T>& expected, tolerance within = {}) {
  using wide = std::conditional_t<std::is_integral_v<T>, long double, double>;  // which holds 64-bit integers
  const auto is_near = [&](const T& item, const T& wanted) {
    if constexpr (std::is_integral_v<T>) {
      if (within.relative == 0 && within.absolute == 0) return item == wanted;
    }
    const auto value = static_cast<wide>(item);
    const auto aim = static_cast<wide>(wanted);
    if (!std::isfinite(aim)) return value == aim || (std::isnan(aim) && std::isnan(value));
    return std::abs(value - aim) <= within.absolute + within.relative * std::abs(aim);
  };
  if (got.size() != expected.size()) {
    return "it has " + std::to_string(got.size()) + " items, not " + std::to_string(expected.size());
  }
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!is_near(got[i], expected[i]) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return std::nullopt;

  std::ostringstream text;
  text.precision(sizeof(T) <= 4 && !std::is_integral_v<T> ? 9 : std::numeric_limits<wide>::max_digits10);
  text << wrong << " of " << got.size() << " items are wrong; item " << first << " is " << static_cast<wide>(got[first])
       << ", not " << static_cast<wide>(expected[first]);
  return text.str();
}

// A trial with no variants yet. It poisons `output` before every launch, and accepts only the expected items there.
template <class T>
trial expecting(workspace& memory, T* output, std::vector<T> expected, tolerance within = {}) {
  // The poison is all ones, which is a NaN in every floating-point type, unless that is the expected value.
  T all_ones;
  std::memset(static_cast<void*>(&all_ones), 0xff, sizeof(T));
  const bool would_pass = !expected.empty() && !mismatch<T>({all_ones}, {expected[0]}, within);
  const auto poison = [output, bytes = expected.size() * sizeof(T), byte = would_pass ? 0x5a : 0xff](
                          cudaStream_t stream) { throw_on_error(cudaMemsetAsync(output, byte, bytes, stream)); };
  trial made;
  made.reset = poison;
  made.check = [&memory, output, expected = std::move(expected), within] {
    return mismatch(memory.download(output, expected.size()), expected, within);
  };
  return made;
}

}  // namespace lockstep::harness
