// From a transform's policy and ranges to a variant, its tiles and its launch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cuda/std/tuple>

#include <lockstep/call/settings.cuh>
#include <lockstep/transform/bulk.cuh>
#include <lockstep/transform/plain.cuh>
#include <lockstep/transform/policy.cuh>
#include <lockstep/transform/vectorised.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <transform_policy Policy, class Job, class Inputs = typename Job::inputs_type,
          class Outputs = typename Job::outputs_type>
class transform_launcher;

template <transform_policy Policy, class Job, class... Inputs, class... Outputs>
class transform_launcher<Policy, Job, cuda::std::tuple<Inputs...>, cuda::std::tuple<Outputs...>> {
  using enum transform_variant;
  static_assert(Policy.threads >= 0 && Policy.threads <= 1024 && Policy.threads % 32 == 0,
                "lockstep: transform_policy::threads is a multiple of 32, up to 1024");
  static_assert(Policy.items >= 0 && Policy.items <= 64, "lockstep: transform_policy::items is at most 64");
  static_assert(!Job::has_stable_addresses || (Policy.variant != vectorised && Policy.variant != bulk_copy),
                "lockstep: stable_addresses needs the for_each or the prefetch variant");

  static constexpr int threads = Policy.threads != 0 ? Policy.threads : 256;

  // Bytes for each item, in the ranges that are pointers.
  static constexpr int loaded = (0 + ... + staged_item_bytes<Inputs>());
  static constexpr int staged = loaded + (Job::writes_all ? (0 + ... + staged_item_bytes<Outputs>()) : 0);
  template <class Range>
  static constexpr int vector_item = vector_range<Range> ? staged_item_bytes<Range>() : 0;
  static constexpr int widest = std::max({1, vector_item<Inputs>..., vector_item<Outputs>...});
  static constexpr int narrowest = std::min({16, (vector_range<Inputs> ? vector_item<Inputs> : 16)...,
                                             (vector_range<Outputs> ? vector_item<Outputs> : 16)...});

  // A thread's run is 16 bytes of the widest range, and at least 4 bytes of the narrowest. With a predicate, items are
  // stored singly, so the run is one item to keep the stores coalesced.
  static constexpr int run_length = Job::writes_all ? larger(16 / widest, 4 / narrowest) : 1;
  static constexpr bool can_shift = run_length > 1 && (shiftable_range<Inputs> || ...);

  // About 32 bytes in flight for each thread saturate memory bandwidth.
  static constexpr int items_or(int chosen) { return Policy.items != 0 ? Policy.items : chosen; }
  static constexpr int in_flight = std::clamp(32 / larger(loaded, 1), 1, 32);
  static constexpr int rows = divide_up(items_or(smaller(in_flight, Job::writes_all ? 2 * run_length : 8)), run_length);
  // A block that reads 4 KiB of a single range is 3% faster than one that reads 8 KiB.
  static constexpr int vector_threads = Policy.threads == 0 && rows > 1 && loaded* run_length == 16 ? 128 : threads;
  static constexpr int bulk_items = items_or(std::clamp(96 / larger(staged, 1), 1, 32));
  using bulk_storage = bulk_shared<threads, bulk_items, Job>;

  static constexpr bool suits_vectors =
      ((vector_range<Inputs> || !std::is_pointer_v<Inputs>) && ...) && (vector_range<Outputs> && ...);
  static constexpr bool suits_bulk_copy = staged > 0 && sizeof(bulk_storage) <= 48 * 1024;

 public:
  transform_launcher(const Job& job, const device_info& device, cudaStream_t stream)
      : job_(job), device_(device), stream_(stream) {}

  template <class Count>
  status launch(const Count& count) const {
    if constexpr (Policy.variant != automatic) {
      return launch_as<Policy.variant>(count);
    } else if constexpr (Job::has_stable_addresses) {
      return launch_as<prefetch>(count);
    } else {
      // If there are items for at most half the GPU's threads, one item each has lower latency than vectors.
      if (count.capacity <= wave_threads() / 2) return launch_as<prefetch>(count);
      if constexpr (suits_vectors) {
        const bool prefers_bulk =
            !Job::writes_all && widest < 4 && suits_bulk_copy && count.capacity > wave_threads() * rows;
        if (!prefers_bulk && plan().head != no_common_head) return launch_as<vectorised>(count);
      }
      return launch_as<(suits_bulk_copy ? bulk_copy : prefetch)>(count);
    }
  }

 private:
  template <transform_variant Variant, class Count>
  status launch_as(const Count& count) const {
    if constexpr (Variant == vectorised) {
      const run_plan runs = plan();
      const bool has_leftover_items = runs.head != 0 || count.capacity % run_length != 0;
      return launch_tiles<vector_threads>(
          runs.shifts ? vectorised_transform_kernel<vector_threads, run_length, rows, can_shift, Job, Count>
                      : vectorised_transform_kernel<vector_threads, run_length, rows, false, Job, Count>,
          count, run_length * rows, has_leftover_items ? 1 : 0, 0, runs.head);
    } else if constexpr (Variant == bulk_copy) {
      if (sizeof(bulk_storage) > device_.shared_bytes_per_block) return tile_is_too_large;
      return launch_tiles<threads>(bulk_transform_kernel<threads, bulk_items, Job, Count>, count, bulk_items, 0,
                                   sizeof(bulk_storage));
    } else {
      constexpr bool prefetches = Variant == prefetch;
      const int items =
          items_or(static_cast<int>(std::clamp<std::int64_t>(divide_up(count.capacity, wave_threads()), 1, in_flight)));
      constexpr int plain_threads = Policy.threads != 0 ? Policy.threads : 512;
      return launch_tiles<plain_threads>(plain_transform_kernel<plain_threads, prefetches, Job, Count>, count, items, 0,
                                         0, items);
    }
  }

  // A deferred count gets at most one wave of blocks, so that the time depends on the count and not on the capacity.
  template <int Threads, class Kernel, class Count, class... More>
  status launch_tiles(Kernel kernel, const Count& count, int items, int more_blocks, std::size_t shared_bytes,
                      More... more) const {
    std::int64_t most = INT32_MAX;
    if (count.is_deferred()) {
      int resident = 0;
      LOCKSTEP_DETAIL_TRY(count_resident_blocks(kernel, Threads, shared_bytes, resident));
      most = std::int64_t{device_.multiprocessors} * larger(resident, 1);
    }
    const std::int64_t blocks = divide_up<std::int64_t>(count.capacity, Threads * items) + more_blocks;
    const auto grid = static_cast<unsigned>(std::clamp<std::int64_t>(blocks, 1, most));
    return simt::launch(kernel,
                        {.grid = grid,
                         .block = Threads,
                         .shared_bytes = shared_bytes,
                         .stream = stream_,
                         .dependent = count.is_deferred()},
                        job_, count, more...);
  }

  template <class Range>
  static range_alignment alignment_of([[maybe_unused]] const Range& range) {
    if constexpr (vector_range<Range>) {
      return {reinterpret_cast<std::uintptr_t>(range), sizeof(value_t<Range>),
              thread_items<value_t<Range>, run_length>::access_bytes, run_length > 1 && shiftable_range<Range>};
    } else {
      return {};
    }
  }

  template <std::size_t... In, std::size_t... Out>
  [[nodiscard]] run_plan plan(std::index_sequence<In...> /*each input*/,
                              std::index_sequence<Out...> /*each output*/) const {
    return plan_runs({alignment_of(cuda::std::get<In>(job_.inputs))...},
                     {alignment_of(cuda::std::get<Out>(job_.outputs))...});
  }

  [[nodiscard]] run_plan plan() const { return plan(typename Job::each_input{}, typename Job::each_output{}); }

  [[nodiscard]] std::int64_t wave_threads() const { return std::int64_t{device_.multiprocessors} * 2048; }

  const Job& job_;
  const device_info& device_;
  cudaStream_t stream_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
