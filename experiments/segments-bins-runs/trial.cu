// A row's data, and the check of every item of its output by kernels that share no code with those under test.
#include <lockstep/harness/workloads.hpp>

#include "common/untimed.hpp"
#include "segments-bins-runs/problem.hpp"

namespace lockstep::experiments::segments_study {
namespace {

template <class Visit>
__global__ void visit_each(std::int32_t count, Visit visit) {
  if (const auto i = static_cast<std::int32_t>(blockIdx.x * blockDim.x + threadIdx.x); i < count) visit(i);
}

template <class Visit>
void for_each_index(harness::workspace& memory, std::int32_t count, Visit visit) {
  visit_each<<<(count + 255) / 256, 256, 0, memory.stream()>>>(count, visit);
  harness::throw_on_error(cudaGetLastError());
}

// Each item's key is the number of its segment or run.
struct make_keys {
  problem row;
  std::int32_t* keys;

  __device__ void operator()(std::int32_t i) const {
    if (row.segments == 0) {
      // One run starts in every interval of `length` items, at a random position.
      const std::int32_t interval = i / row.length;
      const unsigned start = interval == 0 ? 0 : static_cast<unsigned>(row.integers[interval]) % row.length;
      keys[i] = static_cast<unsigned>(i % row.length) < start ? interval - 1 : interval;
      return;
    }
    std::int32_t first = 0;
    for (std::int32_t end = row.segments; end - first > 1;) {
      const std::int32_t middle = first + (end - first) / 2;
      (row.offsets[middle] <= i ? first : end) = middle;
    }
    keys[i] = first;
  }
};

// Multiples of 2^-20, so that CUB's arithmetic rounds no item into another bin.
struct make_samples {
  problem row;
  float* samples;

  __device__ void operator()(std::int32_t i) const {
    const float even = static_cast<float>(row.integers[i] >> 9) * 0x1p-20F,
                normal = rintf(samples[i] * 0x1p20F) * 0x1p-20F;
    samples[i] = row.data == bin_data::even ? even : row.data == bin_data::normal ? normal : 0;
  }
};

// Computes the expected sums or counts. A thread adds up consecutive items with the same destination before one atomic
// add. The items are small whole numbers, so the sums are exact.
struct add_expected {
  static constexpr int items = 32;
  problem row;
  std::int32_t* totals;

  __device__ void operator()(std::int32_t thread) const {
    std::int32_t place = -1, total = 0;
    for (std::int32_t i = thread * items; i < (thread + 1) * items; ++i) {
      const bool counts = row.what == operation::histogram;
      const std::int32_t next = counts ? bin_of(row.floats[i]) : row.keys[i];
      if (next != place && place >= 0) atomicAdd(totals + place, total);
      total = (next == place ? total : 0) + (counts ? 1 : static_cast<std::int32_t>(row.floats[i]));
      place = next;
    }
    if (place >= 0) atomicAdd(totals + place, total);
  }

  [[nodiscard]] __device__ std::int32_t bin_of(double item) const {
    const double share = (item + histogram_limit) / (2 * histogram_limit);
    return share >= 0 && share < 1 ? static_cast<std::int32_t>(share * row.bins) : -1;
  }
};

struct count_wrong {
  problem row;
  const std::int32_t* totals;
  unsigned long long* wrong;

  __device__ void operator()(std::int32_t i) const {
    if (!is_right(i)) atomicAdd(wrong, 1);
  }

  [[nodiscard]] __device__ bool is_right(std::int32_t i) const {
    if (row.what == operation::segmented_sum) return row.sums[i] == static_cast<float>(totals[i]);
    if (row.what == operation::histogram) return row.output[i] == totals[i];
    const std::int32_t run = row.keys[i];
    const bool is_start = i == 0 || row.keys[i - 1] != run;
    if (row.what == operation::segmented_scan || row.what == operation::scan_by_key) {
      return static_cast<unsigned>(row.output[i]) ==
             (is_start ? 0U : static_cast<unsigned>(row.output[i - 1])) + row.integers[i];
    }
    if (i == row.items - 1 && *row.count != run + 1) return false;
    if (!is_start) return true;
    if (row.output[run] != run) return false;
    if (row.what == operation::unique_by_key) return row.second_output[run] == row.integers[i];
    if (row.what == operation::reduce_by_key) {
      unsigned sum = 0;
      for (std::int32_t next = i; next < row.items && row.keys[next] == run; ++next) sum += row.integers[next];
      return static_cast<unsigned>(row.second_output[run]) == sum;
    }
    const std::int64_t end = std::int64_t{i} + row.second_output[run];
    return end > i && end <= row.items && row.keys[end - 1] == run && (end == row.items || row.keys[end] != run);
  }
};

}  // namespace

harness::trial set_up_buffers(harness::workspace& memory, problem& row, const std::vector<std::int32_t>& offsets) {
  const auto size = static_cast<std::size_t>(row.items);
  const bool is_histogram = row.what == operation::histogram,
             has_totals = is_histogram || row.what == operation::segmented_sum;
  auto* integers = memory.buffer<std::int32_t>("integers", size);
  auto* floats = memory.buffer<float>("floats", size);
  auto* keys = memory.buffer<std::int32_t>("keys", size);
  harness::fill_random_bits(integers, 4 * size, 1, memory.stream());
  row.integers = integers;
  row.floats = floats;
  row.keys = keys;
  if (!offsets.empty()) {
    row.offsets = memory.copy_of("offsets", offsets);
    row.segments = static_cast<std::int32_t>(offsets.size() - 1);
  }
  if (is_histogram) {
    harness::fill_normal(floats, size, 2, memory.stream());
    for_each_index(memory, row.items, make_samples{row, floats});
  } else {
    harness::fill_whole_numbers(floats, size, 7, 2, memory.stream());
    for_each_index(memory, row.items, make_keys{row, keys});
  }

  const std::int32_t results = is_histogram ? row.bins : has_totals ? row.segments : row.items;
  const std::size_t result_bytes = 4 * static_cast<std::size_t>(results);
  // The second output holds the expected totals, if the operation has no use for it.
  row.output = memory.buffer<std::int32_t>("output", results);
  row.second_output = memory.buffer<std::int32_t>("second output", results);
  row.sums = reinterpret_cast<float*>(row.output);
  row.count = memory.buffer<std::int32_t>("count", 1);
  if (has_totals) {
    harness::throw_on_error(cudaMemsetAsync(row.second_output, 0, result_bytes, memory.stream()));
    for_each_index(memory, row.items / add_expected::items, add_expected{row, row.second_output});
  }

  const auto reset = [=](cudaStream_t stream) {
    poison(row.output, 0x6b, result_bytes, stream);
    if (!has_totals) poison(row.second_output, 0x6b, result_bytes, stream);
    poison(row.count, 0xff, sizeof(*row.count), stream);
  };
  const auto check = [=, &memory] {
    return count_wrong_items(memory, [&](unsigned long long* wrong) {
      for_each_index(memory, results, count_wrong{row, row.second_output, wrong});
    });
  };
  return {.reset = reset, .check = check};
}

}  // namespace lockstep::experiments::segments_study
