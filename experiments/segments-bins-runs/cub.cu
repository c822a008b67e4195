// CUB's calls. The default build has the sum and the histogram only.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#ifdef LOCKSTEP_FULL
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#endif

#include "segments-bins-runs/problem.hpp"

namespace lockstep::experiments::segments_study {

cudaError_t cub_call(const problem& row, void* scratch, std::size_t& bytes, cudaStream_t stream) {
  switch (row.what) {
    case operation::segmented_sum:
      return cub::DeviceSegmentedReduce::Sum(scratch, bytes, row.floats, row.sums, row.segments, row.offsets,
                                             row.offsets + 1, stream);
    case operation::histogram:
      return cub::DeviceHistogram::HistogramEven(scratch, bytes, row.floats, row.output, row.bins + 1, -histogram_limit,
                                                 +histogram_limit, row.items, stream);
#ifdef LOCKSTEP_FULL
    case operation::run_lengths:
      return cub::DeviceRunLengthEncode::Encode(scratch, bytes, row.keys, row.output, row.second_output, row.count,
                                                row.items, stream);
    case operation::segmented_scan:
    case operation::scan_by_key:
      return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, row.keys, row.integers, row.output, row.items,
                                                cuda::std::equal_to<>{}, stream);
    case operation::unique_by_key:
      return cub::DeviceSelect::UniqueByKey(scratch, bytes, row.keys, row.integers, row.output, row.second_output,
                                            row.count, row.items, stream);
    case operation::reduce_by_key:
      return cub::DeviceReduce::ReduceByKey(scratch, bytes, row.keys, row.output, row.integers, row.second_output,
                                            row.count, cuda::std::plus<>{}, row.items, stream);
#endif
    default:
      skip_operation_not_built();
  }
}

}  // namespace lockstep::experiments::segments_study
