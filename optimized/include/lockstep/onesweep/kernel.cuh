// Onesweep (Adinets and Merrill), an LSD radix sort with decoupled look-back, as one launch of persistent blocks:
//   1. Histogram: count the digits of all passes.
//   2. Drop the passes in which all keys have the same digit.
//   3. For each remaining pass, rank and scatter the tiles (tile.cuh). A final copy may follow (route.cuh).
// Blocks take all this work from one numbered list (work_list.cuh). A deferred count sets the length of that list, and
// not the grid size.
#pragma once

#include <cstdint>

#include <lockstep/call/count.cuh>
#include <lockstep/onesweep/counting.cuh>
#include <lockstep/onesweep/histogram.cuh>
#include <lockstep/onesweep/job.cuh>
#include <lockstep/onesweep/one_block.cuh>
#include <lockstep/onesweep/route.cuh>
#include <lockstep/onesweep/tile.cuh>
#include <lockstep/onesweep/work_list.cuh>

namespace lockstep::detail {
inline namespace LOCKSTEP_DETAIL_BUILD {

template <int Threads, sort_ranking Method, int Slots, bool SavesDigits, class Job>
class sorting_block {
  using counters_type = onesweep_counters<Job::max_passes>;
  using shared_type = sort_shared<Threads, Job::max_passes>;

 public:
  __device__ sorting_block(Job& job, std::int64_t n, sort_shape shape, onesweep_tables<Job::max_passes>* tables,
                           std::uint64_t (*records)[digit_values])
      : job_(job),
        counters_(tables->counters),
        reports_(tables->reports),
        shared_(simt::shared<shared_type>()),
        work_(counters_.tickets, shared_.ticket),
        ring_{records, counters_.finished},
        tiles_(tiles_for(n, shape, gridDim.x)),
        shape_(shape),
        // The histogram's chunks are at most 2^30 keys, so that their counts fit 32 bits.
        chunks_(larger(smaller(tiles_.count, static_cast<int>(gridDim.x)), static_cast<int>(n >> 30) + 1)) {}

  __device__ void run() {
    if (static_cast<int>(blockIdx.x) >= tiles_.count) return;
    for (int pass = static_cast<int>(threadIdx.x); pass < Job::max_passes; pass += Threads) {
      shared_.has_one_digit[pass] = false;
    }
    if (threadIdx.x == 0) shared_.seen = {};
    // While the previous kernel clears the counters, prefetch a tile. In a short sort, this block reads it first.
    const tile_range own = tiles_[static_cast<int>(blockIdx.x)];
    prefetch(job_.keys, sort_buffer::input, own.first, own.size);
    if (tiles_.count <= static_cast<int>(gridDim.x)) prefetch(job_.values, sort_buffer::input, own.first, own.size);
    shared_.prepare_copies();
    simt::wait_for_previous_kernel();

    work_.request_ticket();
    if (shape_.presorted_blocks > 0 && was_presorted(reports_, shape_.presorted_blocks)) return;
    // 1. Histogram.
    std::uint64_t ticket = work_.take(), first_ticket = chunks_;
    if (ticket < first_ticket && threadIdx.x == 0) simt::atomic_add(&counters_.counting_blocks, 1U);
    for (; ticket < first_ticket; ticket = work_.take()) count_chunk(static_cast<int>(ticket));
    work_.report();
    work_.wait_for_tickets_below(first_ticket);

    // 2 and 3. Choose the passes, and run them.
    const seen_bits seen = SavesDigits || Job::may_pack_values ? counters_.seen.value() : seen_bits{};
    const std::uint32_t running = counters_.counting_blocks;
    const sort_route route(find_passes(), job_.io);
    const bool has_narrow_keys = are_narrow(seen, route);
    // A copy stages whole keys, which would not fit the larger tiles.
    if (SavesDigits && has_narrow_keys && !route.ends_with_copy()) shape_.largest_tile = shape_.largest_tile_of_digits;
    // Beside another kernel only some blocks run. Tiles for the whole grid would then end in a nearly empty wave.
    const bool are_few = running < static_cast<std::uint32_t>(chunks_);
    if (are_few || SavesDigits) tiles_ = tiles_for(tiles_.items, shape_, are_few ? running : gridDim.x);
    for (int step = 0, pass = 0; step < route.steps(); ++step, ++pass, first_ticket += tiles_.count) {
      while (pass < job_.range.passes() && shared_.has_one_digit[pass]) ++pass;
      if (ticket >= first_ticket + tiles_.count) continue;
      const sort_step what{step,
                           pass,
                           route.source(step),
                           route.target(step),
                           first_ticket,
                           job_.io.keys_are_wanted || !route.is_last_pass(step),
                           route.only_copies(step) ? 0 : find_digit_start(pass),
                           route.is_last_pass(step),
                           seen.ones};
      if (step > 0) work_.wait_for_tickets_below(first_ticket);
      if (!route.only_copies(step) && (handles_skew ? is_skewed(pass) : has_narrow_keys)) {
        ticket = move_tiles<special_pass>(what, ticket, false);
      } else {
        ticket = move_tiles<pass_kind::plain>(what, ticket, route.only_copies(step));
      }
      if (step + 1 < route.steps()) work_.report();
    }
  }

 private:
  // For 32-bit keys without values, ranking is most of the work, so a second copy of the code for skewed digits pays
  // off.
  static constexpr bool handles_skew =
      Job::moves_keys_as_entries && Job::key_bytes == 4 && Method != sort_ranking::ballot;
  static constexpr pass_kind special_pass = handles_skew           ? pass_kind::skewed
                                            : SavesDigits          ? pass_kind::saved_digits
                                            : Job::may_pack_values ? pass_kind::packed
                                                                   : pass_kind::plain;

  // The 8-bit counting sort only writes, so it has nothing to stagger.
  __device__ static tiling tiles_for(std::int64_t n, const sort_shape& shape, unsigned blocks) {
    return {n, shape.smallest_tile(), shape.largest_tile, static_cast<int>(blocks), !Job::only_counts};
  }

  // Packing needs only the keys' upper words, and a second pass. The rest would cost a small sort a microsecond.
  [[nodiscard]] __device__ bool needs_seen_word(int word) const {
    return SavesDigits || (Job::may_pack_values && word % 2 == 1 && job_.range.passes() > 1);
  }

  // Whether so few of the keys' bits vary that a packed pass, or one by saved digits, can rebuild them.
  [[nodiscard]] __device__ bool are_narrow(seen_bits seen, const sort_route& route) const {
    if constexpr (SavesDigits) {
      const digit_window window = job_.range.window(0);
      return !job_.io.keys_are_wanted || (seen.varying() & ~(std::uint64_t{window.mask} << window.shift)) == 0;
    } else {
      return Job::may_pack_values && seen.varying() >> 32 == 0 && !route.is_last_pass(0);
    }
  }

  // Processes tiles until the block's ticket belongs to a later step, and returns that ticket.
  template <pass_kind Kind>
  __device__ std::uint64_t move_tiles(const sort_step& what, std::uint64_t ticket, bool only_copies) {
    tile_mover<Threads, Method, Slots, Kind, Job> mover(job_, what, tiles_, shape_, work_, ring_);
    for (; ticket < what.first_ticket + tiles_.count; ticket = work_.take()) {
      const tile_range tile = tiles_[static_cast<int>(ticket - what.first_ticket)];
      if (only_copies) {
        mover.copy(tile);
      } else {
        mover.sort(tile);
      }
      work_.mark_done();
    }
    // The look-back slot must be released before the block reports its tiles done. After the report, the next step may
    // use the slot, and a late release would overwrite its tag.
    mover.release_slot();
    __syncthreads();
    return ticket;
  }

  // Whether some digit has between an eighth and a half of the keys, so that several may be frequent. The skewed
  // variant pays off only with several waves of tiles.
  __device__ bool is_skewed(int pass) {
    if (tiles_.count <= chunks_) return false;
    const auto keys = static_cast<std::int64_t>(owns_digit() ? counters_.totals[pass][threadIdx.x] : 0);
    return block::any(8 * keys > tiles_.items && 2 * keys < tiles_.items);
  }

  __device__ void count_chunk(int chunk) {
    // Clear the look-back slots. Tiling again adds at most a wave, and keeps the mean tile at least the smallest.
    const int slots = smaller(tiles_.count + static_cast<int>(gridDim.x), Slots);
    for (int slot = chunk; slot < slots && std::int64_t{slot} * shape_.smallest_tile() < tiles_.items && owns_digit();
         slot += chunks_) {
      ring_.record[slot][threadIdx.x] = 0;
    }

    // Chunks are whole cache lines long.
    const std::int64_t each = divide_up<std::int64_t>(tiles_.items, chunks_ * 128) * 128,
                       first = smaller(each * chunk, tiles_.items);
    count_digits<Threads, SavesDigits>(
        job_, first, static_cast<int>(smaller(each, tiles_.items - first)), shape_,
        [&](seen_bits seen) {
          work_.request_ticket();
#pragma unroll
          for (int i = 0; i < words_of<seen_bits>::count; ++i) {
            if (!needs_seen_word(i)) continue;
            const std::uint32_t of_warp = warp::reduce_or_word(words_of<seen_bits>::from(seen).word[i]);
            if (warp::lane() == 0) atomicOr(&shared_.seen.word[i], of_warp);
          }
        },
        [&](int pass, int digit, std::uint32_t count) { simt::atomic_add(&counters_.totals[pass][digit], count); });
    if (block::thread() < words_of<seen_bits>::count && needs_seen_word(block::thread()))
      simt::atomic_or(&counters_.seen.word[threadIdx.x], shared_.seen.word[threadIdx.x]);
    fence_shared_for_copies();
    work_.mark_done();
  }

  // Flags the passes in which all keys have the same digit, which would move nothing. Returns the number of other
  // passes.
  __device__ int find_passes() {
    for (int bin = static_cast<int>(threadIdx.x); bin < job_.range.passes() * digit_values; bin += Threads) {
      const int pass = bin / digit_values;
      if (counters_.totals[pass][bin % digit_values] == static_cast<std::uint64_t>(tiles_.items))
        shared_.has_one_digit[pass] = true;
    }
    __syncthreads();
    int passes = 0;
    for (int pass = 0; pass < job_.range.passes(); ++pass) passes += shared_.has_one_digit[pass] ? 0 : 1;
    return passes;
  }

  __device__ std::int64_t find_digit_start(int pass) {
    return static_cast<std::int64_t>(
        exclusive_sum_over_digits(owns_digit() ? counters_.totals[pass][threadIdx.x] : 0, shared_.warp_totals));
  }

  Job& job_;
  counters_type& counters_;
  const presorted_reports& reports_;
  shared_type& shared_;
  work_list<Threads> work_;
  look_back_ring ring_;
  tiling tiles_;
  sort_shape shape_;
  int chunks_;
};

template <int Threads, sort_ranking Method, int Slots, bool SavesDigits, class Job, class Count>
__global__ void __launch_bounds__(Threads, 1024 / Threads)
    onesweep_kernel(Job job, Count count, sort_shape shape, onesweep_tables<Job::max_passes>* tables,
                    std::uint64_t (*records)[digit_values]) {
  const std::int64_t n = count.read();
  if (n > shape.max_without_tiles())
    return sorting_block<Threads, Method, Slots, SavesDigits, Job>(job, n, shape, tables, records).run();
  if (blockIdx.x > 0) return;
  if constexpr (Job::only_counts) {
    count_in_one_block<Threads>(job, static_cast<int>(n), shape);
  } else if (n > shape.skipped_items) {
    sort_in_one_block<Threads, Method>(job, static_cast<int>(n));
  }
  // Later work may reuse the scratch, or read the result, so this kernel must not end before the earlier ones.
  simt::wait_for_previous_kernel();
}

inline constexpr int presorted_threads = 512;

// Clears the global counters and checks for sorted input. It skips counts that need no tiles, since whatever sorts
// those may be running at the same time.
template <class Job, class Input, class Count>
__global__ void __launch_bounds__(presorted_threads)
    clear_and_check_order_kernel(Job job, Input input, Count count, int max_without_tiles, uint4* counters,
                                 int counter_words) {
  simt::let_next_kernel_start();
  if (const std::int64_t n = count.read(); n > max_without_tiles) {
    if (blockIdx.x == 0) {
      for (int i = block::thread(); i < counter_words; i += presorted_threads) counters[i] = uint4{};
    }
    presorted_check<Job, Input>(job, input, static_cast<std::uint32_t>(n)).run(blockIdx.x);
  }
  simt::wait_for_previous_kernel();  // so that the sort does not end before the one-level sample sort
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
