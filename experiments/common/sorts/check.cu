// Whether an output is the stable sort of its input. Nothing here shares code with the kernels under test.
#include <lockstep/reference/sort.hpp>

#include <cstring>
#include <span>

#include "common/sorts/dispatch.hpp"
#include "common/untimed.hpp"

namespace lockstep::experiments {
namespace {

// The reference would take longer than the timing of a larger row.
constexpr std::int32_t most_items_for_the_reference = 1 << 16;

template <class Key>
harness::output_check check_by_reference(harness::workspace& memory, const sort_problem& problem) {
  const std::size_t count = problem.items, value_bytes = problem.value_bytes;
  const std::vector keys = memory.download(static_cast<const Key*>(problem.keys), count);
  const std::vector values = memory.download(static_cast<const char*>(problem.values), count * value_bytes);
  std::vector<std::size_t> order(count);
  reference::argsort(std::span(keys), std::span(order));

  return [=, &memory]() -> std::optional<std::string> {
    const std::vector got_keys = memory.download(static_cast<const Key*>(problem.sorted_keys), count);
    const std::vector got_values =
        memory.download(static_cast<const char*>(problem.sorted_values), count * value_bytes);
    for (std::size_t place = 0; place < count; ++place) {
      const char* value = got_values.data() + place * value_bytes;
      if (std::memcmp(&got_keys[place], &keys[order[place]], sizeof(Key)) != 0 ||
          !std::equal(value, value + value_bytes, values.data() + order[place] * value_bytes)) {
        return "item " + std::to_string(place) + " is not the reference's";
      }
    }
    return std::nullopt;
  };
}

// An integer that orders as the key does. A float is a sign and a magnitude, so both zeros give 0.
template <class Key>
__device__ auto as_ordered(Key key) {
  if constexpr (std::is_floating_point_v<Key>) {
    std::conditional_t<sizeof(Key) == 4, std::int32_t, std::int64_t> bits;
    memcpy(&bits, &key, sizeof key);
    const auto magnitude = bits & (~0ULL >> (65 - 8 * sizeof key));
    return bits < 0 ? -static_cast<std::int64_t>(magnitude) : static_cast<std::int64_t>(magnitude);
  } else {
    return key;
  }
}

__device__ std::uint64_t add_to_hash(std::uint64_t hash, std::uint64_t word) {
  for (int round = 0; round < 2; ++round) {
    hash = (hash + word + 1) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 29;
  }
  return hash;
}

struct sort_summary {
  unsigned long long checksum;    // the sum of the items' hashes, which is the same in any order
  unsigned long long misordered;  // neighbours whose keys fall, or are equal while their indices do not rise
};

template <class Key>
__global__ void summarise(const Key* keys, const std::uint32_t* values, std::size_t words_per_value, std::size_t count,
                          sort_summary* total) {
  sort_summary own{};
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    const Key key = keys[i];
    std::uint64_t words[2] = {};
    memcpy(words, &key, sizeof key);
    std::uint64_t hash = add_to_hash(add_to_hash(0, words[0]), words[1]);
    for (std::size_t word = 0; word < words_per_value; ++word)
      hash = add_to_hash(hash, values[i * words_per_value + word]);
    own.checksum += hash;
    if (i == 0) continue;
    const auto before = as_ordered(keys[i - 1]), here = as_ordered(key);
    const bool is_stable = words_per_value == 0 || values[(i - 1) * words_per_value] < values[i * words_per_value];
    if (here < before || (here == before && !is_stable)) ++own.misordered;
  }
  atomicAdd(&total->checksum, own.checksum);
  if (own.misordered > 0) atomicAdd(&total->misordered, own.misordered);
}

template <class Key>
harness::output_check check_on_device(harness::workspace& memory, const sort_problem& problem) {
  const auto summary_of = [problem, &memory](const void* keys, const void* values) {
    sort_summary* total = memory.upload("summary", sort_summary{});
    summarise<<<blocks, threads, 0, memory.stream()>>>(static_cast<const Key*>(keys),
                                                       static_cast<const std::uint32_t*>(values),
                                                       problem.value_bytes / 4, problem.items, total);
    harness::throw_on_error(cudaGetLastError());
    return memory.download(total, 1)[0];
  };
  const sort_summary input = summary_of(problem.keys, problem.values);
  return [=]() -> std::optional<std::string> {
    const sort_summary output = summary_of(problem.sorted_keys, problem.sorted_values);
    if (output.checksum != input.checksum) return "its items are not those of the input";
    if (output.misordered > 0) return std::to_string(output.misordered) + " neighbours are out of order";
    return std::nullopt;
  };
}

}  // namespace

harness::output_check make_sort_check(harness::workspace& memory, const sort_problem& problem) {
  return with_any_key(problem.key, [&]<class Key>(Key) {
    return problem.items <= most_items_for_the_reference ? check_by_reference<Key>(memory, problem)
                                                         : check_on_device<Key>(memory, problem);
  });
}

}  // namespace lockstep::experiments
