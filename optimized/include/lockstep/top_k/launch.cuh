// A top-k's scratch and launches. It selects if a block can hold k keys of up to 64 bits, and otherwise sorts.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/segmented_sort/by_index.cuh>
#include <lockstep/segmented_sort/merge.cuh>
#include <lockstep/top_k/kernel.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Job, class View>
status select_top_k(Job job, View view, dispatch_pass& pass) {
  constexpr int longest_short = warp_segment_sort<Job>::slots;
  constexpr bool are_equal = has_equal_segments<View>;
  const top_k_shape& shape = job.shape;
  const std::int64_t longest = longest_in(view), count = view.count.capacity;
  const std::int64_t items = are_equal ? saturate(__int128_t{count} * longest) : view.capacity;
  const bool has_short = are_rows<View> ? longest <= longest_short : !are_equal;
  const bool has_long = !has_short || longest > longest_short, has_list = has_long && !are_equal;
  job.max_nodes = static_cast<std::uint32_t>(has_long && longest > shape.min_part() ? shape.max_nodes(items) : 0);
  const std::size_t nodes = std::size_t{job.max_nodes} * (are_equal ? 1 : 2);

  job.is_filtered = are_equal && top_k_sample::pays(count, longest, shape.k);
  const std::size_t states =
      has_list || nodes > 0 || job.is_filtered ? 1 + divide_up(nodes * sizeof(std::uint32_t), sizeof(top_k_state)) : 0;
  job.part_items = shape.part_for(items);
  job.is_deferred = is_deferred(view);
  pass.scratch.take(job.state, states);
  pass.scratch.take(job.node_keys, nodes * shape.k);
  pass.scratch.take(job.node_indices, nodes * shape.k);
  pass.scratch.take(job.parts, has_list ? static_cast<std::size_t>(count) + nodes / 2 : 0);
  filtered_lists<Job> lists;
  // The scratch also serves fewer rows, which may be filtered.
  if (are_equal && top_k_sample::pays(1, longest, shape.k)) {
    const auto segments = static_cast<std::size_t>(smaller<std::int64_t>(count, top_k_sample::max_segments));
    lists.capacity = top_k_sample::list_capacity(longest, shape.k);
    pass.scratch.take(lists.group_minima, segments * top_k_sample::groups);
    pass.scratch.take(lists.candidates, segments * lists.capacity);
  }
  if (!pass.launches) return {};

  if constexpr (are_equal) {
    if (job.is_filtered) LOCKSTEP_DETAIL_TRY(launch_sample_filter(job, lists, view, states, pass.device, pass.stream));
  }
  if (states > 0 && !job.is_filtered) LOCKSTEP_DETAIL_TRY(launch_clear(job.state, pass.stream, states));
  if constexpr (segment_view<View>) {
    if (has_short) LOCKSTEP_DETAIL_TRY(launch_short_segments(job, view, has_list, pass.device, pass.stream));
  }
  if (!has_long) return {};
  const std::int64_t parts =
      are_equal && !job.is_deferred
          ? count * shape.parts_in(longest, job.part_items)
          : smaller(count, items / longest_short + 1) + smaller<std::int64_t>(items / shape.min_part(), shape.wave);
  constexpr int max_waves = 32;
  return simt::launch(top_k_kernel<Job, View>,
                      {.grid = static_cast<unsigned>(smaller<std::int64_t>(parts, max_waves * shape.wave)),
                       .block = top_k_shape::threads,
                       .shared_bytes = shape.shared_bytes(2 * sizeof(typename Job::radix_key)),
                       .stream = pass.stream,
                       .dependent = states > 0},
                      job, view);
}

// `order` is each segment's argsort.
template <class Keys, class Outputs, class View>
__global__ void take_first_kernel(Keys keys, const std::uint32_t* order, Outputs outputs, View view) {
  const std::int64_t output_items = view.count.read() * outputs.k;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < output_items;
       i += std::int64_t{gridDim.x} * blockDim.x) {
    const std::int64_t number = i / outputs.k, rank = i - number * outputs.k;
    const segment own = view[number];
    if (rank < own.size()) {
      // Segments that overlap overwrite each other's order.
      const std::int64_t index = smaller<std::int64_t>(order[own.begin + rank], own.size() - 1);
      outputs.store(number, rank, keys[own.begin + index], index);
    } else {
      outputs.store_none(number, rank);
    }
  }
}

// The same for segments that were sorted in pieces. Each of a piece's first k items is written if it is among the
// segment's first k.
template <class Pieces, class Outputs, class View>
__global__ void take_first_of_pieces_kernel(Pieces pieces, Outputs outputs, View view) {
  const std::int64_t output_items = view.count.read() * outputs.k;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < output_items;
       i += std::int64_t{gridDim.x} * blockDim.x) {
    const std::int64_t number = i / outputs.k, in_piece = i - number * outputs.k;
    const segment own = view[number];
    if (in_piece >= own.size()) outputs.store_none(number, in_piece);
    for (segment piece{own.begin, own.begin}; piece.end < own.end;) {
      piece = pieces.layout.piece_at(own, piece.end);
      if (in_piece >= piece.size()) continue;
      const std::int64_t index = piece.begin + in_piece, rank = pieces.rank_of(own, index, outputs.k);
      if (rank < outputs.k)
        outputs.store(number, rank, pieces.key_at(piece, index), pieces.source_of(piece, index) - own.begin);
    }
  }
}

// The fallback: argsort each segment and take its first k. The sample sort skips the buckets that start after those.
template <class Digits, class Column, class Outputs, class View>
status sort_top_k(const Digits& digits, const Column& keys, const Outputs& outputs, const View& view,
                  dispatch_pass& pass) {
  using index = units<std::uint32_t, 1>;
  using indices = column<index, index_reader<index>>;
  LOCKSTEP_DETAIL_TRY(check_disjoint(view));
  sort_job<Digits, Column, indices, false> job{digits, {0, Digits::width}, keys, {}, {.keys_are_wanted = false}};
  pass.scratch.take(job.values.result, static_cast<std::size_t>(view.capacity));
  const auto wanted = static_cast<std::uint32_t>(smaller<std::int64_t>(outputs.k, UINT32_MAX));
  const simt::launch_config config = grid_stride_config(view.count.capacity * outputs.k, pass);
  if constexpr (fits_sample_sort<decltype(job)>) {
    const auto base = presorted_job_for(job);
    auto input = with_offsets(input_of(job));
    // Indices within a whole segment may not fit 32 bits, so the pieces are merged straight into the outputs.
    if (needs_windows(base, view, pass)) {
      sorted_pieces<Digits, index, decltype(input)> pieces{base, input, {}};
      scratch_layout unused{};
      LOCKSTEP_DETAIL_TRY(
          sort_pieces<sort_policy{}, false>(base, input, {}, view, wanted, pass, pieces.layout, unused));
      if (!pass.launches) return {};
      return simt::launch(take_first_of_pieces_kernel<decltype(pieces), Outputs, View>, config, pieces, outputs, view);
    }
    LOCKSTEP_DETAIL_TRY(sort_narrow_segments<sort_policy{}, false>(base, input, {}, view, wanted, pass));
  } else {
    LOCKSTEP_DETAIL_TRY(sort_segments_by_index<sort_policy{}>(job, view, pass));
  }
  if (!pass.launches) return {};
  return simt::launch(take_first_kernel<decltype(keys.input), Outputs, View>, config, keys.input,
                      reinterpret_cast<const std::uint32_t*>(job.values.result), outputs, view);
}

template <class Digits, class Column, class Outputs, class View>
status run_top_k(const Digits& digits, const Column& keys, const Outputs& outputs, const View& view,
                 dispatch_pass& pass) {
  if (outputs.k == 0 || view.count.capacity == 0) return {};
  if constexpr (Digits::width <= 64 && sizeof(typename Digits::stored) <= 16) {
    using job = top_k_job<Digits, decltype(keys.input), Outputs>;
    if (const top_k_shape shape = make_top_k_shape(outputs.k, sizeof(typename job::radix_key), pass.device);
        shape.max_candidates > 0)
      return select_top_k(job{digits, keys.input, outputs, shape}, view, pass);
  }
  return sort_top_k(digits, keys, outputs, view, pass);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
