// From a policy and a job to tiles, scratch and launches, for scans and selections alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <lockstep/call/count.cuh>
#include <lockstep/call/counters.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/scan/kernel.cuh>
#include <lockstep/scan/one_wave.cuh>
#include <lockstep/scan/tile_state.cuh>

namespace lockstep::detail {

// The tile sizes of both scan kernels. `HeldBytes` is the shared memory for each item.
template <auto Policy, std::size_t HeldBytes>
struct scan_shape {
  static_assert(Policy.threads >= 0 && Policy.threads <= 992 && Policy.threads % 32 == 0,
                "lockstep: a scan's or a selection's threads is a multiple of 32, up to 992");
  static_assert(Policy.items >= 0 && Policy.items <= 64, "lockstep: a scan's or a selection's items is at most 64");

  // An odd number of 16-byte vectors for each thread, seven or three, avoids bank conflicts.
  static constexpr int items = Policy.items != 0 ? Policy.items : HeldBytes == 1 ? 48 : larger(112 / int{HeldBytes}, 1);

  // The warps that hold items: as many as fit `bytes` of shared memory, unless a policy fixes them.
  static constexpr int warps_within(int bytes, int most) {
    if (Policy.threads != 0) return Policy.threads / 32;
    return larger(smaller(bytes / (32 * items * int{HeldBytes}), most), 1);
  }
  static constexpr int pipelined_warps = warps_within(scan_shared_bytes, 7);
  static constexpr int one_wave_warps = warps_within(one_wave_shared_bytes, 15);
  static constexpr int min_one_wave_warps = Policy.threads != 0 ? one_wave_warps : smaller(4, one_wave_warps);

  // Blocks for each multiprocessor. The pipelined kernel needs 128 registers a thread, or the maximum if items are
  // wide.
  static constexpr bool is_wide = HeldBytes > 32;
  static constexpr int pipelined_blocks = larger(smaller((is_wide ? 8 : 16) / (pipelined_warps + 1), 4), 1);
  static constexpr int one_wave_blocks =
      HeldBytes <= 8 && items * HeldBytes <= 112 ? larger(smaller(32 / (one_wave_warps + 1), 3), 1) : 1;
  static constexpr int one_wave_tiles = larger(one_wave_blocks, 2);
};

// Whether a selection's count output may be its deferred count. With iterators the host cannot tell, and assumes that
// it is.
template <class Job, class Source>
bool may_overwrite_count([[maybe_unused]] const Job& job, [[maybe_unused]] const item_count<Source>& count) {
  if constexpr (requires { job.count_output; }) {
    constexpr bool is_known = std::is_pointer_v<decltype(job.count_output)> && std::is_same_v<Source, count_pointer>;
    return count.is_deferred() && (!is_known || count.source_footprint().overlaps({job.count_output, 1}));
  } else {
    return false;
  }
}

// Which kernels a call launches, for a capacity or an immediate count.
template <class Shape, class Job>
struct scan_plan {
  static constexpr int warp_items = 32 * Job::items, record_bytes = sizeof(published<typename Job::carry>);
  static constexpr int pipelined_tile_items = Shape::pipelined_warps * warp_items;

  one_wave_limits limits;
  bool has_pipelined, has_one_wave;
  int one_wave_warp_tiles;
  std::int64_t pipelined_tiles;
  std::size_t scratch_bytes = 0;

  scan_plan(std::int64_t capacity, bool is_deferred, int multiprocessors)
      : limits{Shape::min_one_wave_warps, Shape::one_wave_warps, multiprocessors,
               Shape::one_wave_tiles * Shape::one_wave_warps * multiprocessors} {
    const std::int64_t warp_tiles = divide_up<std::int64_t>(capacity, warp_items);
    has_pipelined = warp_tiles > limits.max_warp_tiles;
    // A small deferred count must give the same bits as an equal immediate count, and the two kernels group items
    // differently. So unless the aggregates are integers, both are launched, and the real count decides which does the
    // work.
    has_one_wave = !has_pipelined || (is_deferred && !integer<typename Job::carry>);
    one_wave_warp_tiles = static_cast<int>(smaller<std::int64_t>(warp_tiles, limits.max_warp_tiles));
    pipelined_tiles = has_pipelined ? divide_up<std::int64_t>(capacity, pipelined_tile_items) : 0;
    const std::int64_t records = larger<std::int64_t>(limits.max_tiles(one_wave_warp_tiles), pipelined_tiles);
    if (records > 1)
      scratch_bytes =
          sizeof(scan_tile_state) + divide_up<std::size_t>(records * record_bytes, sector_bytes) * sector_bytes;
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Shape, class Job, class Count>
status launch_one_wave(const Job& job, const Count& count, const scan_plan<Shape, Job>& plan, int slot,
                       scan_tile_state* tile_state, cudaStream_t stream) {
  const one_wave_limits limits = plan.limits;
  const int warp_tiles = plan.one_wave_warp_tiles;
  const int warps = limits.warps_for(count.is_deferred() ? smaller(warp_tiles, limits.max_warps) : warp_tiles);
  const int tiles = count.is_deferred() ? limits.max_tiles(warp_tiles) : larger(divide_up(warp_tiles, warps), 1);
  return simt::launch(one_wave_scan_kernel<Shape::one_wave_warps, Shape::one_wave_blocks, Job, Count>,
                      {.grid = static_cast<unsigned>(tiles),
                       .block = 32U * (tiles > 1 ? warps + 1 : warps),
                       .shared_bytes = one_wave_shared<Shape::one_wave_warps, Job>::bytes_for(warps),
                       .stream = stream,
                       .dependent = tile_state != nullptr && slot == no_slot},
                      {warps, tiles, limits, slot, tile_state}, count, job);
}

template <class Shape, class Job, class Count>
status launch_pipelined(const Job& job, const Count& count, const scan_plan<Shape, Job>& plan,
                        scan_tile_state* tile_state, cudaStream_t stream) {
  constexpr int warps = Shape::pipelined_warps, threads = 32 * (warps + 1);
  constexpr std::size_t shared_bytes = sizeof(scan_shared<warps, Job>);
  const auto kernel = scan_kernel<warps, Shape::pipelined_blocks, Job>;
  const std::int64_t blocks =
      smaller<std::int64_t>(plan.pipelined_tiles, Shape::pipelined_blocks * plan.limits.multiprocessors);
  const std::int64_t min_items = plan.has_one_wave ? std::int64_t{plan.limits.max_warp_tiles} * plan.warp_items + 1 : 0;
  return simt::launch(kernel,
                      {.grid = static_cast<unsigned>(blocks),
                       .block = threads,
                       .shared_bytes = shared_bytes,
                       .stream = stream,
                       .dependent = true},
                      job, count.is_deferred() ? 0 : count.capacity, min_items, tile_state);
}

// A preparation launches kernels that a job needs before its scan. It owns the start of the scratch, and may point the
// job and the count into it.
struct no_preparation {
  static std::size_t scratch_bytes() { return 0; }
  static status launch(unsigned char* /*scratch*/, auto& /*job*/, auto& /*count*/, cudaStream_t /*stream*/) {
    return {};
  }
};

// check() refuses bad addresses. `arguments` is the memory that the call touches, apart from `count`'s own.
template <class Shape, class Job, class Count, class Check, class Preparation = no_preparation>
status run_scan(Job job, Count count, const settings& call, const device_info& device, Check check,
                std::initializer_list<footprint> arguments, const Preparation& preparation = {}) {
  if (count.capacity >= std::int64_t{1} << 47) return refuse("n or the capacity is too large: it must be below 2^47");
  if (sizeof(scan_shared<Shape::pipelined_warps, Job>) > device.shared_bytes_per_block) return tile_is_too_large;
  const scan_plan<Shape, Job> plan(count.capacity, count.is_deferred(), device.multiprocessors);
  const std::size_t tile_state_at = preparation.scratch_bytes();
  if (call.query) return answer_query(*call.query, tile_state_at + plan.scratch_bytes);

  LOCKSTEP_DETAIL_TRY(check());
  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(scratch.acquire(tile_state_at + plan.scratch_bytes, device, arguments, count.footprints()));
  LOCKSTEP_DETAIL_TRY(preparation.launch(scratch.at<unsigned char>(), job, count, call.stream));
  auto* tile_state = plan.scratch_bytes > 0
                         ? reinterpret_cast<scan_tile_state*>(scratch.at<unsigned char>() + tile_state_at)
                         : nullptr;

  // If the last tile may overwrite the count, a block that starts late could read the new value. So the clearing kernel
  // runs, and copies it first.
  int slot = no_slot;
  if (tile_state != nullptr && !plan.has_pipelined && !may_overwrite_count(job, count)) {
    LOCKSTEP_DETAIL_TRY(find_counter_slot(call.stream, slot));
  }
  if (tile_state != nullptr && slot == no_slot) {
    const auto blocks = smaller<std::size_t>(1 + plan.scratch_bytes / 16384, device.multiprocessors);
    LOCKSTEP_DETAIL_TRY(simt::launch(
        clear_tile_state_kernel<Count>, {.grid = static_cast<unsigned>(blocks), .block = 256, .stream = call.stream},
        count, plan.has_pipelined ? plan.pipelined_tile_items : 0, plan.record_bytes, tile_state));
  }
  if (plan.has_one_wave) LOCKSTEP_DETAIL_TRY(launch_one_wave(job, count, plan, slot, tile_state, call.stream));
  if (plan.has_pipelined) LOCKSTEP_DETAIL_TRY(launch_pipelined(job, count, plan, tile_state, call.stream));
  return {};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
