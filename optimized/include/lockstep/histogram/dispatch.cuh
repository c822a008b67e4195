// From a public histogram to its launches: check the bins, and pick the binner and the table.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/call/count.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/histogram/bin_layouts.cuh>
#include <lockstep/histogram/kernel.cuh>

namespace lockstep::detail {

template <class Item, class Low, class High>
inline constexpr bool bins_in_integers = integer<Item> && integer<Low> && integer<High>;

template <class Item, class Low, class High>
status check_edges(const even_bins<Low, High>& layout) {
  static_assert(number<Item>, "lockstep: even_bins needs items that are numbers; for other types, give bin_edges");
  static_assert(sizeof(Low) <= 8 && sizeof(High) <= 8, "lockstep: the edges of even_bins have at most 64 bits");
  if constexpr (bins_in_integers<Item, Low, High>) {
    const __int128_t width = __int128_t{layout.high} - __int128_t{layout.low};
    if (width <= 0) return refuse("the bins' low edge is not below their high edge");
    if (width > UINT64_MAX) return refuse("the bins span 2^64 integers or more");
  } else {
    const auto low = convert<double>(layout.low), high = convert<double>(layout.high);
    if (!std::isfinite(low) || !std::isfinite(high)) return refuse("an edge of even_bins is infinite or NaN");
    if (low >= high) return refuse("the bins' low edge is not below their high edge");
  }
  return {};
}

template <class Item, class Edges>
status check_edges(const bin_edges<Edges>& /*layout*/) {
  return {};
}

template <class Item, class Low, class High>
auto make_binner(const even_bins<Low, High>& layout) {
  const auto bins = static_cast<unsigned>(layout.bins);
  if constexpr (bins_in_integers<Item, Low, High>) {
    return integer_binner<Item>(bins, layout.low, layout.high);
  } else {
    return float_binner(bins, convert<double>(layout.low), convert<double>(layout.high));
  }
}

template <class Item, class Edges>
auto make_binner(const bin_edges<Edges>& layout) {
  return edge_binner<decltype(unwrap_input(layout.edges))>{unwrap_input(layout.edges),
                                                           static_cast<unsigned>(layout.bins)};
}

template <class Binner>
footprint footprint_of_edges([[maybe_unused]] const Binner& binner) {
  if constexpr (requires { binner.edges; }) {
    return {binner.edges, binner.bins + std::int64_t{1}};
  } else {
    return {};
  }
}

template <class T>
concept atomic_counter = integer<T> && (sizeof(T) == 4 || sizeof(T) == 8);

// A block with a table up to this size can start beside other kernels, as a scan's can.
inline constexpr std::size_t small_table_bytes = 25 * 1024;
// A larger table would leave too little of Hopper's L1 cache for the loads in flight.
inline constexpr std::size_t largest_table_bytes = 160 * 1024;
// Bins that do not fit one table are split into slices, and each slice reads all items. With more slices than this,
// global atomics are faster.
inline constexpr unsigned max_bin_slices = 7;
// Up to this size one block stores all the counts, which is faster than a separate launch to clear them.
inline constexpr std::int64_t max_items_for_one_block = 8192;

inline namespace LOCKSTEP_DETAIL_BUILD {

inline simt::launch_config config_for_bins(unsigned bins, const device_info& device, cudaStream_t stream) {
  return {.grid = smaller(divide_up(bins, 2048), 4U * device.multiprocessors), .block = 256, .stream = stream};
}

template <class Table, class Input, class Count, class Target>
status launch_histogram(Input input, const Count& count, const Target& target, unsigned slices,
                        const device_info& device, cudaStream_t stream) {
  const std::size_t shared_bytes = Table::bytes_for(target.slice_bins);
  const int threads = shared_bytes <= small_table_bytes ? max_histogram_threads / 2 : max_histogram_threads;
  const int min_block_items = threads * larger(pack_size_of<Input>, 4);
  const int wave = larger(device.multiprocessors * (max_histogram_threads / threads) / static_cast<int>(slices), 1);
  const auto blocks =
      static_cast<unsigned>(smaller<std::int64_t>(divide_up<std::int64_t>(count.capacity, min_block_items), wave));
  if (target.is_cleared) {
    LOCKSTEP_DETAIL_TRY(simt::launch(clear_counts_kernel<std::remove_pointer_t<decltype(target.counts)>>,
                                     config_for_bins(target.bins, device, stream), target.counts, target.bins));
  }
  return simt::launch(histogram_kernel<Table, Input, Count, Target>,
                      {.grid = {target.is_cleared ? larger(blocks, 1U) : 1, slices},
                       .block = static_cast<unsigned>(threads),
                       .shared_bytes = shared_bytes,
                       .stream = stream,
                       .dependent = target.is_cleared},
                      input, count, min_block_items, target);
}

template <class Input, class Count, class Binner, class Counter>
status count_bins(Input input, const Count& count, const Binner& binner, Counter* counts, unsigned bins,
                  const device_info& device, cudaStream_t stream) {
  using item = value_t<Input>;
  using target_type = histogram_target<Binner, Counter>;
  target_type target{binner, counts, bins, bins, true};
  if constexpr (number<item> && sizeof(item) == 1) {
    return launch_histogram<byte_table<target_type, item>>(input, count, target, 1, device, stream);
  } else {
    const auto max_slice_bins =
        static_cast<unsigned>(smaller(device.shared_bytes_per_block, largest_table_bytes) / sizeof(unsigned) - 1);
    const unsigned slices = divide_up(bins, max_slice_bins);
    if (slices > max_bin_slices)
      return launch_histogram<bin_cache<target_type>>(input, count, target, 1, device, stream);
    target.slice_bins = divide_up(bins, slices);
    target.is_cleared = slices > 1 || count.capacity > max_items_for_one_block;
    return launch_histogram<bin_table<target_type>>(input, count, target, slices, device, stream);
  }
}

template <class Input, class Output, class N, class Layout, class Options>
status histogram(Input input, Output output, const N& n, const Layout& layout, const Options& options) {
  using counter = value_t<Output>;
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(count.check_size());
  if (layout.bins <= 0 || layout.bins > INT32_MAX) return refuse("the number of bins must be from 1 to 2^31 - 1");
  LOCKSTEP_DETAIL_TRY(check_edges<value_t<Input>>(layout));
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));
  const auto bins = static_cast<unsigned>(layout.bins);
  const settings call = settings_of(options);
  constexpr bool takes_atomics = std::is_pointer_v<Output> && atomic_counter<counter>;
  const std::size_t scratch_bytes = takes_atomics ? 0 : bins * sizeof(std::uint64_t);
  if (call.query) return answer_query(*call.query, scratch_bytes);

  if (!accepts_counts<counter>(count.known_items(), call))
    return refuse("the counts' type is too narrow for this many items");
  const auto binner = make_binner<value_t<Input>>(layout);
  const footprint from(input, count.known_items()), edges = footprint_of_edges(binner), to(output, layout.bins);
  if (edges.is_null()) return refuse("the bin edges are a null pointer");
  LOCKSTEP_DETAIL_TRY(check_not_null({from}, {to}));
  if (to.overlaps_any({from, edges})) return refuse("the counts overlap the input or the bin edges");
  LOCKSTEP_DETAIL_TRY(count.check_addresses({from, edges}, {to}));
  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(scratch.acquire(scratch_bytes, device, {from, edges, to}, count.footprints()));

  if constexpr (takes_atomics) {
    return count_bins(input, count, binner, reinterpret_cast<unsigned_of<sizeof(counter)>*>(output), bins, device,
                      call.stream);
  } else {
    LOCKSTEP_DETAIL_TRY(count_bins(input, count, binner, scratch.at<std::uint64_t>(), bins, device, call.stream));
    simt::launch_config config = config_for_bins(bins, device, call.stream);
    config.dependent = true;
    return simt::launch(write_counts_kernel<Output>, config, scratch.at<std::uint64_t>(), output, bins);
  }
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
