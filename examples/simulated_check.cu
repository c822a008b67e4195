// Runs each primitive's kernels in the simulator, with all its checks on, and compares the results with the reference.
// To add a primitive, write a function like check_reduce() and call it from main().
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include <lockstep/lockstep.cuh>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/reference/scan.hpp>
#include <lockstep/reference/select.hpp>
#include <lockstep/reference/sort.hpp>
#include <lockstep/reference/transform.hpp>
#include <lockstep/simulator.hpp>

namespace ls = lockstep;

namespace {

constexpr std::size_t items = 100'003;

void require(ls::status status) {
  if (status.ok()) return;
  std::fprintf(stderr, "simulated_check: %s\n", status.message());
  std::exit(2);
}

// Managed memory, which both the kernels and the reference can read.
template <class T>
class array : public std::span<T> {
 public:
  explicit array(std::size_t size) : std::span<T>(allocate(size), size) {}
  array(const array&) = delete;
  array& operator=(const array&) = delete;
  ~array() { cudaFree(this->data()); }

 private:
  static T* allocate(std::size_t size) {
    T* data = nullptr;
    require(cudaMallocManaged(&data, size * sizeof(T)));
    return data;
  }
};

class table {
 public:
  table() {
    std::printf("| %-34s | Launches | Blocks | Sectors read | Sectors written | Equals reference |\n", "Call");
    std::printf(
        "|------------------------------------|---------:|-------:|-------------:|----------------:|------------------|"
        "\n");
  }

  // `is_right` is asked once the call's kernels have run.
  template <class Test>
  void add(const char* call, ls::status status, Test is_right) {
    require(status);
    const std::vector launches = ls::simulator::take_launches();
    const ls::simulator::counters counted = ls::simulator::total(launches);
    unsigned blocks = 0;
    for (const auto& launch : launches) blocks += launch.grid.x;
    const bool right = is_right();
    all_right_ = all_right_ && right;
    std::printf("| %-34s | %8zu | %6u | %12zu | %15zu | %-16s |\n", call, launches.size(), blocks, counted.sectors_read,
                counted.sectors_written, right ? "yes" : "NO");
  }

  [[nodiscard]] bool all_right() const { return all_right_; }

 private:
  bool all_right_ = true;
};

void check_reduce(table& rows, std::mt19937_64& random) {
  const array<int> integer_array(items), integer(1), count(1);
  const array<float> real_array(items), real(1);
  const array<std::int64_t> index(1);
  const std::span<int> integers = integer_array;
  const std::span<float> reals = real_array;
  for (int& each : integers) each = static_cast<int>(random());
  for (float& each : reals) each = std::normal_distribution<float>()(random);
  count[0] = items / 2;

  rows.add("sum, I32", ls::sum(integers.data(), integer.data(), items),
           [&] { return integer[0] == ls::reference::sum(integers); });
  rows.add("sum, I32, deferred count of half", ls::sum(integers.data(), integer.data(), ls::deferred{count.data()}),
           [&] { return integer[0] == ls::reference::sum(integers.first(items / 2)); });
  rows.add("sum, F32, gpu_to_gpu", ls::sum(reals.data(), real.data(), items, ls::determinism::gpu_to_gpu),
           [&] { return real[0] == ls::reference::sum(reals); });
  rows.add("max, I32", ls::max(integers.data(), integer.data(), items),
           [&] { return integer[0] == ls::reference::max(integers); });
  rows.add("arg_min, F32", ls::arg_min(reals.data(), real.data(), index.data(), items), [&] {
    const auto [value, place] = ls::reference::arg_min(reals);
    return real[0] == value && index[0] == place;
  });
  const auto either = [] __host__ __device__(int a, int b) { return a ^ b; };
  const auto half = [] __host__ __device__(int x) { return x / 2; };
  rows.add("transform_reduce, I32, xor", ls::transform_reduce(integers.data(), integer.data(), items, either, half, 7),
           [&] { return integer[0] == ls::reference::transform_reduce(integers, either, half, 7); });
}

void check_sort(table& rows, std::mt19937_64& random) {
  const array<int> integer_array(items), indices(items);
  const array<float> real_array(items);
  const std::span<int> integers = integer_array;
  const std::span<float> reals = real_array;
  for (int& each : integers) each = static_cast<int>(random());
  for (float& each : reals) each = std::normal_distribution<float>()(random);

  std::vector<int> expected(items);
  ls::reference::sort_keys(integers, std::span(expected));
  rows.add("sort_keys, I32, in place", ls::sort_keys(integers.data(), integers.data(), items),
           [&] { return std::ranges::equal(integers, expected); });
  ls::reference::argsort(reals, std::span(expected), {.descending = true});
  rows.add("argsort, F32, descending", ls::argsort(reals.data(), indices.data(), items, ls::descending),
           [&] { return std::ranges::equal(indices, expected); });
}

// Each step works in place on what the one before it left.
void check_chain(table& rows, std::mt19937_64& random) {
  const array<int> integers(items), count(1);
  for (int& each : integers) each = static_cast<int>(random());
  std::vector<int> on_host(integers.begin(), integers.end());
  std::span<int> expected = on_host;
  const auto agrees = [&] { return std::ranges::equal(integers, on_host); };
  const ls::deferred n{count.data(), items};

  const auto is_odd = [] __host__ __device__(int x) { return x % 2 != 0; };
  expected = expected.first(ls::reference::select_if(expected, expected, is_odd));
  rows.add("select_if, I32, in place", ls::select_if(integers.data(), integers.data(), count.data(), items, is_odd),
           [&] { return count[0] == std::ssize(expected) && agrees(); });
  const auto half = [] __host__ __device__(int x) { return x / 2; };
  ls::reference::transform(expected, expected, half);
  rows.add("transform, I32, by that count", ls::transform(integers.data(), integers.data(), n, half), agrees);
  ls::reference::exclusive_sum(expected, expected);
  rows.add("exclusive_sum, I32, by that count", ls::exclusive_sum(integers.data(), integers.data(), n), agrees);
}

}  // namespace

int main() {
  const std::uint64_t seed = ls::simulator::current_seed();
  std::printf("The kernels in the simulator: %zu random items, %d multiprocessors, seed %zu.\n\n", items,
              ls::simulator::current_device().multiprocessors, seed);
  std::mt19937_64 random(seed);
  table rows;
  check_reduce(rows, random);
  check_sort(rows, random);
  check_chain(rows, random);
  return rows.all_right() ? 0 : 1;
}
