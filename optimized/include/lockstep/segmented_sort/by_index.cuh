// An indirect segmented sort, for items too wide for registers or keys of more than 128 bits. It sorts indices, once
// for each 64 bits of the key from the least significant up, and then gathers the items.
#pragma once

#include <cstdint>

#include <lockstep/segmented_sort/launch.cuh>

namespace lockstep::detail {

// For each position of the result: its item's index in the input, and in its segment. All bits are set before the first
// sort, and outside the segments.
using item_origin = units<std::uint32_t, 2>;
inline constexpr std::uint32_t no_origin = ~0U;

struct origin_reader {
  const item_origin* origins;

  [[nodiscard]] __device__ item_origin in_segment(std::int64_t index, std::int64_t first) const {
    const item_origin found = origins[index];
    if (found.unit[0] != no_origin) return found;
    return {{static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(index - first)}};
  }
};

// Reads up to 64 bits of each key, in the order that the sorts so far have produced.
template <class Digits, class Keys>
struct key_part_reader {
  Digits digits;
  bit_range part;
  Keys keys;
  origin_reader order;

  __device__ units<std::uint64_t, 1> operator[](std::int64_t index) {
    const typename Digits::stored key = keys[std::int64_t{order.in_segment(index, 0).unit[0]}];
    std::uint64_t bits = 0;
#pragma unroll 1
    for (int pass = 0; pass < part.passes(); ++pass)
      bits |= std::uint64_t{digits.digit(key, part.window(pass))} << pass * digit_bits;
    return {{bits}};
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// With `Gathers`, target[i] is the item at origins[i]. Otherwise it is a plain copy of the items inside segments.
template <bool Gathers, class Source, class Stored>
__global__ void move_sorted_kernel(Source source, Stored* target, const item_origin* origins, std::int64_t items) {
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < items;
       i += std::int64_t{gridDim.x} * blockDim.x) {
    const item_origin origin = origins[i];
    const std::int64_t from = Gathers ? origin.unit[0] : i;
    if (origin.unit[0] != no_origin) target[i] = read_in_segment(source, from, from - origin.unit[1]);
  }
}

// Gathers into scratch and then copies, since the result may be the input.
template <class Source, class Stored>
status move_sorted(const Source& source, Stored* result, const item_origin* origins, std::int64_t items,
                   dispatch_pass& pass) {
  Stored* gathered = nullptr;
  pass.scratch.take(gathered, static_cast<std::size_t>(items));
  if (!pass.launches) return {};
  const simt::launch_config config = grid_stride_config(items, pass);
  LOCKSTEP_DETAIL_TRY(simt::launch(move_sorted_kernel<true, Source, Stored>, config, source, gathered, origins, items));
  return simt::launch(move_sorted_kernel<false, const Stored*, Stored>, config, gathered, result, origins, items);
}

template <sort_policy Policy, class Job, class View>
status sort_segments_by_index(const Job& job, const View& view, dispatch_pass& pass) {
  using part_digits = number_digits<integer_map<std::uint64_t>>;
  using parts = key_part_reader<typename Job::digits_type, decltype(job.keys.input)>;
  if (view.capacity > radix_shape::max_items) {
    return refuse("too many items: with items over 48 bytes or keys over 128 bits, the limit here is 2^32 - 2^20");
  }
  item_origin* origins = nullptr;
  const auto items = static_cast<std::size_t>(view.capacity);
  pass.scratch.take(origins, items);
  if (pass.launches && items > 0)
    LOCKSTEP_DETAIL_TRY(status{cudaMemsetAsync(origins, 0xff, items * sizeof(item_origin), pass.stream)});

  // These steps run one after another, so they reuse the same scratch.
  const scratch_layout shared_from = pass.scratch;
  std::size_t max_used = 0;
  const auto step = [&](status done) {
    max_used = larger(max_used, pass.scratch.used), pass.scratch = shared_from;
    return done;
  };
  const presorted_job<part_digits, item_origin> base{{{}, {0, 64}}, {nullptr, origins}, false, stability_need::all};
  for (int low = job.range.begin; low == job.range.begin || low < job.range.end; low += 64) {
    const bit_range part{low, smaller(low + 64, job.range.end)};
    const radix_input<parts, origin_reader> input{
        {job.digits, part, job.keys.input, {origins}}, {origins}, false, true};
    LOCKSTEP_DETAIL_TRY(step(sort_narrow_segments<Policy, false>(base, input, {}, view, UINT32_MAX, pass)));
  }
  if (job.io.keys_are_wanted)
    LOCKSTEP_DETAIL_TRY(step(move_sorted(job.keys.input, job.keys.result, origins, view.capacity, pass)));
  if constexpr (Job::has_values)
    LOCKSTEP_DETAIL_TRY(step(move_sorted(job.values.input, job.values.result, origins, view.capacity, pass)));
  pass.scratch.used = max_used;
  return {};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
