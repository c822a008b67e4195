// From a public scan over segments or rows to its job.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/scan/dispatch.cuh>
#include <lockstep/segmented/head_flags.cuh>

namespace lockstep::detail {

// An iterator that gives a scan over rows its deferred count: the end of the last row.
template <class Rows>
struct end_of_rows {
  using value_type = std::int64_t;
  Rows rows;

  __device__ std::int64_t operator[](std::int64_t /*index*/) { return rows.extent(rows.count.read()); }
};

// A plain scan's shape, with fewer warps if the head flags would not fit in shared memory beside the items.
template <auto Policy, std::size_t HeldBytes, class Plain = scan_shape<Policy, larger<std::size_t>(HeldBytes, 4)>>
struct flagged_scan_shape : Plain {
  static constexpr int fitting(int warps, int bytes) {
    constexpr int of_warp = 32 * Plain::items * int{HeldBytes} + staging_slack + head_flag_bitmap<Plain::items>::bytes;
    return Policy.threads != 0 ? warps : larger(smaller(warps, bytes / of_warp), 1);
  }
  static constexpr int pipelined_warps = fitting(Plain::pipelined_warps, scan_shared_bytes);
  static constexpr int one_wave_warps = fitting(Plain::one_wave_warps, one_wave_shared_bytes);
  static constexpr int min_one_wave_warps = smaller(Plain::min_one_wave_warps, one_wave_warps);
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Accumulator, class Input, class Output, segmented N, class Operator, class Init, class Options>
status scan(Input input, Output output, const N& n, Operator op, const Init& init, const Options& options) {
  auto segments = make_segments(n);
  using view = decltype(segments);
  static_assert(has_capacity<N> || !are_rows<view>, "lockstep: a scan's deferred count of rows needs a capacity");
  auto combine = scan_operator<determinism_of<Options>, Accumulator>(op);
  LOCKSTEP_DETAIL_TRY(segments.check_size());
  LOCKSTEP_DETAIL_TRY(check_disjoint(segments));
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));

  const footprint from(input, segments.known_items()), to(output, segments.known_items());
  // The scan's own count is the end of the last segment, so run_scan() does not see these.
  const extent_footprints extent = segments.footprints();
  const auto check = [&]() -> status {
    LOCKSTEP_DETAIL_TRY(check_scan_ranges(from, to));
    return segments.check_addresses({from}, {to});
  };
  return with_policy<tuning_of<scan_policy{}, Options>>(device, [&](auto chosen) {
    constexpr std::size_t held = scan_held_bytes<Accumulator, Input, Output>;
    const auto run = [&]<class Shape, class Bounds>(Shape /*shape*/, Bounds bounds, auto count, auto... preparation) {
      const segmented_scan_job<Shape::items, Accumulator, Input, Output, decltype(combine), Init, Bounds> job{
          input, output, bounds, {combine}, init};
      return run_scan<Shape>(job, count, settings_of(options), device, check,
                             {from, to, extent[0], extent[1], extent[2], extent[3]}, preparation...);
    };
    constexpr unsigned char count_bytes = sizeof(std::int64_t);
    if constexpr (are_rows<view>) {
      using shape = scan_shape<decltype(chosen)::policy, held>;
      const std::int64_t stride = larger<std::int64_t>(larger(segments.stride, segments.length), 1);
      return run(shape{}, row_bounds<shape::items>{segments.length, stride},
                 item_count<end_of_rows<view>>{
                     {segments}, segments.capacity, segments.count.is_deferred() ? count_bytes : std::uint8_t{0}});
    } else {
      using shape = flagged_scan_shape<decltype(chosen)::policy, held>;
      return run(shape{}, head_flag_bitmap<shape::items>{}, item_count<>{nullptr, segments.capacity, count_bytes},
                 head_flag_builder<shape::items, view>(segments, device.multiprocessors));
    }
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
