// Sorts above 4 GiB and above 2^32 items, on a GPU only. Inputs and results are formulas, checked on the device.
#include <lockstep/sort.cuh>
#include <lockstep/testing.hpp>

#include "sort/subject.hpp"

namespace lockstep::testing {
namespace {

constexpr std::uint64_t two_to_32 = std::uint64_t{1} << 32;
constexpr unsigned blocks = 4096, threads = 256;

template <class T, class Formula>
__global__ void write_formula(T* items, std::uint64_t n, Formula formula) {
  for (std::uint64_t i = blockIdx.x * threads + threadIdx.x; i < n; i += blocks * threads) {
    items[i] = static_cast<T>(formula(i));
  }
}

template <class T, class Formula>
__global__ void find_first_difference(const T* items, std::uint64_t n, Formula formula, unsigned long long* first) {
  for (std::uint64_t i = blockIdx.x * threads + threadIdx.x; i < n; i += blocks * threads) {
    if (items[i] != static_cast<T>(formula(i))) return void(atomicMin(first, i));
  }
}

template <class T, class Formula>
void fill(const buffer<T>& items, Formula formula) {
  write_formula<<<blocks, threads>>>(items.data(), items.bytes() / sizeof(T), formula);
}

template <class T, class Formula>
void require_formula(const buffer<T>& items, Formula formula) {
  const buffer<unsigned long long> first(std::vector{~0ULL});
  find_first_difference<<<blocks, threads>>>(items.data(), items.bytes() / sizeof(T), formula, first.data());
  require(first.value() == ~0ULL, "item " + std::to_string(first.value()) + " is wrong");
  items.check_guards();
}

// With scratch of its own, which has guards.
void run(const char* name, sort_call& call) {
  const subject& sort = subject_named(name);
  const raw_buffer storage(scratch_needed(sort, call), 0, true);
  call.give(scratch{storage.address(), storage.bytes()});
  check(sort.call(call));
  storage.check_guards();
}

CASE(sort_large, the_largest_32_bit_count) {
  needs_gpu_with(4 * two_to_32);
  const buffer<std::uint8_t> keys(UINT32_MAX), sorted(UINT32_MAX);
  fill(keys, [] __device__(std::uint64_t i) { return 255 - i % 256; });
  check(lockstep::sort_keys(keys.data(), sorted.data(), std::uint32_t{UINT32_MAX}));
  require_formula(sorted, [] __device__(std::uint64_t j) { return (j + 1) >> 24; });
}

// Multiplying by a prime above n permutes the numbers below n.
CASE(sort_large, in_place_above_4_gibibytes) {
  constexpr std::uint64_t n = two_to_32 / 4 + 4097;
  needs_gpu_with(14 * n);
  const buffer<std::uint32_t> keys(n, {1});
  fill(keys, [] __device__(std::uint64_t i) { return i * 2'654'435'761 % n; });
  sort_call call{.keys = {keys.data(), keys.data()}, .n = std::int64_t{n}};
  run("u32_keys", call);
  require_formula(keys, [] __device__(std::uint64_t j) { return j; });
}

CASE(sort_large, two_passes_between_double_buffers_above_2_to_32_items) {
  constexpr std::uint64_t copies = 65'539, n = copies << 16;
  needs_gpu_with(5 * n);
  const buffer<std::uint16_t> first(n), second(n);
  fill(first, [] __device__(std::uint64_t i) { return i * 40'503 + (i >> 16); });
  sort_call call{.keys = {first.data(), second.data()},
                 .double_buffers = true,
                 .options = {.descending = true},
                 .n = std::int64_t{n}};
  run("u16_keys", call);
  require_formula(call.key_selector == 0 ? first : second,
                  [] __device__(std::uint64_t j) { return 65'535 - j / copies; });
}

__device__ std::uint64_t scrambled(std::uint64_t index) { return index * 0x9e3779b97f4a7c15U >> 56; }

// One key in every `period` is small. The rest are equal, and more than a 32-bit counter holds.
CASE(sort_large, stable_with_a_deferred_count_and_2_to_32_equal_keys) {
  constexpr std::uint64_t period = 1 << 20, few = 4100, n = period * few;
  needs_gpu_with(7 * n);
  const buffer<std::uint8_t> keys(n), values(n), sorted_keys(n), sorted_values(n);
  const buffer<std::uint64_t> count(std::vector{n});
  fill(keys, [] __device__(std::uint64_t i) { return i % period == 0 ? 3 : 200; });
  fill(values, [] __device__(std::uint64_t i) { return scrambled(i); });
  sort_call call{.keys = {keys.data(), sorted_keys.data()},
                 .values = {values.data(), sorted_values.data()},
                 .n = wide_count{count.data(), n}};
  run("u8_with_1_byte", call);
  require_formula(sorted_keys, [] __device__(std::uint64_t j) { return j < few ? 3 : 200; });
  require_formula(sorted_values, [] __device__(std::uint64_t j) {
    return scrambled(j < few ? j * period : j - few + (j - few) / (period - 1) + 1);
  });
}

}  // namespace
}  // namespace lockstep::testing
