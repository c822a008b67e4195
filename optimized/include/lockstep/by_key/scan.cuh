// Scans by key: a segmented scan whose head flags come from comparing neighbouring keys.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/scan/dispatch.cuh>
#include <lockstep/scan/segmented_job.cuh>
#include <lockstep/select/selectors.cuh>

namespace lockstep::detail {

template <int Items, class Keys, class Equal>
struct key_bounds {
  using key = value_t<Keys>;
  static constexpr int warp_tile_items = 32 * Items, bytes = warp_tile_bytes<Items, key>;
  static constexpr bool has_gaps = false;

  Keys keys;
  first_of_runs<Equal> find_starts;
  // Each warp tile reads the last key of the previous one. If the output may overwrite the keys, it reads them from
  // this copy.
  stored_t<key>* last_keys = nullptr;

  __device__ void prefetch(std::int64_t first, int size) const { prefetch_items(keys, first, size, 32); }
  __device__ void fetch(const scan_warp_tile<Items>& warp_tile, copy_batches& copies, int offset) const {
    warp_tile.fetch(keys, copies, offset);
    warp_tile.fetch_previous(keys, offset, saved_key_before(warp_tile));
  }

  __device__ item_flags starts(const scan_warp_tile<Items>& warp_tile, int offset) {
    return find_starts.after(warp_tile, warp_tile.read(keys, offset), [&] {
      const bool reads_saved = !scan_warp_tile<Items>::template fetches_previous<Keys> && last_keys != nullptr;
      return reads_saved ? from_bits<key>(*saved_key_before(warp_tile)) : warp_tile.previous(keys, offset);
    });
  }

 private:
  __device__ const stored_t<key>* saved_key_before(const scan_warp_tile<Items>& warp_tile) const {
    return last_keys != nullptr && warp_tile.first > 0 ? last_keys + (warp_tile.first / warp_tile_items - 1) : nullptr;
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Keys, class Count>
__global__ void save_last_keys_kernel(Keys keys, Count count, int warp_tile_items, stored_t<value_t<Keys>>* last_keys) {
  const std::int64_t warp_tiles = divide_up<std::int64_t>(count.read(), warp_tile_items);
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < warp_tiles - 1; i += gridDim.x * blockDim.x) {
    last_keys[i] = from_bits<stored_t<value_t<Keys>>>(read_item(keys, (i + 1) * warp_tile_items - 1));
  }
}

// The preparation of a scan by key: saves each warp tile's last key if the output may overwrite the keys. Its scratch
// is reserved either way, since a query need not have the real pointers.
template <class Shape, class Keys>
struct last_key_saver {
  using stored = stored_t<value_t<Keys>>;
  static constexpr int warp_tile_items = 32 * Shape::items, threads = 256;
  std::int64_t capacity;
  bool may_overwrite_keys;
  int multiprocessors;

  // A single tile reads all its keys before it writes, so it needs no copy.
  [[nodiscard]] std::int64_t keys_to_save() const {
    return capacity > Shape::one_wave_warps * warp_tile_items ? capacity / warp_tile_items : 0;
  }
  [[nodiscard]] std::size_t scratch_bytes() const { return aligned_for_scratch(keys_to_save() * sizeof(stored)); }

  template <class Job, class Count>
  status launch(unsigned char* scratch, Job& job, const Count& count, cudaStream_t stream) const {
    if (!may_overwrite_keys || keys_to_save() == 0) return {};
    job.bounds.last_keys = reinterpret_cast<stored*>(scratch);
    const auto blocks = smaller<std::int64_t>(divide_up<std::int64_t>(keys_to_save(), threads), 8 * multiprocessors);
    return simt::launch(save_last_keys_kernel<Keys, Count>,
                        {.grid = static_cast<unsigned>(blocks), .block = threads, .stream = stream}, job.bounds.keys,
                        count, warp_tile_items, job.bounds.last_keys);
  }
};

template <class Accumulator, class Keys, class Input, class Output, class N, class Operator, class Init, class Equal,
          class Options>
status scan_by_key(Keys keys, Input input, Output output, const N& n, Operator op, const Init& init, Equal equal,
                   const Options& options) {
  static_assert(has_capacity<N>, "lockstep: a scan's deferred count needs a capacity");
  auto combine = scan_operator<determinism_of<Options>, Accumulator>(op);
  const auto count = make_count(n);
  LOCKSTEP_DETAIL_TRY(count.check_size());
  device_info device;
  LOCKSTEP_DETAIL_TRY(describe_current_device(device));

  const footprint from_keys(keys, count.capacity), from(input, count.capacity), to(output, count.capacity);
  const auto check = [&]() -> status {
    if (from_keys.is_null()) return refuse("the keys are a null pointer");
    LOCKSTEP_DETAIL_TRY(check_scan_ranges(from, to));
    if (to.partly_overlaps(from_keys)) return refuse("the output partly overlaps the keys");
    return count.check_addresses({from_keys, from}, {to});
  };
  // The host cannot tell whether iterators alias, so it assumes that they may.
  const bool may_overwrite_keys = to.overlaps(from_keys) || !std::is_pointer_v<Keys> || !std::is_pointer_v<Output>;
  return with_policy<tuning_of<scan_policy{}, Options>>(device, [&](auto chosen) {
    constexpr std::size_t held =
        larger(sizeof(value_t<Keys>) + sizeof(value_t<Input>), scan_held_bytes<Accumulator, Input, Output>);
    using shape = scan_shape<decltype(chosen)::policy, held>;
    using bounds = key_bounds<shape::items, Keys, Equal>;
    const segmented_scan_job<shape::items, Accumulator, Input, Output, decltype(combine), Init, bounds> job{
        input, output, {keys, {equal}}, {combine}, init};
    return run_scan<shape>(job, count, settings_of(options), device, check, {from_keys, from, to},
                           last_key_saver<shape, Keys>{count.capacity, may_overwrite_keys, device.multiprocessors});
  });
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
