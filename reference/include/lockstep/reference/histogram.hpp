// What a histogram means: bin i counts the items with edge i <= item < edge i + 1. There are as many bins as counts.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include <lockstep/reference/ranges.hpp>

namespace lockstep::detail::host {

// Whether a sum of doubles times 32-bit factors is at least 0, without rounding. Each product is split into exact
// ones, and each addition keeps its error as another part (Shewchuk's expansions). The largest part has the sum's sign.
inline bool is_not_negative(std::initializer_list<std::pair<double, std::size_t>> products) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  std::vector<long double> parts;
  for (const auto& [value, factor] : products) {
    for (const std::size_t digits : {0x7ffUL, 0x7ffUL << 11, 0x7ffUL << 22}) {
      long double sum = static_cast<long double>(value) * static_cast<long double>(factor & digits);
      for (long double& part : parts) {
        const long double before = std::exchange(sum, sum + part), taken = sum - before;
        part = (before - (sum - taken)) + (part - taken);
      }
      parts.push_back(sum);
    }
  }
  std::erase(parts, 0);
  return parts.empty() || parts.back() > 0;
}

// The item's bin, or `bins` if it has none.
template <number T, number Low, number High>
std::size_t even_bin(T item, std::size_t bins, Low low, High high) {
  if constexpr (integer<T> && integer<Low> && integer<High>) {
    const __int128_t value = item, first = low, last = high;
    if ((item > 0 && value < 0) || value < first || value >= last) return bins;
    return static_cast<std::size_t>((value - first) * bins / (last - first));
  } else {
    const auto value = converted<double>(item), first = converted<double>(low), last = converted<double>(high);
    if (!(value >= first && value < last)) return bins;
    const auto reaches = [&](std::size_t edge) {
      return is_not_negative({{value, bins}, {-first, bins - edge}, {-last, edge}});
    };
    const long double origin = first;
    std::size_t bin = std::min(static_cast<std::size_t>((value - origin) / (last - origin) * bins) + 1, bins - 1);
    while (!reaches(bin)) --bin;
    return bin;
  }
}

// Integers compare by value, and other numbers as doubles.
template <class Edge, class T>
bool is_at_most(const Edge& edge, const T& item) {
  if constexpr (integer<Edge> && integer<T>) {
    const auto is_negative = [](auto value) { return !(value > 0) && value != 0; };
    if (is_negative(edge) != is_negative(item)) return is_negative(edge);
    return static_cast<__uint128_t>(edge) <= static_cast<__uint128_t>(item);
  } else if constexpr (number<Edge> && number<T>) {
    return converted<double>(edge) <= converted<double>(item);
  } else {
    return !(item < edge);
  }
}

template <class T, class Count, class BinOf>
void count_bins(std::span<T> items, std::span<Count> counts, BinOf bin_of) {
  std::vector<std::uint64_t> totals(counts.size() + 1);
  for (const T& item : items) ++totals[bin_of(item)];
  for (std::size_t bin = 0; bin < counts.size(); ++bin) host::assign(counts[bin], totals[bin]);
}

}  // namespace lockstep::detail::host

namespace lockstep::reference {

// Edge i is low + i * (high - low) / bins, as a real number. Unless all three types are integers, each is a double
// first.
template <class T, std::size_t N, class Count, std::size_t M, class Low, class High>
void histogram(std::span<T, N> items, std::span<Count, M> counts, Low low, High high) {
  detail::host::count_bins<T, Count>(
      items, counts, [&](const T& item) { return detail::host::even_bin(item, counts.size(), low, high); });
}

// Throws std::invalid_argument unless there is one more edge than there are counts.
template <class T, std::size_t N, class Count, std::size_t M, class Edge, std::size_t P>
void histogram(std::span<T, N> items, std::span<Count, M> counts, std::span<Edge, P> edges) {
  detail::host::require_same_size(counts.size() + 1, edges.size());
  detail::host::count_bins<T, Count>(items, counts, [&](const T& item) -> std::size_t {
    const auto above =
        std::ranges::partition_point(edges, [&](const Edge& edge) { return detail::host::is_at_most(edge, item); });
    return above == edges.begin() ? counts.size() : above - edges.begin() - 1;
  });
}

}  // namespace lockstep::reference
