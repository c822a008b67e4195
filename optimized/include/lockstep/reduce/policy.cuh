// How a reduction is laid out on the GPU.
#pragma once

namespace lockstep {

// How the blocks' partial totals are combined.
enum class reduce_finish {
  // The last block to start collects them. Once a process has used thousands of streams or captured calls, a second
  // launch may do it instead, with the same bits.
  one_launch,
  two_launches,
  // One launch writes `init`, and the blocks of a second add to it. For 4- and 8-byte sums into a pointer to the
  // accumulator type; floating-point ones need determinism::not_guaranteed.
  atomic,
};

struct reduce_policy {
  int threads = 512;
  // The loads that a thread has in flight: 16 bytes each through a pointer, one item each through an iterator.
  int loads = 4;
  int blocks_per_multiprocessor = 2;
  // Exact sums ignore this.
  reduce_finish finish = reduce_finish::one_launch;

  friend constexpr bool operator==(const reduce_policy&, const reduce_policy&) = default;
};

}  // namespace lockstep
