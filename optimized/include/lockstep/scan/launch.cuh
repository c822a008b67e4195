// From a policy and a job to tiles, scratch and launches, for scans and selections alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <lockstep/call/cooperative.cuh>
#include <lockstep/call/scratch.cuh>
#include <lockstep/scan/kernel.cuh>
#include <lockstep/scan/one_wave.cuh>

namespace lockstep::detail {

// `HeldBytes` is what each item takes in shared memory.
template <auto Policy, std::size_t HeldBytes>
struct scan_shape {
  static_assert(Policy.threads >= 0 && Policy.threads <= 992 && Policy.threads % 32 == 0,
                "lockstep: a scan's or a selection's threads is a multiple of 32, up to 992");
  static_assert(Policy.items >= 0 && Policy.items <= 64, "lockstep: a scan's or a selection's items is at most 64");

  // Four such tiles fill Hopper's shared memory. Unless a policy fixes it, a tile shrinks to the device and the count.
  static constexpr int threads = Policy.threads != 0 ? Policy.threads : HeldBytes <= 32 ? 480 : 224;
  static constexpr int least_warps = Policy.threads != 0 ? threads / 32 : HeldBytes <= 32 ? 2 : 1;
  // An odd number of vectors, seven or three, keeps the lanes' runs in different banks.
  static constexpr int items = Policy.items != 0 ? Policy.items : HeldBytes == 1 ? 48 : larger(112 / int{HeldBytes}, 1);
  static constexpr int one_wave_blocks = HeldBytes <= 8 && items * HeldBytes <= 112 && threads <= 512 ? 2 : 1;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// Returns not_resident if the tiles cannot all be resident.
template <class Shape, class Job, class Count>
status try_one_wave(const Job& job, const Count& count, scan_limits limits, void* records, const device_info& device,
                    cudaStream_t stream) {
  const auto kernel = one_wave_scan_kernel<Shape::threads, Shape::one_wave_blocks, Job, Count>;
  const std::int64_t stretches = divide_up<std::int64_t>(count.capacity, 32 * Job::items);
  const int warps =
      limits.warps_for(count.is_deferred() ? smaller<std::int64_t>(stretches, limits.most_warps) : stretches);
  const std::int64_t tiles =
      count.is_deferred() ? limits.most_tiles(stretches) : divide_up<std::int64_t>(stretches, warps);
  const simt::launch_config config{.grid = static_cast<unsigned>(larger<std::int64_t>(tiles, 1)),
                                   .block = 32U * warps,
                                   .shared_bytes = one_wave_shared<Shape::threads, Job>::bytes_for(warps),
                                   .stream = stream};
  auto* typed = static_cast<scan_record<typename Job::carry>*>(records);
  if (tiles <= 1) return simt::launch(kernel, config, warps, limits, typed, count, job);
  if (tiles > 2 * device.multiprocessors) return not_resident;
  return launch_together(kernel, config, device, warps, limits, typed, count, job);
}

// check() refuses bad addresses. `arguments` is all the memory that the call touches.
template <class Shape, class Job, class Count, class Check>
status run_scan(const Job& job, const Count& count, const settings& call, const device_info& device, Check check,
                std::initializer_list<footprint> arguments) {
  constexpr int warp_items = 32 * Job::items, record_bytes = sizeof(scan_record<typename Job::carry>);
  using shared_type = scan_shared<Shape::threads, Job>;
  if (count.capacity >= std::int64_t{1} << 47) return refuse("n or the capacity is too large: it must be below 2^47");
  scan_limits limits{Shape::least_warps, Shape::threads / 32, device.multiprocessors};
  while (shared_type::bytes_for(limits.most_warps) > device.shared_bytes_per_block) {
    if (--limits.most_warps < limits.least_warps) return tile_is_too_large;
  }
  const std::int64_t tiles = limits.most_tiles(divide_up<std::int64_t>(count.capacity, warp_items));
  const std::int64_t sectors = divide_up<std::int64_t>(tiles * record_bytes, 32);
  const std::size_t needed = tiles > 1 ? sizeof(scan_board) + 32 * static_cast<std::size_t>(sectors) : 0;
  if (call.query) return answer_query(*call.query, needed);

  LOCKSTEP_DETAIL_TRY(check());
  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(scratch.acquire(needed, device, arguments));
  auto* board = tiles > 1 ? scratch.at<scan_board>() : nullptr;

  // A deferred count may take the other kernel than the same immediate one, and must give the same bits.
  if constexpr (Job::rounds_alike) {
    const status launched = try_one_wave<Shape>(job, count, limits, board, device, call.stream);
    if (!is_not_resident(launched)) return launched;
  }

  if (board != nullptr) {
    const auto clearing = static_cast<unsigned>(smaller<std::int64_t>(1 + sectors / 512, device.multiprocessors));
    LOCKSTEP_DETAIL_TRY(simt::launch(clear_scan_board_kernel<Count>,
                                     {.grid = clearing, .block = 256, .stream = call.stream}, count, limits, warp_items,
                                     record_bytes, board));
  }
  return simt::launch(scan_kernel<Shape::threads, Job, Count>,
                      {.grid = static_cast<unsigned>(smaller<std::int64_t>(tiles, device.multiprocessors)),
                       .block = 32U * (limits.most_warps + 1),
                       .shared_bytes = shared_type::bytes_for(limits.most_warps),
                       .stream = call.stream,
                       .dependent = board != nullptr},
                      job, count, limits, board);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
