// The tally's last step: runs of the common keys, and the sorted rest between them. The warps work apart.
#pragma once

#include <cstdint>

#include <lockstep/sort/tally/counting.cuh>

namespace lockstep::detail {

template <class Coder>
class merging_block {
  using code = typename Coder::code;

 public:
  // It ends with a barrier.
  __device__ merging_block(const Coder& coder, const tally_list<code>& list, const sort_outcome& outcome,
                           const code* rest, code* result)
      : coder_(coder),
        shared_(simt::shared<tally_shared<code>>()),
        runs_(list.size),
        leaves_zeros_(Coder::is_float && outcome.has_zeros),
        rest_(rest),
        rest_size_(outcome.rest),
        result_(result) {
#pragma unroll 4
    for (std::uint32_t i = threadIdx.x; i <= runs_; i += tally_threads) {
      if (i < runs_) shared_.keys[i] = list.codes[i];
      shared_.words[i] = list.copies_before[i];
    }
    __syncthreads();
  }

  // The warps share the copies evenly, where to find a run's place costs as much as to write 4 KiB.
  __device__ void write_runs() const {
    constexpr std::uint32_t to_find = 4096 / sizeof(code);
    const auto work_before = [&](std::uint32_t run) { return shared_.words[run] + run * to_find; };
    const std::uint32_t share = divide_up(work_before(runs_), 32 * gridDim.x), from = warp_in_grid() * share;
#pragma unroll 1
    for (std::uint32_t run = runs_that([&](std::uint32_t each) { return work_before(each + 1) <= from; });
         run < runs_ && work_before(run) + to_find < from + share; ++run) {
      const std::uint32_t first = larger(work_before(run) + to_find, from),
                          last = smaller(work_before(run + 1), from + share);
      const code key = coder_.decode(shared_.keys[run]);
      if (is_left_out(key)) continue;
      fill(result_ + (rest_below(shared_.keys[run]) + first - (run + 1) * to_find), static_cast<int>(last - first),
           key);
    }
  }

  __device__ void write_rest() const {
    constexpr int rows = warp_stretch<code>::rows;
    const warp_stretch<code> own(rest_size_);
    std::uint32_t lowest = 0;
#pragma unroll 1
    for (std::uint32_t done = 0; own.begin + done < own.end; done += 32 * rows) {
      code keys[rows];
      own.load(rest_, done, coder_.decode(~code{0}), keys);
      own.prefetch(rest_, done + 32 * rows);
      std::uint32_t runs[rows];
#pragma unroll
      for (int k = 0; k < rows; ++k) keys[k] = coder_.encode(keys[k]), runs[k] = lowest;
      // Few runs lie among a batch, and mostly none.
      const code last = __shfl_sync(all_lanes, keys[rows - 1], 31);
      const std::uint32_t highest = runs_that([&](std::uint32_t run) { return shared_.keys[run] < last; });
#pragma unroll 1
      for (std::uint32_t step = first_step(highest - lowest); step > 0; step /= 2) {
#pragma unroll
        for (int k = 0; k < rows; ++k) {
          const std::uint32_t more = smaller(runs[k] + step, highest);
          if (shared_.keys[more - 1] < keys[k]) runs[k] = more;
        }
      }
      lowest = highest;
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        const code key = coder_.decode(keys[k]);
        if (k < own.rows_from(done) && !is_left_out(key))
          result_[own.begin + done + 32 * k + warp::lane() + shared_.words[runs[k]]] = key;
      }
    }
  }

 private:
  [[nodiscard]] __device__ bool is_left_out(code key) const { return leaves_zeros_ && key << 1 == 0; }
  __device__ static std::uint32_t first_step(std::uint32_t runs) {
    return runs > 0 ? 1U << (31 - leading_zeros(runs)) : 0;
  }

  // How many of the first runs pass the test, by bisection.
  template <class Test>
  __device__ std::uint32_t runs_that(Test passes) const {
    std::uint32_t found = 0;
#pragma unroll 1
    for (std::uint32_t step = first_step(runs_); step > 0; step /= 2) {
      if (found + step <= runs_ && passes(found + step - 1)) found += step;
    }
    return found;
  }

  // By a whole warp, which cuts what is left into 32 parts with each trip to memory.
  [[nodiscard]] __device__ std::uint32_t rest_below(code limit) const {
    std::uint32_t found = 0;
#pragma unroll 1
    for (std::uint32_t left = rest_size_; left > 0;) {
      const std::uint32_t part = divide_up(left, 32U), through = (warp::lane() + 1) * part;
      const bool is_below = through <= left && coder_.encode(rest_[found + through - 1]) < limit;
      const std::uint32_t passed = __popc(__ballot_sync(all_lanes, is_below)) * part;
      found += passed, left = smaller(left - passed, part - 1);
    }
    return found;
  }

  __device__ static void fill(code* items, int size, code key) {
    const vector_span span(items, size);
    const auto low = static_cast<std::uint32_t>(key), high = static_cast<std::uint32_t>(key >> (8 * sizeof(code) - 32));
    for (int i = warp::lane(); i < span.vectors; i += 32)
      reinterpret_cast<uint4*>(items + span.head)[i] = {low, high, low, high};
    if (const int loose = span.loose_item(warp::lane()); loose < size) items[loose] = key;
  }

  const Coder& coder_;
  tally_shared<code>& shared_;
  std::uint32_t runs_;
  bool leaves_zeros_;
  const code* rest_;
  std::uint32_t rest_size_;
  code* result_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// It copies the zeros for the prefixes too.
template <class Coder, class Code>
__global__ void __launch_bounds__(tally_threads, 1)
    merge_kernel(const sort_outcome* left, Coder coder, tally_scratch<Code> scratch, const Code* input,
                 const Code* rest, Code* result) {
  simt::wait_for_previous_kernel();
  const sort_outcome outcome = *left;
  if (outcome.has_tally) {
    const merging_block<Coder> block(coder, *scratch.list, outcome, rest, result);
    block.write_runs();
    block.write_rest();
  }
  if (Coder::is_float && outcome.has_zeros) copy_zeros(input, result, outcome.items, scratch.zeros);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
