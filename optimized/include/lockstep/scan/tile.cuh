// The steps of a tile that both scan kernels share. Scans, selections and the calls by key all run these kernels, and
// differ only in their job: an object that holds the call's ranges and says what to do with a warp tile. A job has:
//   carry, prefix                     the types of a total over at most a wave of tiles, and over any number
//   combine(a, b)                     the scan operator, for both types
//   items, buffer_bytes               items for each thread, and shared memory for each warp
//   held_bytes                        optional: how much of the buffer store() reads, if not all
//   prefetch(first, size)             called by at least the block's first warp
//   overwrites_input()                whether a tile may write what an earlier tile reads
//   fetch(warp_tile, copies)          starts loading the warp tile into its buffer
//   reduce_items(warp_tile)           returns each thread's thread_aggregate<carry>
//   store(warp_tile, flags, prefix)   writes the outputs, given the thread's flags and exclusive prefix
//   finish_empty()                    called by one thread if there are no items
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/warp_tile.cuh>

namespace lockstep::detail {

template <class Job>
inline constexpr int held_bytes_of = Job::buffer_bytes;

template <class Job>
  requires(Job::held_bytes > 0)
inline constexpr int held_bytes_of<Job> = Job::held_bytes;

// What a thread keeps between reducing a warp tile and storing it.
template <class Carry, int Items>
struct reduced_warp_tile {
  std::conditional_t<Items <= 32, std::uint32_t, item_flags> flags = 0;
  words_of<Carry> earlier_lanes{};

  // Reduces each thread's items, and scans the results across the warp.
  template <class Job, class WarpTile>
  __device__ void reduce(Job& job, const WarpTile& warp_tile, words_of<Carry>& warp_total) {
    __syncwarp();
    const thread_aggregate<Carry> own = job.reduce_items(warp_tile);
    const words_of<Carry> totals = warp::inclusive_scan(own.total, warp_tile.active_lanes(), job.combine);
    if (warp::lane() == warp_tile.active_lanes() - 1) warp_total = totals;
    flags = static_cast<decltype(flags)>(own.flags);
    earlier_lanes = warp::shuffle_up(totals, 1);
  }

  // `before` is the warp tile's exclusive prefix.
  template <class Job, class WarpTile, class Prefix>
  __device__ void store(Job& job, const WarpTile& warp_tile, maybe<Prefix> before) const {
    if (warp::lane() > 0 && warp_tile.items_left() > 0) before.append(earlier_lanes.value(), job.combine);
    job.store(warp_tile, flags, before);
  }
};

// Called by a whole warp. Lane w gets the total of warp tiles [0, w].
template <class Job, class Carry>
__device__ words_of<Carry> scan_warp_totals(Job& job, const words_of<Carry>* warp_totals, int active_warps) {
  words_of<Carry> own{};
  if (warp::lane() < active_warps) own = warp_totals[warp::lane()];
  return warp::inclusive_scan(own, active_warps, job.combine);
}

}  // namespace lockstep::detail
