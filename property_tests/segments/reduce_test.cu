// Reductions over segments and rows.
#include <cuda/std/functional>

#include <lockstep/reduce.cuh>
#include <lockstep/reference/reduce.hpp>

#include "segments/layouts.hpp"
#include "support/iterators.cuh"
#include "support/own_types.cuh"

namespace lockstep::testing {
namespace {

// Shares of 64 items and many small blocks, so that a few thousand items are cut in every way.
constexpr reduce_policy tiny_shares{.threads = 64, .loads = 1, .blocks_per_multiprocessor = 24};

// Around a pack, a lane's loads, a warp's and a share.
const std::vector<std::int64_t> reduce_boundaries{4, 16, 512, 1024};

// call(input, output, segments, options) against expect(a segment's items).
template <class Layout, class Output, class Make, class Call, class Expect>
void check_reduction(std::int64_t most_items, Make make, Call call, Expect expect) {
  const Layout layout(most_items, reduce_boundaries, overlap::allowed);
  mirrored input(make(layout.capacity()));
  mirrored<Output> output(layout.most_segments());
  layout.run(
      [&](const auto& given, const auto& options) { return call(input.device(), output.device(), given, options); },
      [&] { output.reset(); });
  std::ranges::transform(
      layout.host(), output.host(layout.most_segments()).begin(),
      [&](const reference::segment& each) { return expect(each.of(input.host(layout.capacity()))); });
  output.require_same();
}

template <class Layout, class Output, class Make, class... Options>
void check_sum(std::int64_t most_items, Make make, const Options&... extra) {
  check_reduction<Layout, Output>(
      most_items, make,
      [&](auto input, auto output, const auto& given, const auto& options) {
        return lockstep::sum(input, output, given, options, extra...);
      },
      [](auto items) { return reference::sum<Output>(items); });
}

std::vector<float> draw_small_whole_floats(std::int64_t n) {
  random_bits random = random_bits::drawn();
  return make_items(n, [&] { return static_cast<float>(random.below(7)) - 3; });
}

// No order of addition rounds these, so a plain loop is the reference. The exact one is too slow for so many segments.
PROPERTY(segmented_sum, floats) {
  check_reduction<drawn_segments<>, float>(
      most_bytes() / 4, draw_small_whole_floats,
      [](auto input, auto output, const auto& given, const auto& options) {
        return lockstep::sum(input, output, given, options);
      },
      [](auto items) { return reference::reduce(items, std::plus<>{}, 0.0F); });
}

PROPERTY(segmented_sum, rows_of_bytes) { check_sum<drawn_rows, std::int64_t>(most_bytes(), draw_items<std::int8_t>); }

PROPERTY(segmented_sum, is_exact_for_doubles) {
  check_sum<drawn_segments<>, double>(12'000, draw_floats<double>, determinism::gpu_to_gpu, tune<tiny_shares>);
}

template <class T>
void check_arg_max(std::vector<T> (*make)(std::int64_t)) {
  const drawn_segments<> layout(most_bytes() / 16, reduce_boundaries, overlap::allowed);
  mirrored<T> input(make(layout.capacity())), values(layout.most_segments());
  mirrored<std::int32_t> indices(layout.most_segments());
  layout.run(
      [&](const auto& given, const auto& options) {
        return lockstep::arg_max(input.device(), values.device(), indices.device(), given, options, tune<tiny_shares>);
      },
      [&] { values.reset(), indices.reset(); });
  for (std::size_t i = 0; i < layout.host().size(); ++i) {
    const auto [value, index] = reference::arg_max(layout.host()[i].of(input.host(layout.capacity())));
    values.host(layout.most_segments())[i] = value,
    indices.host(layout.most_segments())[i] = static_cast<std::int32_t>(index);
  }
  values.require_same(), indices.require_same();
}

PROPERTY(segmented_arg_max, counts_from_the_segments_start) {
  check_arg_max(draw_bool("ties") ? draw_items<float> : draw_floats<float>);
}

PROPERTY(segmented_sum, run_to_run_depends_on_neither_address_nor_capacity) {
  const drawn_segments<> layout(most_bytes() / 16, reduce_boundaries);
  const auto items = draw_finite_floats<float>(layout.capacity(), 200);
  const auto count = std::ssize(layout.host());
  std::vector<std::int32_t> begins, ends;
  for (const auto& each : layout.host())
    begins.push_back(static_cast<int>(each.begin)), ends.push_back(static_cast<int>(each.end));
  const buffer<std::int32_t> plain_begins(begins), plain_ends(ends);
  const buffer<float> aligned(items), moved(items, {draw("offset", 1, 3)}), first(layout.most_segments()),
      second(layout.most_segments());
  check(lockstep::sum(aligned.data(), first.data(),
                      segments{plain_begins.data(), plain_ends.data(), count, layout.capacity()}));
  layout.run([&](const auto& given,
                 const auto& options) { return lockstep::sum(moved.data(), second.data(), given, options); },
             [&] { second.fill(poison); });
  require_same_bits(second.download(), first.download(), "the sums");
}

// Enough for each level of the tree of work.
CASE(segmented_sum, of_single_items_is_the_input) {
  const std::int64_t n = multiprocessors() > 8 ? 1 << 25 : 70'003;
  std::int32_t next = 0;
  const buffer<std::int32_t> offsets(make_items(n + 1, [&] { return next++; }));
  const auto items = repeated<float>({1, -2, 3.5, 4, 5, 6, 7}, n);
  const buffer<float> input(items), sums(n);
  check(lockstep::sum(input.data(), sums.data(), segments{offsets.data(), n, n}));
  require_same_bits(sums.download(), items, "the sums");
}

// Few segments, on both sides of the limits for a warp and for a block. Those beyond are shared out among the others.
CASE(segmented_sum, of_every_size_in_one_call) {
  std::vector<std::int32_t> offsets{0};
  for (const int size : {0, 1032, 300'000, 1033, 7, 65'536, 65'537, 0, 70'001, 1})
    offsets.push_back(offsets.back() + size);
  const auto items = repeated<float>({1, -2, 3, 4, 5, 6, 7}, offsets.back());
  std::vector<float> expected;
  for (const auto& each : reference::segments(std::span(offsets), items.size())) {
    expected.push_back(reference::sum(each.of(std::span(items))));
  }
  const buffer<std::int32_t> on_device(offsets);
  const buffer<float> input(items), sums(std::ssize(expected));
  // The second call finds the counters as the first left them.
  for (int call = 0; call < 2; ++call) {
    sums.fill(poison);
    check(lockstep::sum(input.data(), sums.data(), segments{on_device.data(), expected.size(), items.size()}));
    require_same_bits(sums.download(), expected, "the sums");
  }
}

CASE(segmented_sum, refuses_by_cause) {
  const buffer<float> items(10), sums(2);
  const buffer<std::int32_t> offsets(std::vector{0, 4, 10}), indices(2);
  const segments both{offsets.data(), 2, 10};
  float* const null = nullptr;
  check_refused(lockstep::sum(null, sums.data(), both), "input is a null");
  check_refused(lockstep::sum(items.data(), null, both), "output is a null");
  check_refused(lockstep::sum(items.data(), items.data() + 8, both), "overlaps the input");
  check_refused(lockstep::sum(items.data(), reinterpret_cast<float*>(offsets.data() + 1), both),
                "overlaps the offsets");
  check_refused(lockstep::arg_max(items.data(), sums.data(), indices.data(), segments{offsets.data(), 2, 1LL << 32},
                                  tune<tiny_shares>),
                "too narrow");
  check(lockstep::sum(null, null, segments{static_cast<std::int32_t*>(nullptr), 0, 0}));
  require_same_bits(sums.download(), std::vector(2, poisoned<float>()), "the sums");
}

#ifdef LOCKSTEP_FULL
PROPERTY(segmented_sum, is_exact_for_rows_of_floats) {
  check_sum<drawn_rows, float>(12'000, draw_floats<float>, determinism::gpu_to_gpu);
}

PROPERTY(segmented_min, of_half_with_u64_offsets) {
  check_reduction<drawn_segments<std::uint64_t>, __half>(
      most_bytes() / 4, draw_floats<__half>,
      [](auto input, auto output, const auto& given, const auto& options) {
        return lockstep::min(input, output, given, options);
      },
      [](auto items) { return reference::min(items); });
}

PROPERTY(segmented_reduce, wide_items_from_an_init) {
  using wide = vector_of<std::uint16_t, 51>;
  check_reduction<drawn_segments<>, wide>(
      most_bytes() / 100, draw_items<wide>,
      [](auto input, auto output, const auto& given, const auto& options) {
        return lockstep::reduce(input, output, given, add_parts{}, wide(7), options);
      },
      [](auto items) { return reference::reduce(items, add_parts{}, wide(7)); });
}

PROPERTY(segmented_reduce, through_iterators_sees_only_real_items) {
  const drawn_rows layout(most_bytes() / 16, reduce_boundaries, overlap::allowed);
  const buffer<int> minus_eights(repeated<int>({-8}, layout.capacity())), flag(std::vector{0});
  mirrored<short> totals(layout.most_segments());
  layout.run(
      [&](const auto& given, const auto& options) {
        return lockstep::transform_reduce(backwards<int>{minus_eights.data() + layout.capacity()},
                                          untyped_output<short>{totals.device()}, given, flag_strangers{flag.data()},
                                          cuda::std::negate<>{}, 8, options);
      },
      [&] { totals.reset(); });
  std::ranges::fill(totals.host(std::ssize(layout.host())), 8);
  totals.require_same();
  REQUIRE(flag.value() == 0);
}

CASE(segmented_sum, one_segment_of_more_than_2_to_the_32_items) {
  constexpr std::int64_t n = (1LL << 32) + 100;
  needs_gpu_with(2 * n);
  const buffer<std::uint8_t> ones(n);
  ones.fill(1);
  const buffer<std::uint64_t> offsets(std::vector<std::uint64_t>{0, 3, 3, n - 7, n}), sums(4);
  check(lockstep::sum(ones.data(), sums.data(), segments{offsets.data(), 4, n}));
  REQUIRE(sums.download() == std::vector<std::uint64_t>{3, 0, n - 10, 7});
}
#endif

}  // namespace
}  // namespace lockstep::testing
