// From a public reduction over segments or rows to its launch.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/grid/clear.cuh>
#include <lockstep/reduce/dispatch.cuh>
#include <lockstep/segmented/reduce_kernel.cuh>

namespace lockstep::detail {

template <class Input, class Reducer>
constexpr reduce_policy default_segmented_reduce_policy() {
  constexpr std::size_t item_bytes = sizeof(value_t<Input>), total_bytes = sizeof(segment_total<Reducer>);
  if (sums_exactly<Reducer>) return {.threads = 256, .loads = item_bytes <= 16 ? 2 : 1, .blocks_per_multiprocessor = 3};
  if (larger(item_bytes, total_bytes) > 64) return {.threads = 128, .loads = 1, .blocks_per_multiprocessor = 2};
  if (item_bytes > 16 || total_bytes > 24) return {.threads = 256, .loads = 2, .blocks_per_multiprocessor = 2};
  return {.threads = 256, .loads = packable<Input> || item_bytes > 8 ? 4 : 8, .blocks_per_multiprocessor = 4};
}

// Which kernels a call launches, and what they keep in scratch.
template <reduce_policy Policy, class Input, class Reducer>
struct segmented_reduce_plan {
  static constexpr int block_warps = Policy.threads / 32;
  // Even an empty segment occupies one lane for one round, so its fixed cost is the number of items that a lane loads
  // at once.
  static constexpr int segment_cost = Policy.loads * pack_size_of<Input>;

  // One block reduces a segment directly in up to 16 rounds of loads. Beyond that, load balancing is faster.
  static constexpr int direct_items = 16 * Policy.threads * segment_cost;

  balance_parameters balance;
  int blocks, tree_groups = 0;
  bool blocks_may_share = true;
  std::size_t scratch_bytes;
  work_tree tree;
  partial_totals<Reducer>* of_blocks = nullptr;

  template <class Segments>
  segmented_reduce_plan(const Segments& segments, int multiprocessors) {
    // The direct reduction uses several waves, so that the hardware gives more blocks to multiprocessors that finish
    // early. More than two pay only if a segment keeps its block busy for several rounds.
    const int wave = multiprocessors * Policy.blocks_per_multiprocessor;
    const int few = smaller(2 * wave * block_warps, work_fan_out * work_fan_out);
    const std::int64_t count = segments.count.capacity;
    const int direct_blocks = (segments.capacity / larger<std::int64_t>(count, 1) >= direct_items / 4 ? 8 : 2) * wave;
    balance = {segment_cost, 64 * segment_cost, wave, few, direct_items, direct_blocks};

    const bool may_be_few = count <= few || segments.count.is_deferred(), may_be_many = count > few;
    if (may_be_many && !are_rows<Segments>) tree_groups = work_tree_shape::max_groups_for(count);
    blocks_may_share =
        tree_groups > 0 || (may_be_few && (are_rows<Segments> ? segments.longest() : segments.capacity) > direct_items);
    blocks = larger(may_be_few ? static_cast<int>(smaller<std::int64_t>(count, direct_blocks)) : 1,
                    may_be_many || blocks_may_share ? wave : 1);
    scratch_bytes = place_in(nullptr);
  }

  // Space for the blocks' partial totals is always reserved, since the same scratch must also serve a call with fewer
  // rows.
  std::size_t place_in(unsigned char* scratch) {
    scratch_layout layout{scratch};
    layout.take(tree.counters, 1), layout.take(of_blocks, balance.blocks);
    if (!blocks_may_share) of_blocks = nullptr;
    if (tree_groups > 0) layout.take(tree.of_runs, work_fan_out), layout.take(tree.of_groups, tree_groups);
    return layout.used;
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <reduce_policy Policy, class Input, class Segments, class Reducer>
status run_segmented_reduce(Input input, const Segments& segments, const Reducer& reducer, footprint output,
                            footprint index_output, const settings& call, const device_info& device) {
  check_reduce_policy<Policy>();
  if constexpr (are_rows<Segments>) {
    if (segments.count.known_items() * (__int128_t{segments.length} + 1024) >= __int128_t{1} << 62) {
      return refuse("the rows have too many items in all");
    }
  }
  segmented_reduce_plan<Policy, Input, Reducer> plan(segments, device.multiprocessors);
  using shared = segmented_reduce_shared<Reducer, Policy.threads / 32>;
  if (sizeof(shared) > device.shared_bytes_per_block) return tile_is_too_large;
  if (call.query) return answer_query(*call.query, plan.scratch_bytes);

  const footprint items = footprint(input, segments.known_items()).empty_if_null(call.allows_null_if_unused);
  LOCKSTEP_DETAIL_TRY(check_reduce_ranges(items, output, index_output));
  LOCKSTEP_DETAIL_TRY(segments.check_addresses({items}, {output, index_output}));
  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(
      scratch.acquire(plan.scratch_bytes, device, {items, output, index_output}, segments.footprints()));
  if (segments.count.capacity == 0 && !segments.count.is_deferred()) return {};
  plan.place_in(scratch.at<unsigned char>());

  int slot = no_slot;
  if (plan.tree_groups > 0) {
    if constexpr (!are_rows<Segments>)
      LOCKSTEP_DETAIL_TRY(launch_work_tree(segments, plan.segment_cost, plan.tree, call.stream));
  } else if (plan.blocks_may_share) {
    LOCKSTEP_DETAIL_TRY(find_counter_slot(call.stream, slot));
    if (slot == no_slot)
      LOCKSTEP_DETAIL_TRY(simt::launch(clear_kernel<launch_counters>, {.stream = call.stream}, plan.tree.counters, 1));
  }
  return simt::launch(segmented_reduce_kernel<tuned<Policy>, Input, Segments, Reducer>,
                      {.grid = static_cast<unsigned>(plan.blocks),
                       .block = Policy.threads,
                       .shared_bytes = sizeof(shared),
                       .stream = call.stream,
                       .dependent = plan.blocks_may_share && slot == no_slot},
                      input, segments, plan.balance, slot, plan.tree, plan.of_blocks, reducer);
}

// The reducer writes through for_each_segment(output), and likewise for the indices.
template <class Input, class Segments, class Reducer, class Options, class Output, class IndexOutput = no_output>
status dispatch_segmented_reduce(Input input, const Segments& segments, const Reducer& reducer, const Options& options,
                                 Output output, IndexOutput index_output = {}) {
  LOCKSTEP_DETAIL_TRY(segments.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));
  const std::int64_t results = segments.count.known_items();
  return with_policy<tuning_of<default_segmented_reduce_policy<Input, Reducer>(), Options>>(device, [&](auto chosen) {
    return run_segmented_reduce<decltype(chosen)::policy>(input, segments, reducer, {output, results},
                                                          {index_output, results}, settings_of(options), device);
  });
}

template <class Accumulator, class Addend, class Input, class Output, segmented N, class Combine, class Transform,
          class Init, class Options>
status fold(Input input, Output output, const N& n, Combine combine, Transform transform, const Init& init,
            const Options& options) {
  const auto reducer = choose_reducer<determinism_of<Options>, Accumulator, Addend>(for_each_segment(unwrap(output)),
                                                                                    combine, transform, init);
  return dispatch_segmented_reduce(unwrap_input(input), make_segments(n), reducer, options, unwrap(output));
}

template <bool Largest, class Input, class Output, class IndexOutput, segmented N, class Options>
status find_extremum(Input input, Output output, IndexOutput index_output, const N& n, const Options& options) {
  const auto segments = make_segments(n);
  LOCKSTEP_DETAIL_TRY(check_index_type<value_t<IndexOutput>>(segments.longest()));
  const auto reducer =
      position_reducer<Largest, value_t<Input>>(for_each_segment(output), for_each_segment(index_output));
  return dispatch_segmented_reduce(input, segments, reducer, options, output, index_output);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
