#include "common/sums/oracles.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "common/untimed.hpp"

namespace lockstep::experiments {
namespace {

constexpr unsigned summing_blocks = 512;
constexpr std::size_t columns = std::size_t{summing_blocks} * threads;

template <class T>
__global__ void add_columns(const T* items, std::size_t count, T* sums) {
  const std::size_t column = blockIdx.x * threads + threadIdx.x;
  T sum{};
  for (std::size_t i = column; i < count; i += columns) sum += items[i];
  sums[column] = sum;
}

// A double's significand is cut in two, so that 2^35 halves add up in a 64-bit integer.
constexpr int half_bits = 27;
constexpr int exponents = 2048;
constexpr int bins = 2 * exponents;

// Bin 2e counts the lower halves of the items with exponent field e, and bin 2e + 1 the upper, in two's complement.
template <class T>
__global__ void add_by_exponent(const T* items, std::size_t count, unsigned long long* totals) {
  __shared__ unsigned long long block_totals[bins];
  for (int bin = threadIdx.x; bin < bins; bin += threads) block_totals[bin] = 0;
  __syncthreads();
  for (std::size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += columns) {
    const long long bits = __double_as_longlong(items[i]);
    const int field = static_cast<int>(bits >> 52) & (exponents - 1);
    const long long significand = (bits & ((1LL << 52) - 1)) | (field != 0 ? 1LL << 52 : 0);
    const long long sign = bits < 0 ? -1 : 1;
    atomicAdd(&block_totals[2 * field], sign * (significand % (1 << half_bits)));
    atomicAdd(&block_totals[2 * field + 1], sign * (significand >> half_bits));
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += threads) atomicAdd(&totals[bin], block_totals[bin]);
}

}  // namespace

template <class T>
std::vector<T> column_sums(harness::workspace& memory, const T* items, std::size_t count) {
  T* sums = memory.buffer<T>("column sums", columns);
  add_columns<<<summing_blocks, threads, 0, memory.stream()>>>(items, count, sums);
  harness::throw_on_error(cudaGetLastError());
  return memory.download(sums, columns);
}

template <std::floating_point T>
std::vector<double> exact_terms(harness::workspace& memory, const T* items, std::size_t count) {
  auto* device_totals = memory.buffer<unsigned long long>("totals by exponent", bins);
  harness::throw_on_error(cudaMemsetAsync(device_totals, 0, bins * sizeof(*device_totals), memory.stream()));
  add_by_exponent<<<summing_blocks, threads, 0, memory.stream()>>>(items, count, device_totals);
  harness::throw_on_error(cudaGetLastError());
  const std::vector<unsigned long long> totals = memory.download(device_totals, bins);

  std::vector<double> terms;
  for (int bin = 0; bin < bins; ++bin) {
    const auto total = static_cast<std::int64_t>(totals[bin]);
    const int unit = std::max(bin / 2, 1) - 1075 + bin % 2 * half_bits;
    // A total has more bits than a double, so it too goes in two parts.
    const std::int64_t lower = total % (std::int64_t{1} << 32);
    terms.push_back(std::ldexp(static_cast<double>(lower), unit));
    terms.push_back(std::ldexp(static_cast<double>(total - lower), unit));
  }
  return terms;
}

template std::vector<std::uint8_t> column_sums(harness::workspace&, const std::uint8_t*, std::size_t);
template std::vector<std::uint16_t> column_sums(harness::workspace&, const std::uint16_t*, std::size_t);
template std::vector<std::uint32_t> column_sums(harness::workspace&, const std::uint32_t*, std::size_t);
template std::vector<std::uint64_t> column_sums(harness::workspace&, const std::uint64_t*, std::size_t);
template std::vector<__uint128_t> column_sums(harness::workspace&, const __uint128_t*, std::size_t);
template std::vector<float> column_sums(harness::workspace&, const float*, std::size_t);
template std::vector<double> column_sums(harness::workspace&, const double*, std::size_t);
template std::vector<double> exact_terms(harness::workspace&, const float*, std::size_t);
template std::vector<double> exact_terms(harness::workspace&, const double*, std::size_t);

}  // namespace lockstep::experiments
