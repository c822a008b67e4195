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

  // A run is a vector of the widest range, and at least a word of the narrowest.
  static constexpr int run_length = larger(16 / widest, 4 / narrowest);

  // Memory stays busy with about 32 bytes in flight for each thread.
  static constexpr int items_or(int chosen) { return Policy.items != 0 ? Policy.items : chosen; }
  static constexpr int in_flight = std::clamp(32 / larger(loaded, 1), 1, 32);
  static constexpr int rows = divide_up(items_or(smaller(in_flight, 4 * run_length)), run_length);
  static constexpr int bulk_items = items_or(std::clamp(96 / larger(staged, 1), 1, 32));
  using bulk_storage = bulk_shared<threads, bulk_items, Job>;

  static constexpr bool suits_vectors = Job::writes_all &&
                                        ((vector_range<Inputs> || !std::is_pointer_v<Inputs>) && ...) &&
                                        (vector_range<Outputs> && ...);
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
      if constexpr (suits_vectors) {
        if (common_head() != no_common_head) return launch_as<vectorised>(count);
      }
      return launch_as<(suits_bulk_copy ? bulk_copy : prefetch)>(count);
    }
  }

 private:
  template <transform_variant Variant, class Count>
  status launch_as(const Count& count) const {
    if constexpr (Variant == vectorised) {
      const std::int64_t head = common_head();
      const bool has_loose_items = head != 0 || count.capacity % run_length != 0;
      return launch_tiles(vectorised_transform_kernel<threads, run_length, rows, Job, Count>, count, run_length * rows,
                          has_loose_items ? 1 : 0, 0, head);
    } else if constexpr (Variant == bulk_copy) {
      if (sizeof(bulk_storage) > device_.shared_bytes_per_block) return tile_is_too_large;
      return launch_tiles(bulk_transform_kernel<threads, bulk_items, Job, Count>, count, bulk_items, 0,
                          sizeof(bulk_storage));
    } else {
      constexpr bool prefetches = Variant == prefetch;
      constexpr int items = items_or(prefetches ? in_flight : 2);
      return launch_tiles(plain_transform_kernel<threads, items, prefetches, Job, Count>, count, items, 0, 0);
    }
  }

  // A deferred count gets one wave of blocks, so that its time does not follow its capacity.
  template <class Kernel, class Count, class... More>
  status launch_tiles(Kernel kernel, const Count& count, int items, int more_blocks, std::size_t shared_bytes,
                      More... more) const {
    std::int64_t most = INT32_MAX;
    if (count.is_deferred()) {
      int resident = 0;
      LOCKSTEP_DETAIL_TRY(count_resident_blocks(kernel, threads, shared_bytes, resident));
      most = std::int64_t{device_.multiprocessors} * larger(resident, 1);
    }
    const std::int64_t blocks = divide_up<std::int64_t>(count.capacity, threads * items) + more_blocks;
    const auto grid = static_cast<unsigned>(std::clamp<std::int64_t>(blocks, 1, most));
    return simt::launch(kernel, {.grid = grid, .block = threads, .shared_bytes = shared_bytes, .stream = stream_}, job_,
                        count, more...);
  }

  // The items up to the narrowest range's next cache line, if that aligns every range for its runs.
  [[nodiscard]] std::int64_t common_head() const {
    std::uintptr_t head = 0;
    for_each_vector_range([&]<class Item>(std::uintptr_t address, std::type_identity<Item> /*item*/) {
      if (sizeof(Item) == narrowest) head = -address % 128 / narrowest;
    });
    bool aligns_all = true;
    for_each_vector_range([&]<class Item>(std::uintptr_t address, std::type_identity<Item> /*item*/) {
      aligns_all = aligns_all && (address + head * sizeof(Item)) % item_run<Item, run_length>::access_bytes == 0;
    });
    return aligns_all ? static_cast<std::int64_t>(head) : no_common_head;
  }

  // Outputs come last.
  template <class Visit>
  void for_each_vector_range(Visit visit) const {
    const auto one = [&]<class Range>(const Range& range) {
      if constexpr (vector_range<Range>) {
        visit(reinterpret_cast<std::uintptr_t>(range), std::type_identity<value_t<Range>>{});
      }
    };
    for_each_of(job_.inputs, one, typename Job::each_input{});
    for_each_of(job_.outputs, one, typename Job::each_output{});
  }

  template <class Tuple, class Visit, std::size_t... Index>
  static void for_each_of([[maybe_unused]] const Tuple& ranges, [[maybe_unused]] Visit visit,
                          std::index_sequence<Index...> /*all*/) {
    (visit(cuda::std::get<Index>(ranges)), ...);
  }

  const Job& job_;
  const device_info& device_;
  cudaStream_t stream_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
