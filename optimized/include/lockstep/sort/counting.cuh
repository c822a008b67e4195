// A counting sort of 16-bit integers without values:
//   1. count_values_kernel builds a histogram of all 65,536 values.
//   2. fill_runs_kernel writes a run of each value, taking the values in groups of 1,024.
// The histogram does not fit in a block's shared memory. So several blocks read the same keys, and each counts one
// slice of the values.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/block/scan.cuh>
#include <lockstep/grid/clear.cuh>
#include <lockstep/onesweep/fill.cuh>
#include <lockstep/onesweep/histogram.cuh>

namespace lockstep::detail {

struct counting {
  static constexpr int threads = 1024, values = 1 << 16, groups = values / threads;
  static constexpr std::int64_t max_items = INT32_MAX - values;

  struct alignas(16) histogram {
    std::uint32_t of_value[groups][threads], of_group[groups];
  };

  struct alignas(16) shared {
    block::scan_storage scan;
    std::uint32_t of_group[groups];
    std::uint32_t counters[values / 2 * 9 / 8];  // of a slice, and later the starts of a group's runs
  };

  static constexpr std::size_t shared_bytes(int slices) {
    return offsetof(shared, counters) + sizeof(std::uint32_t) * values / slices * 9 / 8;
  }
};

template <class Job>
class counting_block {
  static constexpr int threads = counting::threads, groups = counting::groups;
  static constexpr std::uint32_t max_staged = 24 * threads;

 public:
  __device__ counting_block(Job& job, int n, counting::histogram* histogram)
      : job_(job), shared_(simt::shared<counting::shared>()), histogram_(*histogram), n_(n) {}

  // There are at least as many blocks as slices.
  __device__ void count(int min_slices) {
    // More slices read the keys more often, but leave each block fewer counters to flush. So small inputs get more.
    const int wanted = n_ <= 1 << 18 ? 16 : n_ <= 1 << 22 ? 4 : 2, blocks = static_cast<int>(gridDim.x);
    const int slices = wanted <= blocks ? larger(wanted, min_slices) : min_slices;
    const int width = counting::values / slices, lowest = static_cast<int>(blockIdx.x) % slices * width;

    count_slice(lowest, width, static_cast<int>(blockIdx.x) / slices, blocks / slices);
    __syncthreads();
    simt::wait_for_previous_kernel();  // which clears the histogram
    add_to_histogram(lowest / threads, width / threads);
  }

  // Splits the output evenly among the blocks. Starting on a group that is not empty costs as much as writing
  // `group_start_cost` items.
  __device__ void fill() {
    constexpr std::uint32_t group_start_cost = 8192;
    std::uint32_t sizes[2], item_ends[2], work_ends[2], items = 0, work = 0;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      sizes[half] = histogram_.of_group[32 * half + warp::lane()];
      item_ends[half] = items + warp::inclusive_sum(sizes[half]);
      work_ends[half] = work + warp::inclusive_sum(sizes[half] > 0 ? sizes[half] + group_start_cost : 0);
      items = __shfl_sync(all_lanes, item_ends[half], 31), work = __shfl_sync(all_lanes, work_ends[half], 31);
    }
    const std::uint32_t share = divide_up(work, gridDim.x), from = blockIdx.x * share, to = from + share;
#pragma unroll 1
    for (int half = 0; half < 2; ++half) {
      const auto own = [&](const std::uint32_t(&pair)[2]) { return half == 0 ? pair[0] : pair[1]; };
      const std::uint32_t work_begin = own(work_ends) - own(sizes);
      const std::uint32_t begin = larger(from, work_begin), end = smaller(to, own(work_ends));
      for (unsigned left = __ballot_sync(all_lanes, begin < end); left != 0; left &= left - 1) {
        const int lane = __ffs(static_cast<int>(left)) - 1;
        const auto of_group = [&](std::uint32_t value) { return __shfl_sync(all_lanes, value, lane); };
        fill_group(32 * half + lane, of_group(own(item_ends) - own(sizes)), of_group(begin - work_begin),
                   of_group(end - begin));
      }
    }
  }

 private:
  __device__ static int thread() { return static_cast<int>(threadIdx.x); }

  // Frequent values often differ only in their high bits, and would share a bank. Padding after about every tenth
  // counter spreads them out.
  __device__ static unsigned counter_of(unsigned value) { return value + __umulhi(value, 0x1a8c0000); }

  __device__ void count_slice(int lowest, int width, int chunk, int chunks) {
    for (int i = thread(); i < width / 4 * 9 / 8; i += threads) reinterpret_cast<uint4*>(shared_.counters)[i] = uint4{};
    if (thread() < groups) shared_.of_group[thread()] = 0;
    __syncthreads();
    const std::int64_t each = divide_up(divide_up(n_, chunks), 64) * std::int64_t{64},
                       first = smaller<std::int64_t>(each * chunk, n_);
    const unsigned flipped = job_.digits.map.flipped ^ lowest;
    for_each_key<threads, typename Job::digits_type::stored>(
        job_.keys.input, first, static_cast<int>(smaller(each, n_ - first)), [&](const auto& keys, auto count) {
#pragma unroll
          for (int i = 0; i < count.value; ++i) {
            // The keys of other slices go to one spare counter, which costs less than a branch.
            const unsigned in_slice = smaller<unsigned>(keys[i].unit[0] ^ flipped, width);
            atomicAdd(&shared_.counters[counter_of(in_slice)], 1U);
          }
        });
  }

  __device__ void add_to_histogram(int first_group, int rows) {
#pragma unroll 4
    for (int row = 0; row < rows; ++row) {
      const std::uint32_t count = shared_.counters[counter_of(row * threads + thread())], of_warp = warp::sum(count);
      if (count != 0) simt::atomic_add(&histogram_.of_value[first_group + row][thread()], count);
      if (warp::lane() == 0) atomicAdd(&shared_.of_group[row], of_warp);
    }
    __syncthreads();
    if (thread() < rows) simt::atomic_add(&histogram_.of_group[first_group + thread()], shared_.of_group[thread()]);
  }

  // Writes items [skipped, skipped + size) of a group whose output starts at `place`. It ends with a barrier.
  __device__ void fill_group(int group, std::uint32_t place, std::uint32_t skipped, std::uint32_t size) {
    const std::uint32_t count = histogram_.of_value[group][thread()];
    block::exclusive_sum sum(shared_.scan);
    sum.supply(count);
    __syncthreads();
    const std::uint32_t start = sum.prefix(threads / 32);
    shared_.counters[thread()] = smaller(larger(start, skipped) - skipped, size);
    __syncthreads();
    auto* items = reinterpret_cast<std::uint16_t*>(job_.keys.result) + place + skipped;
    // The map is its own inverse.
    const auto value_of = [&](int run) { return job_.digits.map(static_cast<std::uint16_t>(group * threads + run)); };
    if (size > max_staged) {
      write_runs<threads, threads>(items, static_cast<int>(size), shared_.counters, value_of);
    } else {
      // Short runs are staged in shared memory, since writing them directly would store most sectors in several pieces.
      auto* staged = reinterpret_cast<std::uint16_t*>(shared_.counters + threads);
      write_runs<threads, threads>(staged, static_cast<int>(size), shared_.counters, value_of);
      __syncthreads();
#pragma unroll 4
      for (std::uint32_t i = threadIdx.x; i < size; i += threads) items[i] = staged[i];
    }
    __syncthreads();
  }

  Job& job_;
  counting::shared& shared_;
  counting::histogram& histogram_;
  int n_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Job, class Count>
__global__ void __launch_bounds__(counting::threads, resident_blocks_bound(counting::threads, 2))
    count_values_kernel(Job job, Count count, int min_slices, counting::histogram* histogram) {
  simt::let_next_kernel_start();
  counting_block<Job>(job, static_cast<int>(count.read()), histogram).count(min_slices);
}

template <class Job>
__global__ void __launch_bounds__(counting::threads, resident_blocks_bound(counting::threads, 2))
    fill_runs_kernel(Job job, counting::histogram* histogram) {
  simt::wait_for_previous_kernel();
  counting_block<Job>(job, 0, histogram).fill();
}

inline bool fits_counting_sort(const device_info& device, std::int64_t capacity) {
  return capacity <= counting::max_items && counting::shared_bytes(4) <= device.shared_bytes_per_block;
}

template <class Job, class Count>
status launch_counting(const Job& job, const Count& count, void* scratch, const device_info& device,
                       cudaStream_t stream) {
  auto* histogram = static_cast<counting::histogram*>(scratch);
  const int slices = counting::shared_bytes(2) <= device.shared_bytes_per_block ? 2 : 4;
  simt::launch_config config{.grid = static_cast<unsigned>(larger(device.multiprocessors, slices)),
                             .block = counting::threads,
                             .shared_bytes = counting::shared_bytes(slices),
                             .stream = stream,
                             .dependent = true};
  LOCKSTEP_DETAIL_TRY(launch_clear(histogram, stream));
  LOCKSTEP_DETAIL_TRY(simt::launch(count_values_kernel<Job, Count>, config, job, count, slices, histogram));
  config.shared_bytes = counting::shared_bytes(4);
  return simt::launch(fill_runs_kernel<Job>, config, job, histogram);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
