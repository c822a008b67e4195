// How a scan or a selection is laid out on the GPU. A 0 leaves the choice to the library.
#pragma once

namespace lockstep {

struct scan_policy {
  int threads = 0;  // not counting the look-back warp: a multiple of 32, up to 992
  int items = 0;    // items for each thread, up to 64

  friend constexpr bool operator==(const scan_policy&, const scan_policy&) = default;
};

// For select, unique, partition and reduce_by_key. The fields mean the same.
struct select_policy {
  int threads = 0;
  int items = 0;

  friend constexpr bool operator==(const select_policy&, const select_policy&) = default;
};

}  // namespace lockstep
