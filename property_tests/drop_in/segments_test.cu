// DeviceSegmentedReduce, DeviceHistogram, DeviceRunLengthEncode and the functions by key.
#include <limits>

#include <lockstep/reference/by_key.hpp>
#include <lockstep/reference/histogram.hpp>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/testing.hpp>

#include "drop_in/trial.cuh"
#include "segments/maps.cuh"

namespace lockstep::testing {
namespace {

// Numbers below 100, in runs of one to a few.
std::vector<unsigned> draw_short_runs(std::int64_t n) {
  random_bits random = random_bits::drawn();
  const auto length = draw_from<std::uint64_t>("mean run length", {1, 2, 5, 3000});
  unsigned item = 0;
  return make_items(n,
                    [&] { return item = random.below(length) == 0 ? static_cast<unsigned>(random.below(100)) : item; });
}

// call(a library, a form, input, output, count, then offsets or a size) against expect(a segment's items).
template <class Output, class Call, class Expect>
void check_both_layouts(Call call, Expect expect) {
  const int size = static_cast<int>(draw_from<std::int64_t>("segment size", {1, 7, 3000}));
  const std::int64_t count = draw_cub_size() / size, n = count * size;
  const auto items = draw_short_runs(n);
  std::vector<int> offsets = make_items(
      count + 1, [random = random_bits::drawn(), n]() mutable { return static_cast<int>(random.below(n + 1)); });
  std::ranges::sort(offsets);
  const buffer<int> on_device(offsets);
  through_each(count, [&](auto library, const cub_form& form) {
    const auto check_layout = [&](const std::vector<reference::segment>& all, auto... layout) {
      mirrored<unsigned> input(items);
      mirrored<Output> output(count);
      call(library, form, input.device(), output.device(), count, layout...);
      std::ranges::transform(all, output.host(count).begin(),
                             [&](const auto& each) { return expect(each.of(input.host(n))); });
      output.require_same();
    };
    check_layout(reference::segments(std::span(offsets), n), on_device.data(), on_device.data() + 1);
    check_layout(reference::rows(count, size), size);
  });
}

PROPERTY(DeviceSegmentedReduce, Sum) {
  check_both_layouts<unsigned>(
      []<class Cub>(Cub, const cub_form& form, auto... arguments) {
        CALL_ON_STREAM(DeviceSegmentedReduce::Sum, arguments...);
      },
      [](auto items) { return reference::sum(items); });
}

#ifdef LOCKSTEP_BESIDE_CUB
static_assert(std::is_convertible_v<lockstep_cub::KeyValuePair<int, float>, ::cub::KeyValuePair<int, float>>);
#endif

PROPERTY(DeviceHistogram, HistogramEven_takes_levels) {
  const std::int64_t n = draw_cub_size();
  const int bins = static_cast<int>(draw("bins", 1, 70));
  const auto items = draw_short_runs(n);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> input(items), counts(bins);
    CALL_ON_STREAM(DeviceHistogram::HistogramEven, input.device(), counts.device(), bins + 1, 10U, 83U, n);
    reference::histogram(input.host(n), counts.host(bins), 10, 83);
    counts.require_same();
  });
}

#ifdef LOCKSTEP_FULL
PROPERTY(DeviceSegmentedReduce, Min_Max_and_Reduce) {
  check_both_layouts<unsigned>(
      []<class Cub>(Cub, const cub_form& form, auto... arguments) {
        CALL_ON_STREAM(DeviceSegmentedReduce::Min, arguments...);
      },
      [](auto items) { return reference::min(items); });
  check_both_layouts<unsigned>(
      []<class Cub>(Cub, const cub_form& form, auto... arguments) {
        CALL_ON_STREAM(DeviceSegmentedReduce::Max, arguments...);
      },
      [](auto items) { return reference::max(items); });
  check_both_layouts<unsigned>(
      []<class Cub>(Cub, const cub_form& form, auto... arguments) {
        CALL_ON_STREAM(DeviceSegmentedReduce::Reduce, arguments..., cuda::std::plus<>{}, 42U);
      },
      [](auto items) { return reference::reduce(items, std::plus<>{}, 42U); });
}

CASE(DeviceSegmentedReduce, ArgMin_and_ArgMax_write_pairs) {
  const buffer<int> items(std::vector{5, 2, 2, 9, 9, 1}), offsets(std::vector{0, 3, 3, 6});
  through_each(3, [&]<class Cub>(Cub, const cub_form& form) {
    using pair = typename Cub::template KeyValuePair<int>;
    const buffer<pair> least(3);
    CALL_ON_STREAM(DeviceSegmentedReduce::ArgMin, items.data(), least.data(), 3, offsets.data(), offsets.data() + 1);
    require_same_bits(least.download(), {pair(1, 2), pair(1, std::numeric_limits<int>::max()), pair(2, 1)},
                      "the minima");
    const buffer<cuda::std::pair<int, int>> most(2);
    CALL_ON_STREAM(DeviceSegmentedReduce::ArgMax, items.data(), most.data(), 2, 3);
    require_same_bits(most.download(), {{0, 5}, {0, 9}}, "the maxima");
  });
}

// It names no value type, and takes only a pair.
struct pair_output {
  struct proxy {
    int* target;

    __device__ void operator=(
        const cuda::std::pair<int, int>& found) const {  // NOLINT(misc-unconventional-assign-operator)
      *target = 100 * found.first + found.second;
    }
  };

  int* target;

  __host__ __device__ proxy operator[](std::ptrdiff_t index) const { return {target + index}; }
};

CASE(DeviceSegmentedReduce, ArgMax_of_rows_gives_pairs_to_an_untyped_output) {
  const buffer<int> items(std::vector{5, 2, 2, 1, 9, 9}), found(2);
  check(lockstep_cub::DeviceSegmentedReduce::ArgMax(items.data(), pair_output{found.data()}, 2, 3));
  REQUIRE(found.download() == std::vector{5, 109});
}

PROPERTY(DeviceHistogram, HistogramRange_skips_the_padding_of_rows) {
  const std::int64_t length = draw("row length", 1, 300), stride = length + draw("padding", 0, 5),
                     rows = draw("rows", 1, 40);
  const auto items = draw_short_runs(rows * stride);
  std::vector<unsigned> inside;
  for (const auto& row : reference::rows(rows, length, stride))
    std::ranges::copy(row.of(std::span(items)), std::back_inserter(inside));
  const std::vector<unsigned> edges{3, 4, 20, 50, 99};
  const buffer<unsigned> input(items), levels(edges);
  through_each(rows, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> counts(4);
    CALL_ON_STREAM(DeviceHistogram::HistogramRange, input.data(), counts.device(), 5, levels.data(), length, rows,
                   stride * sizeof(unsigned));
    reference::histogram(std::span(inside), counts.host(4), std::span(edges));
    counts.require_same();
  });
}

PROPERTY(DeviceRunLengthEncode, Encode_and_NonTrivialRuns) {
  const std::int64_t n = draw_cub_size();
  const auto items = draw_short_runs(n);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> input(items), values(n);
    mirrored<int> lengths(n), offsets(n), long_lengths(n);
    const buffer<int> runs;
    CALL_ON_STREAM(DeviceRunLengthEncode::Encode, input.device(), values.device(), lengths.device(), runs.data(), n);
    REQUIRE(std::cmp_equal(runs.value(), reference::run_length_encode(input.host(n), values.host(n), lengths.host(n))));
    CALL_ON_STREAM(DeviceRunLengthEncode::NonTrivialRuns, input.device(), offsets.device(), long_lengths.device(),
                   runs.data(), n);
    int found = 0;
    for (const reference::segment& run : reference::runs(input.host(n))) {
      if (run.size() > 1)
        offsets.host(n)[found] = static_cast<int>(run.begin),
        long_lengths.host(n)[found++] = static_cast<int>(run.size());
    }
    REQUIRE(runs.value() == found);
    values.require_same(), lengths.require_same(), long_lengths.require_same();
    // CUB may also write the offset of a run past the last.
    REQUIRE(std::ranges::equal(std::span<const int>(offsets.download()).first(found), offsets.host(found)));
  });
}

// Naming the template arguments needs CUB's order of them: the equality, and then the count.
static_assert(requires(void* storage, std::size_t bytes, int* range) {
  lockstep_cub::DeviceScan::InclusiveSumByKey<int*, int*, int*, cuda::std::equal_to<>>(storage, bytes, range, range,
                                                                                       range, 1);
});

PROPERTY(DeviceScan, by_key) {
  const std::int64_t n = draw_cub_size();
  const auto runs = draw_short_runs(n), items = draw_items<unsigned>(n);
  const cuda::std::equal_to<> equal;
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> keys(runs), input(items), sums(n), sums_before(n), maps(n);
    CALL(DeviceScan::InclusiveSumByKey, keys.device(), input.device(), sums.device(), n);
    CALL(DeviceScan::ExclusiveSumByKey, keys.device(), input.device(), sums_before.device(), n);
    CALL_ON_STREAM(DeviceScan::InclusiveScanByKey, keys.device(), input.device(), maps.device(), compose_maps{}, n,
                   equal);
    CALL_ON_STREAM(DeviceScan::ExclusiveScanByKey, keys.device(), input.device(), keys.device(), cuda::std::plus<>{},
                   42U, n, equal);
    reference::inclusive_scan_by_key(keys.host(n), input.host(n), sums.host(n), std::plus<>{});
    reference::exclusive_scan_by_key(keys.host(n), input.host(n), sums_before.host(n), std::plus<>{}, 0U);
    reference::inclusive_scan_by_key(keys.host(n), input.host(n), maps.host(n), compose_maps{});
    reference::exclusive_scan_by_key(keys.host(n), input.host(n), keys.host(n), std::plus<>{}, 42U);
    sums.require_same(), sums_before.require_same(), maps.require_same(), keys.require_same();
  });
}

PROPERTY(DeviceSelect, UniqueByKey) {
  const std::int64_t n = draw_cub_size();
  const auto runs = draw_short_runs(n), items = draw_items<unsigned>(n);
  through_each(n, [&]<class Cub>(Cub, const cub_form& form) {
    mirrored<unsigned> keys(runs), values(items), kept_keys(n), kept_values(n);
    const buffer<int> kept;
    CALL_ON_STREAM(DeviceSelect::UniqueByKey, keys.device(), values.device(), kept_keys.device(), kept_values.device(),
                   kept.data(), n);
    REQUIRE(std::cmp_equal(
        kept.value(), reference::unique_by_key(keys.host(n), kept_keys.host(n), values.host(n), kept_values.host(n))));
    kept_keys.require_same(), kept_values.require_same();
  });
}
#endif

}  // namespace
}  // namespace lockstep::testing
