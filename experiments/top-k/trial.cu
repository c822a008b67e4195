// The inputs of a top-k, and the checks of its result.
#include <lockstep/harness/workloads.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/untimed.hpp"
#include "top-k/problem.hpp"

namespace lockstep::experiments::top_k_study {
namespace {

__global__ void reshape(float* keys, std::int32_t items, data kind) {
  for (std::int64_t i = blockIdx.x * threads + threadIdx.x; i < items; i += blocks * threads) {
    if (kind == data::rising) keys[i] = __int_as_float(static_cast<int>(0x30000000 + i));
    if (kind == data::mostly_lowest && keys[i] < 3.5F) keys[i] = -INFINITY;
  }
}

struct counts {
  unsigned long long wrong, above, through_last;
};

// Counts as `wrong` the results that are not the key at their index, and with `in_order` also those out of order.
// With `in_order`, `through_last` counts the keys that rank no lower than their row's last result, which must be k for
// each row. Without it, `above` counts the keys above `least`.
__global__ void count_results(problem given, bool in_order, float least, counts* found) {
  for (std::int64_t i = blockIdx.x * threads + threadIdx.x; i < given.count * given.length; i += blocks * threads) {
    const std::int64_t row = i / given.length, place = i % given.length;
    const float* best = given.best + row * given.k;
    const std::int32_t* indices = given.indices + row * given.k;
    const auto is_before = [](float a, std::int64_t a_index, float b, std::int64_t b_index) {
      return a > b || (a == b && a_index < b_index);
    };
    if (place < given.k) {
      const std::int32_t index = indices[place];
      const bool is_item = index >= 0 && index < given.length && given.keys[i - place + index] == best[place];
      const bool falls = place == 0 || is_before(best[place - 1], indices[place - 1], best[place], index);
      if (!is_item || (in_order && !falls)) atomicAdd(&found->wrong, 1ULL);
    }
    if (in_order && !is_before(best[given.k - 1], indices[given.k - 1], given.keys[i], place))
      atomicAdd(&found->through_last, 1ULL);
    if (!in_order && given.keys[i] > least) atomicAdd(&found->above, 1ULL);
  }
}

counts count_on_device(harness::workspace& memory, const problem& given, bool in_order, float least) {
  counts* found = memory.upload("counts", counts{});
  count_results<<<blocks, threads, 0, memory.stream()>>>(given, in_order, least, found);
  return memory.download(found, 1)[0];
}

std::optional<std::string> fault_in(const counts& found, bool are_the_best) {
  if (found.wrong > 0) return std::to_string(found.wrong) + " results are out of order, or are not their index's key";
  if (!are_the_best) return "the results are not the best k";
  return std::nullopt;
}

}  // namespace

harness::trial set_up_buffers(harness::workspace& memory, problem& given) {
  const std::int32_t items = given.count * given.length;
  const std::size_t results = std::size_t(given.count) * given.k;
  auto* keys = memory.buffer<float>("keys", items);
  harness::fill_normal(keys, items, 1, memory.stream());
  reshape<<<blocks, threads, 0, memory.stream()>>>(keys, items, given.kind);
  given.keys = keys;
  given.best = memory.buffer<float>("best", results);
  given.indices = memory.buffer<std::int32_t>("indices", results);
  const auto reset = [=](cudaStream_t stream) {
    poison(given.best, 0xff, 4 * results, stream);
    poison(given.indices, 0xff, 4 * results, stream);
  };
  const auto check = [given, results, &memory] {
    const counts found = count_on_device(memory, given, true, 0);
    return fault_in(found, found.through_last == results);
  };
  return {.reset = reset, .check = check};
}

harness::output_check make_unsorted_check(harness::workspace& memory, const problem& given) {
  return [given, &memory] {
    const std::vector<float> best = memory.download(given.best, given.k);
    const std::vector<std::int32_t> indices = memory.download(given.indices, given.k);
    const float least = std::ranges::min(best);
    const counts found = count_on_device(memory, given, false, least);
    const auto above = static_cast<unsigned long long>(given.k - std::ranges::count(best, least));
    return fault_in(found, found.above == above && std::set(indices.begin(), indices.end()).size() == indices.size());
  };
}

harness::output_check make_greatest_check(harness::workspace& memory, const problem& given) {
  return [given, &memory] {
    const float greatest = memory.download(given.best, 1)[0];
    const problem no_results{.count = given.count, .length = given.length, .keys = given.keys};
    const auto above = [&](float key) { return count_on_device(memory, no_results, false, key).above; };
    return fault_in({}, above(greatest) == 0 && above(std::nextafter(greatest, -INFINITY)) > 0);
  };
}

}  // namespace lockstep::experiments::top_k_study
