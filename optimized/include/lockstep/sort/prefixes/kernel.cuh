// Sorting millions of even 32- or 64-bit numbers that have no values, from a cooperative launch. Nothing tells equal
// keys apart, so no step has to keep an order:
//   1. a sample gives the plan, which maps each key to one of up to 65,536 prefixes, and the prefixes are counted;
//   2. two passes move the keys' codes, by the prefix's upper digit and then by its lower one;
//   3. in the next launch, the blocks sort groups of prefixes where they lie.
// Keys that are not even may be tallied instead, which spares a launch and a sample. If another path would be quicker
// than both, the kernel only clears the stable path's board.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include <lockstep/sort/codes.cuh>
#include <lockstep/sort/prefixes/counting.cuh>
#include <lockstep/sort/prefixes/listing.cuh>
#include <lockstep/sort/prefixes/scatter.cuh>
#include <lockstep/sort/presorted.cuh>
#include <lockstep/sort/tally/counting.cuh>

namespace lockstep::detail {

template <class Job, class Coder>
class prefix_block {
  using code = typename Coder::code;
  using shared_type = prefix_shared<code>;

 public:
  __device__ prefix_block(Job& job, const Coder& coder, std::uint32_t n, const prefix_shape& shape,
                          const prefix_scratch<code>& scratch)
      : job_(job),
        coder_(coder),
        n_(n),
        shape_(shape),
        scratch_(scratch),
        board_(*scratch.board),
        shared_(simt::shared<shared_type>()) {}

  // All blocks get the same answer. Without success nothing has been written but scratch and the spare place.
  __device__ sort_outcome try_to_sort(const tally_shape& tally, const tally_scratch<code>& tally_parts) {
    const auto sampled = job_.keys.input[sampled_place(n_, threadIdx.x)];
    const key_reader<typename Job::digits_type> read{job_.digits.map, 0, ~code{0}};
    const code differing = warp::any_bits(read(sampled) ^ read(job_.keys.input[0]));
    if (warp::lane() == 0) shared_.differing[warp::index()] = differing;
    const bool is_in_no_order = block::any(is_jumbled(read(sampled)));
    const int passes = passes_over(warp::any_bits(shared_.differing[warp::lane()]));
    if (!is_in_no_order && passes >= least_passes_to_look &&
        presorted_keys(job_, read, n_).try_to_sort(scratch_.zeros.reports))
      return {.is_sorted = true};

    if (shape_.is_forced || (passes >= 4 && !tally.is_forced)) {
      const prefix_plan<code> plan = plan_prefixes(coder_.encode(sampled.unit[0]), n_, shape_);
      if (plan.prefixes > 0) return follow(plan);
      if (shape_.is_forced) return {};
    }
    return tallying_block<Coder>(coder_, n_, tally, tally_parts)
        .try_to_count(sampled.unit[0], passes, input(), spare(), !job_.places.input_is_result);
  }

 private:
  __device__ sort_outcome follow(const prefix_plan<code>& plan) {
    if (threadIdx.x == 0) shared_.plan = plan;
    if (threadIdx.x == 0 && blockIdx.x == 0) *scratch_.plan = plan;
    if (warp::index() == 0) bulk_copy::prepare(shared_.copying);
    count_prefixes(input(), n_, coder_, plan, shape_.most_in_group, board_);
    const bool mixes_zeros = Coder::is_float && board_.zeros.are_mixed();
    if (board_.overflows != 0 || (mixes_zeros && job_.places.input_is_result)) return {};
    if (mixes_zeros) place_zeros();

#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
      if (pass > 0) {
        cooperative_groups::this_grid().sync();
        show_writes_to_copies();
      }
      scatter(pass > 0);
    }
    return {
        .is_sorted = true, .has_groups = true, .has_zeros = Coder::is_float && board_.zeros.are_mixed(), .items = n_};
  }

  __device__ void place_zeros() {
    zero_count<Coder> zeros;
    for_each_key_of_warp(input(), n_, coder_.decode(~code{0}), [&](code key) { zeros.see(coder_, key); });
    zeros.report(board_.zeros, scratch_.zeros, shared_.warp_totals);
    cooperative_groups::this_grid().sync();
    zeros.note_place(board_.zeros, scratch_.zeros);
  }

  [[nodiscard]] __device__ const code* input() const { return reinterpret_cast<const code*>(job_.keys.input); }
  [[nodiscard]] __device__ code* result() const { return reinterpret_cast<code*>(job_.keys.result); }
  [[nodiscard]] __device__ code* spare() const { return reinterpret_cast<code*>(job_.keys.spare); }

  // The first pass has one segment, and the second one for each bucket of the first.
  __device__ void scatter(bool is_second) {
    std::uint32_t own_size = threadIdx.x == 0 ? n_ : 0;
    if (is_second) own_size = owns_digit() ? board_.sizes[most_prefixes + threadIdx.x] : 0;
    for_each_piece(own_size, [&](int number, std::uint32_t begin, std::uint32_t end) {
      const std::uint32_t first = is_second ? number * digit_values : most_prefixes;
      const code* source = is_second ? spare() : input();
      prefetch_items(source, begin, static_cast<int>(smaller<std::uint32_t>(end - begin, 65536 / sizeof(code))));
      const std::uint32_t size = board_.sizes[first + threadIdx.x / 4], segment = shared_.segment_begins[number];
      __syncthreads();
      const std::uint32_t start = segment + block::sum_before(threadIdx.x % 4 == 3 ? size : 0, shared_.warp_totals);
      if (is_second && begin == segment) list_groups<code>(first, start, size, shape_.most_in_group, scratch_);
      sector_scatter<Coder>(is_second ? 0 : 1, is_second ? result() : spare(), board_, first, start, size)
          .run(source, is_second ? Coder{} : coder_, begin, end);
    });
  }

  // The blocks share the segments' keys evenly, where to start on a segment costs as much as a tile. A thread that owns
  // a digit gives the size of a segment. Calls visit(its number, begin, end) for this block's piece of each.
  template <class Visit>
  __device__ void for_each_piece(std::uint32_t size, Visit visit) {
    const auto uniform = [](std::uint32_t value) { return __shfl_sync(all_lanes, value, 0); };
    const std::uint32_t work = size > 0 ? size + shared_type::tile_rows * prefix_threads : 0;
    const std::uint32_t begin = block::sum_before(size, shared_.warp_notes),
                        work_end = block::sum_before(work, shared_.warp_totals) + work;
    if (owns_digit()) {
      shared_.segment_begins[threadIdx.x] = begin, shared_.segment_sizes[threadIdx.x] = size;
      shared_.work_ends[threadIdx.x] = work_end;
    }
    __syncthreads();
    const std::uint32_t share = uniform(divide_up(shared_.work_ends[digit_values - 1], gridDim.x)),
                        from = blockIdx.x * share;
#pragma unroll 1
    for (auto number = static_cast<int>(uniform(__syncthreads_count(work_end <= from))); number < digit_values;
         ++number) {
      const std::uint32_t last = shared_.work_ends[number], first = last - shared_.segment_sizes[number];
      const std::uint32_t own_first = larger(first, from), own_last = smaller(last, from + share);
      const std::uint32_t to_place = shared_.segment_begins[number] - first;
      if (own_first < own_last) visit(number, uniform(own_first + to_place), uniform(own_last + to_place));
      if (shared_.work_ends[number] >= smaller(from + share, shared_.work_ends[digit_values - 1])) break;
    }
  }

  Job& job_;
  const Coder& coder_;
  std::uint32_t n_;
  const prefix_shape& shape_;
  const prefix_scratch<code>& scratch_;
  prefix_board& board_;
  shared_type& shared_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Job, class Count, class Coder>
__global__ void __launch_bounds__(prefix_threads, 1)
    prefix_kernel(Job job, Count count, Coder coder, prefix_shape shape, prefix_scratch<typename Coder::code> scratch,
                  tally_shape tally, tally_scratch<typename Coder::code> tally_parts,
                  sort_board<Job::most_passes>* stable_board, prefix_verdict* verdict) {
  simt::let_next_kernel_start();
  const std::int64_t n = count.read();
  auto found = prefix_verdict::untried;
  sort_outcome outcome{};
  if (n >= shape.least_items && n <= shape.most_items) {
    prefix_block<Job, Coder> block(job, coder, static_cast<std::uint32_t>(n), shape, scratch);
    outcome = block.try_to_sort(tally, tally_parts);
    found = outcome.is_sorted ? prefix_verdict::sorted : prefix_verdict::declined;
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) *verdict = found;
  hand_over(*stable_board, outcome);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
