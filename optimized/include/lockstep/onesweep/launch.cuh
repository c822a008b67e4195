// From a sort's policy and the device to Onesweep's tiles, its scratch and its launches.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/settings.cuh>
#include <lockstep/grid/clear.cuh>
#include <lockstep/onesweep/kernel.cuh>
#include <lockstep/sort/policy.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

// `HasBits` is whether the call gives a bit range. Only then can wide keys have a single digit.
template <sort_policy Policy, class Job, bool HasBits>
class onesweep_launcher {
  static_assert(Policy.threads == 0 ||
                    (Policy.threads >= digit_values && Policy.threads <= 1024 && Policy.threads % 32 == 0),
                "lockstep: sort_policy::threads is a multiple of 32, from 256 to 1024");
  static_assert(Policy.items >= 0, "lockstep: sort_policy::items cannot be negative");

  // With 768 threads, a small tile is ranked sooner and each thread has more registers. The 8-bit counting sort does no
  // ranking, so it uses 1,024.
  static constexpr int threads = Policy.threads != 0 ? Policy.threads : Job::only_counts ? 1024 : 768;
  static constexpr int blocks_per_multiprocessor = 1024 / threads;
  static constexpr sort_ranking method =
      Policy.ranking == sort_ranking::automatic ? sort_ranking::checked_atomic_add : Policy.ranking;
  static constexpr int slots = Policy.ring_slots != 0 ? Policy.ring_slots : look_back_ring::max_slots;
  static_assert(slots >= 64 && slots <= look_back_ring::max_slots && (slots & (slots - 1)) == 0,
                "lockstep: sort_policy::ring_slots is a power of two, from 64 to 1024");
  using tables = onesweep_tables<Job::max_passes>;
  using record = std::uint64_t[digit_values];

  // Saving digits takes a kernel of its own, since a third kind of pass would make the others spill registers.
  static constexpr bool may_save_digits = HasBits && Policy.path == sort_path::automatic && Job::may_save_digits;

  // Shared memory: a fixed part, and the bytes for each item in each of four layouts.
  static constexpr std::int64_t fixed_bytes = sort_shared<threads, Job::max_passes>::fixed_bytes();
  static constexpr std::int64_t in_one_buffer = sizeof(tile_entry) + larger(Job::key_bytes, Job::value_bytes),
                                in_two_buffers = sizeof(tile_entry) + Job::key_bytes + Job::value_bytes,
                                in_one_block = in_one_buffer + order_bytes_per_item,
                                with_saved_digits = sizeof(tile_entry) + 1 + Job::value_bytes;

  static std::int64_t fitting(std::int64_t bytes, std::int64_t each) {
    return larger<std::int64_t>(bytes - fixed_bytes, 0) / each;
  }

  static std::int64_t tile_fitting(std::int64_t bytes, std::int64_t each) {
    const std::int64_t items = fitting(bytes, each);
    return items > threads ? items / 128 * 128 : items;
  }

 public:
  // Fits the tiles to the device. The kernel takes their size as data, so one build serves every GPU.
  status plan(std::int64_t capacity, int passes, const device_info& device) {
    // A block gets its share of a multiprocessor's shared memory, less the 1 KiB that the driver reserves, unless its
    // tile needs more.
    const auto most = static_cast<std::int64_t>(device.shared_bytes_per_block);
    const std::int64_t share = (most + 1024) / blocks_per_multiprocessor - 1024;
    const std::int64_t min_tile = std::int64_t{larger(Policy.items, 1)} * threads;
    const std::int64_t available = fitting(share, in_one_buffer) >= min_tile ? share : most;
    // The grid must not exceed the look-back slots. Otherwise a block could take a tile two laps of the ring ahead of
    // an unfinished one, and both would have the same tag.
    const int resident = smaller(device.multiprocessors * blocks_per_multiprocessor, int{slots});

    std::int64_t tile = Policy.items != 0 ? min_tile : tile_fitting(available, in_one_buffer);
    if (tile == 0 || tile > fitting(available, in_one_buffer)) return tile_is_too_large;

    // A single pass of one wave is too short to make up for blocks that another kernel keeps from starting.
    const int most_of_them = tuning::less_spare(resident);
    const bool is_short = passes == 1 && !Job::only_counts && capacity <= tile * most_of_them;
    const std::int64_t wave = is_short ? most_of_them : resident;

    // Beyond 8,192 items, several blocks are faster than one.
    std::int64_t one_block = Policy.items != 0 ? smaller(tile, fitting(most, in_one_block))
                                               : smaller<std::int64_t>(8192, fitting(available, in_one_block));
    std::int64_t shared_bytes = fixed_bytes + smaller(one_block, capacity) * in_one_block;
    if (Job::only_counts && Policy.items == 0) one_block = max_counted_in_one_block;

    // With a buffer of their own, values can load while the keys are scattered. That is worth a smaller tile if it is
    // at most a fifth smaller, or if one wave holds all tiles anyway.
    const std::int64_t tile_with_two = smaller(tile, tile_fitting(available, in_two_buffers));
    const bool takes_two =
        Job::has_values && tile_with_two >= tuning::min_good_tile &&
        (Policy.items != 0 ? tile_with_two == tile
                           : 4 * in_two_buffers <= 5 * in_one_buffer || capacity <= tile_with_two * wave);
    if (takes_two) tile = tile_with_two;

    const bool has_tiles = capacity > one_block;
    if (has_tiles)
      shared_bytes = larger(shared_bytes, fixed_bytes + tile * (takes_two ? in_two_buffers : in_one_buffer));
    shape_ = {static_cast<int>(tile), static_cast<int>(one_block), static_cast<int>(shared_bytes), takes_two};
    max_tiles_ = has_tiles ? divide_up<std::int64_t>(capacity, shape_.smallest_tile()) : 0;
    presorted_blocks_ = presorted_blocks_for(capacity, device.multiprocessors);
    grid_ = static_cast<unsigned>(smaller(max_tiles_, wave));
    if (may_save_digits && passes == 1 && max_tiles_ > tuning::min_waves_to_save_digits * resident)
      plan_saved_digits(capacity, available);
    return {};
  }

  // One block needs no scratch and no alternate buffer.
  [[nodiscard]] bool takes_one_block() const { return max_tiles_ == 0; }

  // The scratch holds the tables, the look-back records and any saved digits.
  [[nodiscard]] std::size_t scratch_bytes() const { return takes_one_block() ? 0 : end_of_records() + saved_digits_; }

  template <class Count>
  status launch(const Job& job, const Count& count, unsigned char* scratch, cudaStream_t stream) const {
    if (takes_one_block()) return launch_passes(job, count, shape_, nullptr, stream);
    LOCKSTEP_DETAIL_TRY(launch_clear(&reinterpret_cast<tables*>(scratch)->counters, stream));
    return launch_passes(job, count, shape_, scratch, stream);
  }

  // The same, with a check for sorted input in the first kernel. If `skipped_items` is not 0, it follows
  // kernels that sort any count up to that.
  template <class Count, class Check, class Input>
  status launch(const Job& job, Count count, unsigned char* scratch, cudaStream_t stream, Check check,
                const Input& input, int skipped_items) const {
    tables& own = *reinterpret_cast<tables*>(scratch);
    sort_shape shape = shape_;
    shape.skipped_items = skipped_items;
    check.reports = &own.reports;
    check.presorted_blocks = shape.presorted_blocks = presorted_blocks_;
    const simt::launch_config config{.grid = static_cast<unsigned>(presorted_blocks_),
                                     .block = presorted_threads,
                                     .stream = stream,
                                     .dependent = skipped_items > 0};
    LOCKSTEP_DETAIL_TRY(simt::launch(clear_and_check_order_kernel<Check, Input, Count>, config, check, input, count,
                                     shape.max_without_tiles(), reinterpret_cast<uint4*>(&own.counters),
                                     sizeof(own.counters) / sizeof(uint4)));
    count.flag_bytes = 0;  // That kernel reports an overflow, and may still be running.
    return launch_passes(job, count, shape, scratch, stream);
  }

 private:
  // The look-back slots are cleared before the kernel knows whether the digits suffice, so their tiles must be no
  // smaller than the ordinary ones.
  void plan_saved_digits(std::int64_t capacity, std::int64_t available) {
    const std::int64_t tile = Policy.items != 0 ? shape_.largest_tile : tile_fitting(available, with_saved_digits);
    if (tile < shape_.smallest_tile() || tile > fitting(available, with_saved_digits)) return;
    shape_.largest_tile_of_digits = static_cast<int>(tile);
    shape_.largest_tile = smaller(shape_.largest_tile, shape_.largest_tile_of_digits);
    shape_.shared_bytes = larger(shape_.shared_bytes, static_cast<int>(fixed_bytes + tile * with_saved_digits));
    saved_digits_ = static_cast<std::size_t>(capacity);
  }

  [[nodiscard]] std::size_t end_of_records() const {
    return sizeof(tables) + static_cast<std::size_t>(smaller<std::int64_t>(max_tiles_, slots)) * sizeof(record);
  }

  template <class Count>
  status launch_passes(const Job& job, const Count& count, sort_shape shape, unsigned char* scratch,
                       cudaStream_t stream) const {
    auto* kernel = onesweep_kernel<threads, method, slots, false, Job, Count>;
    if (saved_digits_ > 0) {
      kernel = onesweep_kernel<threads, method, slots, may_save_digits, Job, Count>;
      shape.saved_digits = scratch + end_of_records();
    }
    const simt::launch_config config{.grid = larger(grid_, 1U),
                                     .block = threads,
                                     .shared_bytes = static_cast<std::size_t>(shape.shared_bytes),
                                     .stream = stream,
                                     .dependent = !takes_one_block()};
    return simt::launch(kernel, config, job, count, shape, reinterpret_cast<tables*>(scratch),
                        takes_one_block() ? nullptr : reinterpret_cast<record*>(scratch + sizeof(tables)));
  }

  sort_shape shape_{};
  std::int64_t max_tiles_ = 0;
  std::size_t saved_digits_ = 0;
  unsigned grid_ = 0;
  int presorted_blocks_ = 0;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
