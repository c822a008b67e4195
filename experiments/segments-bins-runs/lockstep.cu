// lockstep's calls, with default policies and the arguments that CUB gets.
#include <lockstep/by_key.cuh>
#include <lockstep/histogram.cuh>
#include <lockstep/reduce.cuh>
#include <lockstep/scan.cuh>
#include <lockstep/select.cuh>

#include "common/lockstep_variant.cuh"
#include "segments-bins-runs/problem.hpp"

namespace lockstep::experiments::segments_study {

harness::variant lockstep_call(const std::string& name, const problem& row) {
  return lockstep_variant(name, [row](auto... options) {
    const segments all{row.offsets, row.segments, row.items};
    switch (row.what) {
      case operation::segmented_sum:
        return lockstep::sum(row.floats, row.sums, all, options...);
      case operation::histogram:
        return lockstep::histogram(row.floats, row.output, row.items,
                                   even_bins{row.bins, -histogram_limit, histogram_limit}, options...);
#ifdef LOCKSTEP_FULL
      case operation::segmented_scan:
        return lockstep::inclusive_sum(row.integers, row.output, all, options...);
      case operation::run_lengths:
        return lockstep::run_length_encode(row.keys, row.output, row.second_output, row.count, row.items, options...);
      case operation::scan_by_key:
        return lockstep::inclusive_scan_by_key(row.keys, row.integers, row.output, row.items, cuda::std::plus<>{},
                                               options...);
      case operation::unique_by_key:
        return lockstep::unique_by_key(row.keys, row.output, row.integers, row.second_output, row.count, row.items,
                                       options...);
      case operation::reduce_by_key:
        return lockstep::reduce_by_key(row.keys, row.output, row.integers, row.second_output, row.count, row.items,
                                       cuda::std::plus<>{}, options...);
#endif
      default:
        skip_operation_not_built();
    }
  });
}

harness::variant read_baseline(const std::string& name, const problem& row, harness::workspace& memory) {
  const std::int64_t n = row.traffic_bytes / 4;
  auto* words = memory.buffer<std::int32_t>("words to read", static_cast<std::size_t>(n));
  auto* total = memory.upload<std::int32_t>("their total", 0);
  harness::throw_on_error(cudaMemsetAsync(words, 1, static_cast<std::size_t>(4 * n), memory.stream()));
  harness::variant made =
      lockstep_variant(name, [=](auto... options) { return lockstep::sum(words, total, n, options...); });
  made.check = [=, &memory]() -> std::optional<std::string> {
    if (memory.download(total, 1)[0] == static_cast<std::int32_t>(n * 0x01010101)) return std::nullopt;
    return "its sum is wrong";
  };
  return made;
}

}  // namespace lockstep::experiments::segments_study
