// Scans over segments and rows.
#include <lockstep/reference/scan.hpp>
#include <lockstep/scan.cuh>

#include "segments/layouts.hpp"
#include "segments/maps.cuh"
#include "support/own_types.cuh"

namespace lockstep::testing {
namespace {

// Stretches of 96 items, so that a few thousand reach both kernels and both levels of marks.
constexpr scan_policy short_stretches{.threads = 64, .items = 3};

// call(input, output, segments, options) against expect(a segment's items, its outputs).
template <class Layout, class T, class Output, class Call, class Expect>
void check_segmented_scan(std::int64_t most_items, Call call, Expect expect) {
  const Layout layout(most_items, {3, 28, 96, 896});
  const std::int64_t n = layout.capacity();
  mirrored input(draw_items<T>(n));
  mirrored<Output> separate(n);
  mirrored<Output>* output = &separate;
  if constexpr (std::is_same_v<T, Output>) {
    if (draw_bool("in place")) output = &input;
  }
  layout.template run<true>(
      [&](const auto& given, const auto& options) { return call(input.device(), output->device(), given, options); },
      [&] { input.reset(), separate.reset(); });
  for (const reference::segment& each : layout.host()) expect(each.of(input.host(n)), each.of(output->host(n)));
  input.require_same(), separate.require_same();
}

template <class Layout, auto Policy>
void check_composing(std::int64_t most_items) {
  check_segmented_scan<Layout, unsigned, unsigned>(
      most_items,
      [](auto input, auto output, const auto& given, const auto& options) {
        return lockstep::exclusive_scan(input, output, given, compose_maps{}, some_map, options, tune<Policy>);
      },
      [](auto items, auto output) { reference::exclusive_scan(items, output, compose_maps{}, some_map); });
}

template <class Layout, class T, class Output>
void check_adding(std::int64_t most_items) {
  check_segmented_scan<Layout, T, Output>(
      most_items,
      [](auto input, auto output, const auto& given, const auto& options) {
        return lockstep::inclusive_sum(input, output, given, options);
      },
      [](auto items, auto output) { reference::inclusive_sum(items, output); });
}

PROPERTY(segmented_scan, keeps_the_order_and_starts_each_from_init) {
  check_composing<drawn_segments<>, short_stretches>(most_bytes() / 16);
}
PROPERTY(segmented_scan, sums_rows) { check_adding<drawn_rows, std::int16_t, std::int64_t>(most_bytes() / 8); }

CASE(segmented_scan, refuses_by_cause) {
  const buffer<unsigned> items(10);
  const buffer<std::int32_t> offsets(std::vector{0, 4, 9});
  const auto compose = [&](unsigned* output) {
    return lockstep::exclusive_scan(items.data(), output, segments{offsets.data(), 2, 9}, compose_maps{}, some_map,
                                    tune<short_stretches>);
  };
  check_refused(compose(nullptr), "output is a null");
  check_refused(compose(items.data() + 1), "partly overlaps");
  const buffer<std::int16_t> shorts(10);
  const buffer<std::int64_t> sums(10);
  check_refused(lockstep::inclusive_sum(shorts.data(), sums.data(), rows{2, 5, 4}), "rows overlap");
}

#ifdef LOCKSTEP_FULL
PROPERTY(segmented_scan, sums_ints) { check_adding<drawn_segments<std::int64_t>, int, int>(most_bytes() / 4); }
PROPERTY(segmented_scan, sums_bytes) { check_adding<drawn_segments<>, std::uint8_t, std::uint8_t>(most_bytes() / 4); }
PROPERTY(segmented_scan, keeps_the_order_in_rows) { check_composing<drawn_rows, scan_policy{}>(most_bytes() / 4); }

PROPERTY(segmented_scan, operator_never_sees_a_gap) {
  const drawn_segments<> layout(most_bytes() / 16, {3, 96});
  std::vector<int> items(static_cast<std::size_t>(layout.capacity()), 5);
  for (const reference::segment& each : layout.host()) std::ranges::fill(each.of(std::span(items)), 8);
  mirrored<int> data(items);
  const buffer<int> flag(std::vector{0});
  layout.run(
      [&](const auto& given, const auto& options) {
        return lockstep::exclusive_scan(data.device(), data.device(), given, flag_strangers{flag.data()}, 8, options,
                                        tune<short_stretches>);
      },
      [] {});
  data.require_same();
  REQUIRE(flag.value() == 0);
}
#endif

}  // namespace
}  // namespace lockstep::testing
