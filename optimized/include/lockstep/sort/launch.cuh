// From a sort's policy and the device to its tiles, its scratch and its launches.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/scratch.cuh>
#include <lockstep/sort/kernel.cuh>
#include <lockstep/sort/policy.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <sort_policy Policy, class Job>
class sort_launcher {
  static_assert(Policy.threads == 0 ||
                    (Policy.threads >= digit_values && Policy.threads <= 1024 && Policy.threads % 32 == 0),
                "lockstep: sort_policy::threads is a multiple of 32, from 256 to 1024");
  static_assert(Policy.items >= 0, "lockstep: sort_policy::items cannot be negative");

  static constexpr int threads = Policy.threads != 0 ? Policy.threads : 1024;
  static constexpr int blocks_per_multiprocessor = 1024 / threads;
  static constexpr sort_ranking method =
      Policy.ranking == sort_ranking::automatic ? sort_ranking::checked_atomic_add : Policy.ranking;
  static constexpr std::size_t fixed_bytes = sort_shared<threads, Job::most_passes>::fixed_bytes();
  static constexpr std::size_t bytes_per_item = sizeof(std::uint32_t) + larger(Job::key_bytes, Job::value_bytes);
  using board = sort_board<Job::most_passes>;
  using record = std::uint64_t[digit_values];

 public:
  // Fits the tiles to the device. The kernel takes their size as data, so one build serves every GPU.
  status plan(std::int64_t capacity, const device_info& device) {
    // The driver keeps a kilobyte of each block's shared memory.
    const std::size_t most = device.shared_bytes_per_block, share = (most + 1024) / blocks_per_multiprocessor - 1024;
    const auto fitting = [](std::size_t bytes, std::size_t each) {
      return bytes > fixed_bytes ? (bytes - fixed_bytes) / each : 0;
    };

    std::size_t tile = std::size_t{Policy.items} * threads, one_block = tile;
    if constexpr (Policy.items == 0) {
      tile = fitting(share, bytes_per_item);
      if (tile < threads) tile = fitting(most, bytes_per_item);
      if (tile > threads) tile = tile / threads * threads;
      // Beyond this, several blocks are quicker.
      one_block = smaller<std::size_t>(tile, 8192);
    }
    if (tile == 0 || tile > fitting(most, bytes_per_item)) {
      return {cudaErrorInvalidConfiguration,
              "a tile of this sort policy needs more shared memory than a block of this device has"};
    }
    one_block = smaller(one_block, fitting(most, bytes_per_item + one_block_bytes_per_item));

    const auto one_block_bytes = [&](std::size_t items) {
      return fixed_bytes + items * (bytes_per_item + one_block_bytes_per_item);
    };
    if (Policy.items == 0 && tile >= threads)
      one_block = smaller(one_block, fitting(larger(share, fixed_bytes + tile * bytes_per_item),
                                             bytes_per_item + one_block_bytes_per_item));
    const std::size_t shared_bytes = static_cast<std::size_t>(capacity) <= one_block
                                         ? one_block_bytes(static_cast<std::size_t>(capacity))
                                         : larger(fixed_bytes + tile * bytes_per_item, one_block_bytes(one_block));
    shape_ = {static_cast<int>(tile), static_cast<int>(one_block), static_cast<int>(shared_bytes)};
    most_tiles_ = capacity <= shape_.one_block_items ? 0 : divide_up<std::int64_t>(capacity, shape_.smallest_tile());
    grid_ = static_cast<unsigned>(
        smaller<std::int64_t>(most_tiles_, std::int64_t{device.multiprocessors} * blocks_per_multiprocessor));
    return {};
  }

  // One block needs no scratch, and no spare place for the items.
  [[nodiscard]] bool takes_one_block() const { return most_tiles_ == 0; }

  [[nodiscard]] std::size_t scratch_bytes() const {
    return takes_one_block()
               ? 0
               : sizeof(board) +
                     sizeof(record) * static_cast<std::size_t>(smaller<std::int64_t>(most_tiles_, tile_ring::slots));
  }

  template <class Count>
  status launch(const Job& job, const Count& count, unsigned char* scratch, cudaStream_t stream) const {
    const auto kernel = sort_kernel<threads, method, Job, Count, Policy.x>;
    simt::launch_config config{
        .block = threads, .shared_bytes = static_cast<std::size_t>(shape_.shared_bytes), .stream = stream};
    if (takes_one_block()) return simt::launch(kernel, config, job, count, shape_, nullptr, nullptr);

    LOCKSTEP_DETAIL_TRY(simt::launch(clear_board_kernel<uint4>, {.block = 256, .stream = stream},
                                     reinterpret_cast<uint4*>(scratch), sizeof(board) / sizeof(uint4)));
    config.grid = grid_;
    config.dependent = true;
    return simt::launch(kernel, config, job, count, shape_, reinterpret_cast<board*>(scratch),
                        reinterpret_cast<record*>(scratch + sizeof(board)));
  }

 private:
  sort_shape shape_{};
  std::int64_t most_tiles_ = 0;
  unsigned grid_ = 0;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
