// From a policy and a job to tiles, scratch and launches, for scans and selections alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <lockstep/call/scratch.cuh>
#include <lockstep/common/operators.cuh>
#include <lockstep/scan/kernel.cuh>
#include <lockstep/scan/policy.cuh>

namespace lockstep::detail {

// `HeldBytes` is what a thread keeps in registers for each item. Nothing here depends on the count or the device, so
// neither does the order in which items are combined.
template <auto Policy, std::size_t HeldBytes>
struct scan_shape {
  static_assert(Policy.threads == 0 || (Policy.threads >= 64 && Policy.threads <= 1024 && Policy.threads % 32 == 0),
                "lockstep: a scan's or a selection's threads is a multiple of 32, from 64 to 1024");
  static_assert(Policy.items >= 0 && Policy.items <= 64, "lockstep: a scan's or a selection's items is at most 64");

  static constexpr int threads = Policy.threads != 0 ? Policy.threads : HeldBytes <= 64 ? 256 : 64;
  // An odd number of vectors, seven or three, keeps the lanes' runs in different banks.
  static constexpr int items = Policy.items != 0 ? Policy.items : HeldBytes == 1 ? 48 : larger(112 / int{HeldBytes}, 1);
  // A multiprocessor must hold several tiles, to keep memory busy while some look back.
  static constexpr int blocks = HeldBytes <= 16 && items * HeldBytes <= 112 ? 1024 / threads : 1;
};

// The order of `min` and `max`. Unlike `a < b ? b : a` it is associative even with NaNs, which it skips.
template <bool Largest>
struct keep_extremum {
  template <class T>
  __device__ T operator()(const T& a, const T& b) const {
    using order = extremum<T, Largest>;
    return order::wins(order::to_key(b), order::to_key(a)) ? b : a;
  }
};

// The library's own form of an operator that it knows, which also serves half. Otherwise `op` itself.
template <determinism_level Level, class Accumulator, class Operator>
auto scan_operator(Operator op) {
  constexpr bool is_extremum =
      floating<Accumulator> && (is_minimum<Operator, Accumulator> || is_maximum<Operator, Accumulator>);
  static_assert(Level != determinism_level::gpu_to_gpu || integer<Accumulator> || is_extremum,
                "lockstep: a scan's determinism::gpu_to_gpu needs integers, cuda::minimum or cuda::maximum");
  if constexpr (is_extremum) {
    return keep_extremum<is_maximum<Operator, Accumulator>>{};
  } else if constexpr (is_plus<Operator, Accumulator>) {
    return plus{};
  } else {
    return op;
  }
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// check() refuses bad addresses. `arguments` is all the memory that the call touches.
template <class Shape, class Job, class Count, class Check>
status run_scan(const Job& job, const Count& count, const settings& call, const device_info& device, Check check,
                std::initializer_list<footprint> arguments) {
  constexpr int tile_size = Shape::threads * Job::items, record_bytes = sizeof(scan_record<typename Job::carry>);
  constexpr std::size_t shared_bytes = sizeof(scan_shared<Shape::threads, Job>);
  if (count.capacity >= std::int64_t{1} << 47) return refuse("n or the capacity is too large: it must be below 2^47");
  if (shared_bytes > device.shared_bytes_per_block) return tile_is_too_large;
  const std::int64_t tiles = divide_up<std::int64_t>(count.capacity, tile_size);
  const std::int64_t sectors = divide_up<std::int64_t>(scan_records_for(tiles) * record_bytes, 32);
  const std::size_t needed = tiles > 1 ? sizeof(scan_board) + 32 * static_cast<std::size_t>(sectors) : 0;
  if (call.query) return answer_query(*call.query, needed);

  LOCKSTEP_DETAIL_TRY(check());
  scratch_lease scratch(call);
  LOCKSTEP_DETAIL_TRY(scratch.acquire(needed, device, arguments));

  const auto kernel = scan_kernel<Shape::threads, Shape::blocks, Job, Count>;
  simt::launch_config config{.block = Shape::threads, .shared_bytes = shared_bytes, .stream = call.stream};
  if (tiles <= 1) return simt::launch(kernel, config, job, count, nullptr);

  int resident = 0;
  LOCKSTEP_DETAIL_TRY(count_resident_blocks(kernel, Shape::threads, shared_bytes, resident));
  const auto clearing = static_cast<unsigned>(smaller<std::int64_t>(1 + sectors / 512, device.multiprocessors));
  LOCKSTEP_DETAIL_TRY(simt::launch(clear_scan_board_kernel<Count>,
                                   {.grid = clearing, .block = 256, .stream = call.stream}, count, tile_size,
                                   record_bytes, scratch.at<scan_board>()));
  config.grid = static_cast<unsigned>(smaller<std::int64_t>(tiles, device.multiprocessors * larger(resident, 1)));
  config.dependent = true;
  return simt::launch(kernel, config, job, count, scratch.at<scan_board>());
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
