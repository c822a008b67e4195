// Histograms.
#include <cmath>
#include <limits>

#include <lockstep/histogram.cuh>
#include <lockstep/reference/histogram.hpp>
#include <lockstep/testing.hpp>

#include "support/iterators.cuh"

namespace lockstep::testing {
namespace {

// Few, or around the limits of a small table, of one slice and of all slices.
std::int64_t draw_bins() {
  const auto most = draw_from<std::int64_t>("most bins", {5, 300, 300, 7000, 45'000, 400'000});
  return draw("bins", most / 5, most);
}

// The host's reference takes microseconds for each floating-point item.
std::int64_t draw_histogram_size() {
  return draw_size({16, 2048, 8192}, std::min<std::int64_t>(most_bytes() / 8, 700'000));
}

// make(n) gives the items, and expect(items, counts) the right counts.
template <class Counter, class Bins, class Make, class Expect>
void check_histogram(const Bins& bins, Make make, Expect expect) {
  const std::int64_t n = draw_histogram_size();
  const call_form form(n);
  mirrored input(make(form.capacity()));
  mirrored<Counter> counts(bins.bins);
  form.run(
      [&](auto count, const auto& options) {
        return lockstep::histogram(input.device(), counts.device(), count, bins, options);
      },
      [&] { counts.reset(); });
  expect(input.host(n), counts.host(bins.bins));
  counts.require_same();
}

// Most items are on an edge or a few steps from one, where rounding would show. Some cases crowd a few edges.
template <class T, class Level, class Step>
std::vector<T> draw_around_edges(std::int64_t n, std::int64_t bins, Level low, Level high, Step step) {
  random_bits random = random_bits::drawn();
  const std::vector<T> any = draw_items<T>(n);
  const auto edges = draw_from<std::uint64_t>("edges used", {1, 3, UINT32_MAX});
  auto next = any.begin();
  return make_items(n, [&] {
    if (++next; random.below(8) == 0) return next[-1];
    const long double share = static_cast<long double>(random.below(edges) * 7919 % (bins + 1)) / bins;
    return step(low * (1 - share) + high * share, static_cast<int>(random.below(5)) - 2);
  });
}

template <class T, class Counter>
void check_even_floats() {
  using limits = std::numeric_limits<T>;
  const auto [low, high] = draw_from<std::pair<double, double>>("range", {{-4, 4},
                                                                          {0, 1},
                                                                          {0.1, 0.7},
                                                                          {-3.3F, 5.7F},
                                                                          {1e6, 1e6 + 1},
                                                                          {limits::lowest(), limits::max()},
                                                                          {0, 1000 * double{limits::denorm_min()}},
                                                                          {-limits::min(), 1e30}});
  const std::int64_t bins = draw_bins();
  const auto step = [](long double edge, int steps) {
    auto item = static_cast<T>(edge);
    for (int i = 0; i < std::abs(steps); ++i) item = std::nextafter(item, steps * limits::infinity());
    return item;
  };
  check_histogram<Counter>(
      even_bins{bins, low, high}, [&](std::int64_t n) { return draw_around_edges<T>(n, bins, low, high, step); },
      [&](auto items, auto counts) { reference::histogram(items, counts, low, high); });
}

template <class T, class Counter>
void check_even_integers() {
  const auto [low, high] = draw_from<std::pair<std::int64_t, std::int64_t>>("range", {{0, 256},
                                                                                      {-100, 37},
                                                                                      {0, INT32_MAX},
                                                                                      {INT32_MIN, 1LL << 31},
                                                                                      {-5, 1LL << 32},
                                                                                      {INT64_MIN, INT64_MAX},
                                                                                      {1LL << 40, (1LL << 40) + 999}});
  const std::int64_t bins = draw_bins();
  const auto step = [](long double edge, int steps) { return static_cast<T>(static_cast<__int128_t>(edge) + steps); };
  check_histogram<Counter>(
      even_bins{bins, low, high}, [&](std::int64_t n) { return draw_around_edges<T>(n, bins, low, high, step); },
      [&](auto items, auto counts) { reference::histogram(items, counts, low, high); });
}

template <class T, class Edge, class Counter>
void check_given_edges(std::vector<Edge> (*make_edges)(std::int64_t)) {
  const std::int64_t bins = draw_bins();
  std::vector<Edge> edges = make_edges(bins + 1);
  std::ranges::sort(edges);
  const buffer<Edge> on_device(edges, placement::drawn());
  check_histogram<Counter>(bin_edges{on_device.data(), bins}, draw_items<T>,
                           [&](auto items, auto counts) { reference::histogram(items, counts, std::span(edges)); });
}

PROPERTY(histogram, floats_are_exact_at_the_edges) { check_even_floats<float, std::int32_t>(); }
PROPERTY(histogram, integers_are_exact_at_the_edges) { check_even_integers<std::int32_t, std::uint64_t>(); }
PROPERTY(histogram, bytes_between_given_edges) {
  check_given_edges<std::uint8_t, std::int8_t, float>(draw_items<std::int8_t>);
}

CASE(histogram, the_reference_does_not_round_an_edge) {
  // The double 0.3 is below 3/10, and the double 0.1 is above 1/10.
  const std::vector<double> items{0.1, 0.3, 0.5, 1, -0.0, std::nan("")};
  std::vector<int> counts(10);
  reference::histogram(std::span(items), std::span(counts), 0, 1);
  REQUIRE(counts == std::vector{1, 1, 1, 0, 0, 1, 0, 0, 0, 0});
}

CASE(histogram, spans_the_whole_of_i16) {
  for (const std::int32_t repeats : {1, 33'335}) {
    const buffer<std::int16_t> items(repeated<std::int16_t>({-32768, 0, 32766}, 3 * repeats));
    const buffer<std::int32_t> counts(4);
    check(lockstep::histogram(items.data(), counts.data(), 3 * repeats, even_bins{4, -32768, 32767}));
    REQUIRE(counts.download() == std::vector{repeats, 0, repeats, repeats});
  }
}

CASE(histogram, refuses_by_cause) {
  const buffer<float> items(10);
  const buffer<std::int32_t> counts(4);
  const auto count = [&](std::int32_t* output, std::int64_t n, int bins, double high) {
    return lockstep::histogram(items.data(), output, n, even_bins{bins, 0.0, high});
  };
  check_refused(count(counts.data(), -1, 4, 1), "n is negative");
  check_refused(count(counts.data(), 10, 0, 1), "number of bins");
  check_refused(count(counts.data(), 10, 4, 0), "not below");
  check_refused(count(counts.data(), 10, 4, std::nan("")), "infinite or NaN");
  check_refused(count(nullptr, 0, 4, 1), "null pointer");
  check_refused(count(reinterpret_cast<std::int32_t*>(items.data()), 10, 4, 1), "overlap");
  check_refused(count(counts.data(), 1LL << 31, 4, 1), "too narrow");
  require_same_bits(counts.download(), std::vector(4, poisoned<std::int32_t>()), "the counts");
}

#ifdef LOCKSTEP_FULL
PROPERTY(histogram, doubles_are_exact_at_the_edges) { check_even_floats<double, std::int64_t>(); }
PROPERTY(histogram, wide_integers_are_exact_at_the_edges) { check_even_integers<std::uint64_t, unsigned>(); }

PROPERTY(histogram, floats_between_given_edges) {
  check_given_edges<float, double, std::int32_t>(
      [](std::int64_t n) { return draw_uniform<double>("edges", n, -3, 3); });
}

PROPERTY(histogram, of_half_through_iterators) {
  const std::int64_t n = draw_histogram_size(), bins = draw_bins();
  mirrored input(draw_floats<__half>(n));
  mirrored<std::int64_t> counts(bins);
  check(lockstep::histogram(backwards<__half>{input.device() + n}, untyped_output<std::int64_t>{counts.device()}, n,
                            even_bins{bins, -2, 100.5F}));
  reference::histogram(input.host(n), counts.host(bins), -2, 100.5F);
  counts.require_same();
}

CASE(histogram, one_bin_of_more_than_2_to_the_32_items) {
  constexpr std::int64_t n = (1LL << 32) + 100;
  needs_gpu_with(2 * n);
  const buffer<std::uint8_t> ones(n);
  ones.fill(1);
  const buffer<std::uint64_t> counts(3);
  check(lockstep::histogram(ones.data(), counts.data(), n, even_bins{3, 0, 3}));
  REQUIRE(counts.download() == std::vector<std::uint64_t>{0, n, 0});
}
#endif

}  // namespace
}  // namespace lockstep::testing
