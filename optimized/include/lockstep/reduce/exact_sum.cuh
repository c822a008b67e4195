// The exact floating-point sum behind determinism::gpu_to_gpu, as a long (Kulisch) accumulator.
//
// The fixed-point accumulator is too slow to take every item, so each thread keeps an exact running sum in front of it:
// bins by exponent for floats, and a double-double for wider items. The kernel has three phases:
//   1. Read: each thread adds its items, and the block merges the threads' sums in shared memory.
//   2. Merge: each block adds its digits to a global sum with integer atomics.
//   3. Round: the last block to arrive rounds that sum once.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/call/settings.cuh>
#include <lockstep/common/block.cuh>
#include <lockstep/common/iterators.cuh>
#include <lockstep/common/operators.cuh>
#include <lockstep/common/outputs.cuh>
#include <lockstep/reduce/fixed_point.cuh>
#include <lockstep/reduce/input.cuh>

namespace lockstep::detail {

template <class T>
concept fits_float = number<T> && (sizeof(T) < 4 || std::is_same_v<T, float>);

// Calls add(double) with parts that sum to the value exactly.
template <number T, class Add>
__device__ void split_into_doubles(T value, Add add) {
  if constexpr (fits_float<T>) {
    add(widen(convert<float>(value)));
  } else if constexpr (floating<T> || sizeof(T) == 4) {
    add(static_cast<double>(value));
  } else {
    double scale = 1;
    for (unsigned part = 1; part < sizeof(T) / 4; ++part, value >>= 32, scale *= 0x1p32) {
      add(static_cast<std::uint32_t>(value) * scale);
    }
    add(static_cast<double>(static_cast<std::int64_t>(value)) * scale);
  }
}

// Each thread has one double for each range of 16 float exponents. Measured in its bin's unit, an item is an integer
// below 2^39, so thousands of additions are exact. Infinities and NaNs propagate by ordinary IEEE addition. The speed
// does not depend on the data.
template <int Threads>
class float_bins {
  static constexpr int bins = 16;
  static constexpr int unit_of_first_bin = float_format<float>::least_exponent - 1;
  // Bins are spilled this often, so that a bin's sum over 1,024 threads fits an int64: 2^39 * 2^13 * 2^10 = 2^62.
  static constexpr int additions_per_spill = 1 << 13;

 public:
  struct storage {
    double bin[bins][Threads];
  };

  __device__ float_bins(storage& shared, fixed_accumulator& total) : shared_(shared), total_(total) {
#pragma unroll
    for (auto& bin : shared_.bin) bin[threadIdx.x] = 0;
  }

  // Spills the bins if `items` more calls of add() could make them inexact.
  __device__ void reserve(int items) {
    additions_left_ -= items;
    if (additions_left_ >= 0) return;
    additions_left_ = additions_per_spill - items;
#pragma unroll 1
    for (auto& bin : shared_.bin) {
      total_.add(bin[threadIdx.x]);
      bin[threadIdx.x] = 0;
    }
  }

  template <class T>
  __device__ void add(T item) {
    const auto value = convert<float>(item);
    shared_.bin[from_bits<std::uint32_t>(value) >> 27 & 15][threadIdx.x] += widen(value);
  }

  // Called by the whole block. A warp sums each bin across threads as integers.
  __device__ void finish() {
    __syncthreads();
    for (int bin = warp::index(); bin < bins; bin += Threads / 32) {
      const int unit = unit_of_first_bin + 16 * bin;
      const auto to_units = from_bits<double>(static_cast<std::uint64_t>(1023 - unit) << 52);
      std::int64_t sum = 0;
      for (int thread = warp::lane(); thread < Threads; thread += 32) {
        const double value = shared_.bin[bin][thread];
        if (value - value == 0) {
          sum += static_cast<std::int64_t>(value * to_units);
        } else {
          total_.add(value);
        }
      }
      plus add;
      sum = warp::reduce(words_of<std::int64_t>::from(sum), 32, add).value();
      if (warp::lane() == 0 && sum != 0) {
        total_.add(sum < 0, static_cast<std::uint64_t>(sum < 0 ? -sum : sum), unit - fixed_exponent);
      }
    }
  }

 private:
  storage& shared_;
  fixed_accumulator& total_;
  int additions_left_ = additions_per_spill;
};

// Knuth's two-sum. The intrinsics keep the compiler from fusing a caller's multiplication into the additions.
__device__ inline double add_with_error(double& sum, double value) {
  const double before = sum;
  sum = __dadd_rn(before, value);
  const double taken = sum - before;
  return (before - (sum - taken)) + __dadd_rn(value, -taken);
}

// Adds to high + low exactly, and calls spill(double) with what the two cannot hold.
template <class Spill>
__device__ void add_to_pair(double& high, double& low, double value, Spill spill) {
  double new_high = high, new_low = low;
  double lost = add_with_error(new_low, add_with_error(new_high, value));
  if (lost != 0) {
    // The error is NaN if the value is not finite or a sum overflowed. The pair is then left as it was, and the value
    // is spilled.
    if (lost - lost != 0) new_high = high, new_low = low, lost = value;
    spill(lost);
  }
  high = new_high;
  low = new_low;
}

// A double-double sum: `low_` collects the rounding errors of `high_`. The errors of `low_` are spilled to the
// accumulator, which almost never happens while a thread's items span fewer than about 40 binades.
class double_pair {
 public:
  struct storage {};

  __device__ double_pair(storage& /*shared*/, fixed_accumulator& total) : total_(total) {}

  __device__ void reserve(int /*items*/) {}

  template <class T>
  __device__ void add(T item) {
    split_into_doubles(item,
                       [&](double value) { add_to_pair(high_, low_, value, [&](double lost) { total_.add(lost); }); });
  }

  // Called by the whole block. Each warp merges its lanes first, since their atomics would all contend for the same
  // digits.
  __device__ void finish() {
#pragma unroll 1
    for (int distance = 16; distance > 0; distance /= 2) {
      const double high = __shfl_down_sync(all_lanes, high_, distance),
                   low = __shfl_down_sync(all_lanes, low_, distance);
#pragma unroll 1
      for (int part = 0; part < 2 && warp::lane() < distance; ++part) add(part == 0 ? high : low);
    }
#pragma unroll 1
    for (int part = 0; part < 2 && warp::lane() == 0; ++part) total_.add(part == 0 ? high_ : low_);
  }

 private:
  fixed_accumulator& total_;
  double high_ = 0, low_ = 0;
};

// `Addend` is what `transform` returns, and `Result` the format that the sum is rounded to.
template <class Addend, class Result, class Transform, class Output, class Init>
struct exact_reducer {
  using addend = Addend;
  using result = Result;
  Transform transform;
  Output output;
  Init init;
};

// The sum of all blocks, in scratch.
struct exact_global_sum {
  std::int64_t digit[fixed_digits];
  unsigned specials, arrivals;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Reducer, int Threads>
struct exact_shared {
  using front_end = std::conditional_t<fits_float<typename Reducer::addend>, float_bins<Threads>, double_pair>;
  typename front_end::storage front;
  fixed_accumulator sum;
  fixed_total total;
};

template <class GlobalSum>
__global__ void clear_global_sum_kernel(GlobalSum* global_sum) {
  simt::let_next_kernel_start();
  for (unsigned i = threadIdx.x; i < fixed_digits; i += blockDim.x) global_sum->digit[i] = 0;
  if (threadIdx.x == 0) global_sum->specials = global_sum->arrivals = 0;
}

template <class Tuned, class Input, class Count, class Reducer>
__global__ void __launch_bounds__(Tuned::policy.threads,
                                  resident_blocks_bound(Tuned::policy.threads, Tuned::policy.blocks_per_multiprocessor))
    exact_sum_kernel(Input input, Count count, Reducer reducer, exact_global_sum* global_sum) {
  constexpr reduce_policy policy = Tuned::policy;

  using item = value_t<Input>;
  auto& shared = simt::shared<exact_shared<Reducer, policy.threads>>();
  const int thread = static_cast<int>(threadIdx.x);

  const std::int64_t n = count.read();
  grid_stride_input<Input, policy, true> share(input, n, static_cast<int>(gridDim.x));
  const int blocks = share.blocks();
  if (static_cast<int>(blockIdx.x) >= blocks) return;

  for (int i = thread; i < fixed_accumulator::places; i += policy.threads) {
    shared.sum.magnitude[0][i] = shared.sum.magnitude[1][i] = 0;
  }
  if (thread == 0) shared.sum.specials = 0, shared.total.low = fixed_digits, shared.total.high = 0;
  __syncthreads();

  // 1. Read.
  typename exact_shared<Reducer, policy.threads>::front_end mine(shared.front, shared.sum);
  const auto add = [&](item each) {
    static_assert(std::is_same_v<std::decay_t<decltype(reducer.transform(each))>, typename Reducer::addend>,
                  "lockstep: host code cannot see what this __device__ lambda returns; state it with `-> type`");
    mine.add(reducer.transform(each));
  };
  share.for_each([&]<class Items>(Items& items, std::int64_t /*index*/) {
    if constexpr (std::is_same_v<Items, item>) {
      mine.reserve(1);
      add(items);
    } else {
      mine.reserve(Items::size);
#pragma unroll
      for (int i = 0; i < Items::size; ++i) add(items[i]);
    }
  });
  mine.finish();
  if (blockIdx.x == 0 && thread == 0) split_into_doubles(reducer.init, [&](double part) { shared.sum.add(part); });
  __syncthreads();

  // 2. Merge. Integer additions commute, so the order of arrival does not matter. Only the last block to arrive
  // continues.
  simt::wait_for_previous_kernel();
  if (blocks > 1) {
    for (int i = thread; i < fixed_digits; i += policy.threads) {
      if (shared.sum.digit(i) != 0) simt::atomic_add(&global_sum->digit[i], shared.sum.digit(i));
    }
    if (thread == 0 && shared.sum.specials != 0) simt::atomic_or(&global_sum->specials, shared.sum.specials);
    __syncthreads();
    const bool last = thread == 0 && simt::atomic_add<simt::order::acq_rel>(&global_sum->arrivals, 1) + 1 ==
                                         static_cast<unsigned>(blocks);
    if (__syncthreads_or(last) == 0) return;
  }

  // 3. Round. One thread does this serially, so the others first find the range of digits that are not zero.
  const unsigned specials = blocks > 1 ? simt::atomic_load(&global_sum->specials) : shared.sum.specials;
  for (int i = thread; i < fixed_digits; i += policy.threads) {
    shared.total.digit[i] = blocks > 1 ? simt::atomic_load(&global_sum->digit[i]) : shared.sum.digit(i);
    if (shared.total.digit[i] != 0) atomicMin(&shared.total.low, i), atomicMax(&shared.total.high, i);
  }
  __syncthreads();
  if (thread == 0) write_result(reducer.output, shared.total.template round<typename Reducer::result>(specials));
}

template <reduce_policy Policy, class Input, class Reducer>
class exact_sum_launcher {
 public:
  exact_sum_launcher(std::int64_t tiles, int wave)
      : blocks_(static_cast<unsigned>(smaller<std::int64_t>(tiles, wave))) {}

  [[nodiscard]] std::size_t scratch_bytes() const { return blocks_ == 1 ? 0 : sizeof(exact_global_sum); }

  // The summing kernel is a programmatic dependent launch. It overlaps the clearing kernel, and waits for it only
  // before the merge.
  template <class Count>
  status launch(Input input, Count count, const Reducer& reducer, void* scratch, cudaStream_t stream) const {
    auto* global_sum = static_cast<exact_global_sum*>(scratch);
    if (blocks_ > 1) {
      LOCKSTEP_DETAIL_TRY(
          simt::launch(clear_global_sum_kernel<exact_global_sum>, {.block = 96, .stream = stream}, global_sum));
    }
    return simt::launch(exact_sum_kernel<tuned<Policy>, Input, Count, Reducer>,
                        {.grid = blocks_,
                         .block = Policy.threads,
                         .shared_bytes = sizeof(exact_shared<Reducer, Policy.threads>),
                         .stream = stream,
                         .dependent = blocks_ > 1},
                        input, count, reducer, global_sum);
  }

 private:
  unsigned blocks_;
};

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
