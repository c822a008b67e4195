// From a public reduction over segments or rows to its launches.
#pragma once

#include <cstddef>
#include <cstdint>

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
  // A segment takes at least one lane for one round, so it costs as much as the items that a lane loads at once.
  static constexpr int segment_cost = Policy.loads * pack_size_of<Input>;

  work_terms terms;
  int blocks, tree_groups = 0;
  bool may_cut = true;
  std::size_t scratch_bytes;
  work_tree tree;
  cut_parts<Reducer>* of_blocks = nullptr;

  template <class Segments>
  segmented_reduce_plan(const Segments& segments, int multiprocessors)
      : terms{segment_cost, 64 * segment_cost, multiprocessors * Policy.blocks_per_multiprocessor},
        blocks(terms.blocks) {
    const std::int64_t count = segments.count.capacity;
    if constexpr (are_rows<Segments>) {
      // Short rows are dealt whole at any count.
      may_cut = segments.count.is_deferred() ? segments.length > terms.least_share * block_warps - segment_cost
                                             : !terms.deals_whole_rows(count, segments.length, block_warps);
      if (!may_cut) blocks = static_cast<int>(smaller<std::int64_t>(count, blocks));
    } else if (count > terms.few_segments()) {
      tree_groups = work_tree_shape::most_groups_for(count);
    }
    scratch_bytes = place_in(nullptr);
  }

  // The size leaves room for cut segments in any case, since it must serve fewer rows too.
  std::size_t place_in(unsigned char* scratch) {
    scratch_cutter cutter{scratch};
    cutter.take(of_blocks, terms.blocks);
    if (!may_cut) of_blocks = nullptr;
    if (tree_groups > 0) cutter.take(tree.of_runs, work_fan_out), cutter.take(tree.of_groups, tree_groups);
    return cutter.used;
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
      scratch.acquire(plan.scratch_bytes, device,
                      {items, output, index_output, segments.begins_footprint(), segments.ends_footprint(),
                       segments.count.source_footprint(), segments.count.flag_footprint()}));
  if (segments.count.capacity == 0 && !segments.count.is_deferred()) return {};
  plan.place_in(scratch.at<unsigned char>());

  if constexpr (!are_rows<Segments>) {
    if (plan.tree_groups > 0)
      LOCKSTEP_DETAIL_TRY(launch_work_tree(segments, plan.segment_cost, plan.tree, call.stream));
  }
  LOCKSTEP_DETAIL_TRY(simt::launch(segmented_reduce_kernel<tuned<Policy>, Input, Segments, Reducer>,
                                   {.grid = static_cast<unsigned>(larger(plan.blocks, 1)),
                                    .block = Policy.threads,
                                    .shared_bytes = sizeof(shared),
                                    .stream = call.stream,
                                    .dependent = plan.tree_groups > 0},
                                   input, segments, plan.terms, plan.tree, plan.of_blocks, reducer));
  if (plan.of_blocks == nullptr) return {};
  return simt::launch(join_blocks_kernel<Reducer>,
                      {.grid = static_cast<unsigned>(divide_up(plan.blocks, join_blocks_threads / 32)),
                       .block = join_blocks_threads,
                       .stream = call.stream,
                       .dependent = true},
                      plan.of_blocks, plan.blocks, plan.block_warps, reducer);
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
