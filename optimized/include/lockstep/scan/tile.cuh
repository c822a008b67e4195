// How items are cut into tiles, and the steps that a tile goes through. Scans and selections differ only in their job,
// which has
//   carry, for a group of tiles or less; prefix, for more; and combine(a, b) for both
//   items for each thread, and buffer_bytes: the shared memory that a warp's stretch needs
//   prefetch(first, size) and overwrites_input()
//   fetch(stretch, copies), which starts to bring the stretch into its buffer
//   summarise(stretch) -> scan_summary<carry> of each thread's items
//   store(stretch, the summary's marks, the prefix before the thread)
//   finish_empty(), by one thread, when there are no items
#pragma once

#include <cstdint>

#include <lockstep/scan/stretch.cuh>

namespace lockstep::detail {

// A tile has a stretch for each of its warps. Their number follows from the real count, and never from a capacity.
struct scan_limits {
  int least_warps, most_warps, multiprocessors;

  // One tile if that holds all, and otherwise one or two for each multiprocessor.
  template <class Index>
  [[nodiscard]] __host__ __device__ int warps_for(Index stretches) const {
    if (stretches <= most_warps) return larger(static_cast<int>(stretches), least_warps);
    if (stretches >= 2 * most_warps * multiprocessors) return most_warps;
    const int tiles = stretches > most_warps * multiprocessors ? 2 * multiprocessors : multiprocessors;
    return larger(divide_up(static_cast<int>(stretches), tiles), least_warps);
  }

  // For this many stretches, or any fewer.
  [[nodiscard]] std::int64_t most_tiles(std::int64_t stretches) const {
    if (stretches <= most_warps) return 1;
    const int spread = stretches > most_warps * multiprocessors ? 2 * multiprocessors : multiprocessors;
    return larger(divide_up<std::int64_t>(stretches, most_warps),
                  smaller<std::int64_t>(divide_up<std::int64_t>(stretches, least_warps), spread));
  }
};

// What a thread keeps of a tile, from summing it up to writing it.
template <class Carry>
struct summed_tile {
  item_marks marks = 0;
  words_of<Carry> earlier_lanes{}, earlier_warps{};

  // Within the thread, and then the warp.
  template <class Job, class Stretch>
  __device__ void sum_up(Job& job, const Stretch& stretch, words_of<Carry>& warp_total) {
    __syncwarp();
    const scan_summary<Carry> own = job.summarise(stretch);
    const words_of<Carry> totals = warp::inclusive_scan(own.total, stretch.busy_lanes(), job.combine);
    if (warp::lane() == stretch.busy_lanes() - 1) warp_total = totals;
    marks = own.marks;
    earlier_lanes = warp::from_below(totals, 1);
  }

  // After a barrier. Every warp does this for itself, which spares another. Returns the tile's total.
  template <class Job>
  __device__ words_of<Carry> add_up_warps(Job& job, const words_of<Carry>* warp_totals, int busy_warps, int own) {
    words_of<Carry> totals{};
    if (warp::lane() < busy_warps) totals = warp_totals[warp::lane()];
    totals = warp::inclusive_scan(totals, busy_warps, job.combine);
    earlier_warps = warp::from_lane(totals, larger(own, 1) - 1);
    return warp::from_lane(totals, busy_warps - 1);
  }

  template <class Job, class Stretch, class Prefix>
  __device__ void store(Job& job, const Stretch& stretch, int own, maybe<Prefix> before) const {
    if (own > 0) before.append(earlier_warps.value(), job.combine);
    if (warp::lane() > 0 && stretch.items_left() > 0) before.append(earlier_lanes.value(), job.combine);
    job.store(stretch, marks, before);
  }
};

}  // namespace lockstep::detail
