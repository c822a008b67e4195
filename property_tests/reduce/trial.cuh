// What the reduce properties share: sizes, and one call checked in a drawn form.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <lockstep/reduce.cuh>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/testing.hpp>

namespace lockstep::testing {

// Around a pack, a warp's and a block's row of packs, a tile, a warp of blocks and a wave. `pack` is the items that one
// load brings.
template <class T>
std::int64_t draw_reduce_size(const reduce_policy& policy = reduce_policy{.threads = 480,
                                                                          .loads = sizeof(T) <= 8 ? 5 : 9},
                              std::int64_t pack = 16 % sizeof(T) == 0 ? 16 / sizeof(T) : 1) {
  const std::int64_t row = pack * policy.threads, tile = row * policy.loads;
  const std::int64_t wave = tile * policy.blocks_per_multiprocessor * multiprocessors();
  const std::int64_t most = std::min<std::int64_t>(most_bytes() / sizeof(T), 4 * wave);
  return draw_size({pack, 32 * pack, row, tile / 2, tile, tile, std::min(32 * tile, wave), wave}, most);
}

// Input on the device in a drawn place, for calls in a drawn form.
template <class T>
class trial {
 public:
  // make(count) gives items. Those past `n` are there to be ignored.
  template <class Make>
  trial(std::int64_t n, Make make) : n_(n), form_(n), items_(make(n)), input_(form_.capacity(), placement::drawn()) {
    input_.fill(poison);  // a graph's first replay may read the spare items
    input_.upload(items_);
  }

  explicit trial(std::int64_t n) : trial(n, draw_items<T>) {}

  [[nodiscard]] std::int64_t size() const { return n_; }
  [[nodiscard]] std::span<const T> items() const { return items_; }
  [[nodiscard]] const T* input() const { return input_.data(); }
  [[nodiscard]] const call_form& form() const { return form_; }

  // What call(input, output, n, options) writes to an output that held poison.
  template <class Output, class Call>
  [[nodiscard]] Output result(Call call) const {
    const buffer<Output> output(1, {draw("output offset", 0, 1)});
    form_.run([&](auto n, const auto& options) { return call(input(), output.data(), n, options); },
              [&] { output.fill(poison); });
    input_.check_guards();
    return output.value();
  }

 private:
  std::int64_t n_;
  call_form form_;
  std::vector<T> items_;
  buffer<T> input_;
};

template <class Output, class T, class... Options>
Output sum_of(const trial<T>& given, const Options&... extra) {
  return given.template result<Output>([&](auto input, auto output, auto n, const auto& options) {
    return lockstep::sum(input, output, n, options, extra...);
  });
}

// Small enough that no partial sum of 2^26 of them overflows.
template <host::floating T>
std::vector<T> draw_summable(std::int64_t n) {
  constexpr std::int64_t highest = host::format<T>::infinity / host::format<T>::hidden_bit - 1;
  return draw_finite_floats<T>(n, highest > 100 ? highest - 28 : highest);
}

// Adding n numbers in any order is off by at most (n - 1)u / (1 - (n - 1)u) times the sum of their magnitudes, where u
// is half the accumulator's epsilon (Higham, Accuracy and Stability of Numerical Algorithms, section 4.2).
template <class Accumulator, class T>
void require_within_error_bound(Accumulator got, std::span<const T> items) {
  long double magnitudes = 0;
  for (const T& item : items) magnitudes += std::fabs(host::to_double(item));
  const long double steps = static_cast<long double>(items.size()) * std::numeric_limits<Accumulator>::epsilon() / 2;
  const double error = reference::exact_sum<double>(items, -got);
  require(steps < 1, "too many items for the error bound");
  require(std::fabs(error) <= steps / (1 - steps) * magnitudes, "the sum is off by more than rounding explains");
}

}  // namespace lockstep::testing
