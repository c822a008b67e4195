// A stable sample sort, as one cooperative launch. Each round splits the segments that are too large for a block:
//   1. the blocks share the segments' items evenly, and each notes and counts the buckets of its pieces;
//   2. each moves its pieces' items to their buckets, and the buckets are listed;
//   3. they draw the buckets that fit a block, and sort each into the result. The others wait for a later round.
// If the stable path would be quicker for these keys, the kernel only clears that path's board. In one kernel the two
// would compete for registers, which slows the stable path by up to 15%.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include <lockstep/sort/partitions/forecast.cuh>
#include <lockstep/sort/partitions/moving.cuh>
#include <lockstep/sort/partitions/splitting.cuh>
#include <lockstep/sort/presorted.cuh>

namespace lockstep::detail {

template <class Job, class Reader>
class partitioning_block {
  using whole = typename Reader::whole;

 public:
  __device__ partitioning_block(Job& job, const Reader& read, const partition_shape& shape,
                                const partition_scratch& scratch)
      : job_(job),
        read_(read),
        shape_(shape),
        scratch_(scratch),
        shared_(simt::shared<partition_shared<whole>>()),
        now_(shared_.progress) {}

  // All blocks that have work get the same answer. Without success nothing has been written but scratch.
  __device__ bool try_to_sort(std::uint32_t n, bool may_look) {
    // Items that fit one block are its first bucket.
    if (n == 0 || (n <= static_cast<std::uint32_t>(shape_.bucket) && blockIdx.x > 0)) return true;
    const auto sampled = job_.keys.input[sampled_place(n, threadIdx.x)], first_key = job_.keys.input[0];
    const bool is_in_no_order = take_first_sample(n, read_(sampled), read_(first_key));
    if (!is_in_no_order && may_look && is_worth_a_look(n) &&
        presorted_keys(job_, read_, n).try_to_sort(scratch_.reports))
      return true;
    if (!expects_gain(n)) return false;
    if (warp::index() == 0) {
      for (copy_barrier& each : shared_.copying) bulk_copy::prepare(each);
    }
    if (speaks_for_grid()) *scratch_.board = partition_board{.seed = static_cast<std::uint32_t>(clock64())};
    do {
      if (shared_.ends[0] > static_cast<std::uint32_t>(shape_.bucket) && !split_segments()) return false;
      finish_buckets();
    } while (begin_next_round());
    return true;
  }

 private:
  __device__ static void meet() {
    cooperative_groups::this_grid().sync();
    if (threadIdx.x == 0) show_writes_to_copies();
  }

  // A smaller share of a round's items would not repay its row of counts.
  [[nodiscard]] __device__ std::uint32_t share_of(std::uint32_t items) const {
    return larger(divide_up(items, gridDim.x), smaller<std::uint32_t>(shape_.tile, 480));
  }

  __device__ static bool speaks_for_grid() { return blockIdx.x == 0 && threadIdx.x == 0; }

  [[nodiscard]] __device__ whole* first_sample() const { return reinterpret_cast<whole*>(shared_.bins); }

  // Sets up the first round too. Returns whether the sample is jumbled. It ends with a barrier.
  __device__ bool take_first_sample(std::uint32_t n, whole sampled, whole first_key) {
    const std::uint32_t share = share_of(n), first = smaller(blockIdx.x * share, n);
    // Every path starts by reading an even share of the keys.
    prefetch(job_.keys, place::input, first, static_cast<int>(smaller(smaller(share, n - first), 16384U)));
    if (threadIdx.x == 0)
      now_ = partition_progress{.segments = 1, .share = share},
      shared_.buckets[0] = shared_.segments[0] = {0, n, place::input, false, 0, most_ways}, shared_.ends[0] = n;

    first_sample()[threadIdx.x] = sampled;
    const whole differing = warp::any_bits(sampled ^ first_key);
    if (warp::lane() == 0) shared_.tree[warp::index()] = differing;
    return block::any(is_jumbled(sampled));
  }

  // Up to one round's items a look costs little, and spares the stable path's fixed costs.
  [[nodiscard]] __device__ bool is_worth_a_look(std::uint32_t n) const {
    if (n <= shape_.one_round()) return n > static_cast<std::uint32_t>(shape_.bucket);
    return passes_over(warp::any_bits(shared_.tree[warp::lane()]) >> read_.lowest_bit) >= least_passes_to_look;
  }

  // Returns false if the stable path will be quicker. It may hold barriers.
  __device__ bool expects_gain(std::uint32_t n) {
    const whole own = first_sample()[threadIdx.x], differing = warp::any_bits(shared_.tree[warp::lane()]);
    const int passes = passes_over(differing >> read_.lowest_bit);

    // Each question costs time, so first ask whether its best answer would do.
    const auto pays = [&](bool is_even, key_texture keys) {
      return shape_.is_forced || partitions_pay(shape_, n, Job::key_bytes + Job::value_bytes, passes, is_even, keys);
    };
    if (!pays(true, {.repeated = 1})) return false;
    if (n <= static_cast<std::uint32_t>(shape_.bucket)) return true;
    const even_split<whole> split = split_evenly(own, n, shape_, true);
    if (!pays(split.ways > 0, {.repeated = 1})) return false;
    if (threadIdx.x == 0) shared_.first_split = split;
    __syncthreads();
    if (n <= shape_.one_round() || shape_.is_forced) return true;
    const key_texture keys = texture_of(first_sample(), differing);
    __syncthreads();
    return pays(split.ways > 0, keys);
  }

  // Steps 1 and 2. It fails only in the first round.
  __device__ bool split_segments() {
    for_each_piece([&](int number, std::uint32_t begin, std::uint32_t end) { count_piece(number, begin, end); });
    fence_shared_for_copies();
    meet();
    if (!move_pieces()) return false;
    // Below, the compiler would let all threads read it while one writes it, and racecheck would report that.
    const std::uint32_t listed_before = now_.listed;
    meet();
    if (has_own_buckets()) return true;
    if (threadIdx.x == partition_threads - 1) {
      const std::uint32_t queued = scratch_.board->queued, listed = scratch_.board->listed,
                          buckets = listed - listed_before;
      shared_.buckets[0] = blockIdx.x < buckets ? scratch_.list[blockIdx.x] : sort_segment{};
      now_.queued = queued, now_.listed = listed, now_.buckets = buckets;
    }
    __syncthreads();
    return true;
  }

  // Returns false if no segment is left.
  __device__ bool begin_next_round() {
    const std::uint32_t taken = now_.taken, segments = smaller<std::uint32_t>(now_.queued - taken, most_ways);
    if (segments == 0) return false;
    sort_segment segment{};
    if (threadIdx.x < segments) segment = scratch_.queue[(taken + threadIdx.x) % shape_.queue_slots];
    const std::uint32_t end = sum_of_lower_digits(segment.size, shared_.digit_warp_totals) + segment.size;
    if (owns_digit()) shared_.segments[threadIdx.x] = segment, shared_.ends[threadIdx.x] = end;
    if (threadIdx.x == most_ways - 1) {
      ++now_.round, now_.taken += segments, now_.segments = segments, now_.share = share_of(end);
      if (blockIdx.x == 0) scratch_.board->tickets[now_.round % 2] = 0;
    }
    __syncthreads();
    return true;
  }

  // Calls visit(the segment's number, begin, end) for this block's part of each.
  template <class Visit>
  __device__ void for_each_piece(Visit visit) {
    const std::uint32_t first = blockIdx.x * now_.share, last = first + now_.share;
    int number = 0;
    for (int step = now_.round > 0 ? most_ways / 2 : 0; step > 0; step /= 2)
      number += shared_.ends[number + step - 1] <= first ? step : 0;
#pragma unroll 1
    for (; number < static_cast<int>(now_.segments) && shared_.ends[number] > first && start_of(number) < last;
         ++number) {
      const std::uint32_t to_place = shared_.segments[number].begin - start_of(number);
      visit(number, larger(first, start_of(number)) + to_place, smaller(last, shared_.ends[number]) + to_place);
    }
  }

  [[nodiscard]] __device__ std::uint32_t start_of(int number) const {
    return shared_.ends[number] - shared_.segments[number].size;
  }

  // The first round's sample is fixed, since no block can have told the others a seed yet.
  __device__ void count_piece(int number, std::uint32_t begin, std::uint32_t end) {
    const sort_segment segment = shared_.segments[number];
    if (segment.is_sorted) return;
    const auto* keys = job_.keys.read(segment.where, [](auto* source) { return source; });
    const std::uint32_t seed = now_.round == 0 ? 0 : scratch_.board->seed + segment.begin;
    const auto sample_key = [&](int i) { return keys[segment.begin + scattered(seed + i, segment.size)]; };
    if (now_.round == 0 && now_.share <= 16384)
      prefetch(job_.values, segment.where, begin, static_cast<int>(end - begin));

    bool is_sorted = false;
    even_split<whole> evenly = now_.round == 0
                                   ? shared_.first_split
                                   : split_evenly(read_(sample_key(threadIdx.x)), segment.size, shape_, false);
    if (evenly.ways > 0) {
      count_buckets(keys, read_, evenly, begin, end, scratch_.digits);
    } else {
      const sampled_split<whole> split(read_, sample_key, segment.size, shape_, now_.round == 0);
      count_buckets(keys, read_, split, begin, end, scratch_.digits);
      is_sorted = owns_digit() && begin == segment.begin && split.holds_one_key();
      evenly.ways = split.ways;
    }
    if (threadIdx.x == 0) shared_.segments[number].ways = static_cast<std::uint16_t>(evenly.ways);
    if (owns_digit())
      scratch_.counts[blockIdx.x + number][threadIdx.x] = shared_.per_digit[threadIdx.x] | (is_sorted ? top_bit : 0);
  }

  struct bucket_counts {
    std::uint32_t total, in_earlier_pieces;
    bool is_sorted;
  };

  // For the threads that own a digit. It holds a barrier.
  __device__ bucket_counts add_up_pieces(int number) {
    const std::uint32_t first = start_of(number) / now_.share, last = (shared_.ends[number] - 1) / now_.share;
    const unsigned column = threadIdx.x % 64, team = threadIdx.x / 64, ways = shared_.segments[number].ways;
    uint4 total{}, earlier{};
#pragma unroll 9
    for (std::uint32_t block = first + team; block <= last && 4 * column < ways; block += 16) {
      const uint4 counts = reinterpret_cast<const uint4*>(scratch_.counts[block + number])[column];
      total = {total.x + counts.x, total.y + counts.y, total.z + counts.z, total.w + counts.w};
      if (block < blockIdx.x) earlier = total;
    }
    reinterpret_cast<uint4*>(shared_.partial_sums[0][team])[column] = total;
    reinterpret_cast<uint4*>(shared_.partial_sums[1][team])[column] = earlier;
    __syncthreads();
    std::uint32_t sums[2]{};
    if (owns_digit()) {
#pragma unroll
      for (int i = 0; i < 32; ++i) sums[i / 16] += shared_.partial_sums[i / 16][i % 16][threadIdx.x];
    }
    return {sums[0] % top_bit, sums[1] % top_bit, sums[0] >= top_bit};
  }

  // Returns false if the first sample has misled, whether by chance or by design.
  __device__ bool move_pieces() {
    const auto misleads = [&](const bucket_counts& counts) {
      // Where one round should do, a second would take longer than the stable path.
      const std::uint32_t n = shared_.ends[0], most = n <= shape_.one_round() ? shape_.bucket : n / 8;
      return !shape_.is_forced && block::any(!counts.is_sorted && counts.total > most);
    };
    if (now_.round == 0 && blockIdx.x * now_.share >= shared_.ends[0]) return !misleads(add_up_pieces(0));

    bool goes_on = true;
    for_each_piece([&](int number, std::uint32_t begin, std::uint32_t end) {
      const sort_segment segment = shared_.segments[number];
      if (segment.is_sorted) return copy_to_result(job_, begin, end);
      const bucket_counts counts = add_up_pieces(number);
      goes_on = now_.round > 0 || !misleads(counts);
      if (!goes_on) return;

      const bool is_input = segment.where == place::input;
      const bool reads_spare = segment.where == place::spare || (is_input && job_.places.input_is_spare);
      const bool reads_result = segment.where == place::result || (is_input && job_.places.input_is_result);
      const place target = reads_spare ? place::result : place::spare;
      const bool is_done = counts.is_sorted && !reads_result;
      const std::uint32_t start = segment.begin + sum_of_lower_digits(counts.total, shared_.digit_warp_totals);
      const sort_segment bucket{start, is_done ? 0 : counts.total, target, counts.is_sorted};
      if (has_own_buckets()) {
        if (threadIdx.x == blockIdx.x) shared_.buckets[0] = bucket;
      } else if (begin == segment.begin && owns_digit()) {
        post(bucket);
      }
      move_to_buckets<whole>(job_, segment.where, target, begin, end,
                             start + counts.in_earlier_pieces + (is_done ? top_bit : 0), scratch_.digits, shape_.tile);
    });
    return goes_on;
  }

  // Then no list is needed: every block has a piece, so it knows all buckets, and there is one for it at most.
  [[nodiscard]] __device__ bool has_own_buckets() const {
    const std::uint32_t n = shared_.ends[0], ways = shared_.segments[0].ways;
    return now_.round == 0 && !shape_.is_forced && n <= shape_.one_round() && ways <= gridDim.x &&
           gridDim.x <= most_ways && (gridDim.x - 1) * now_.share < n;
  }

  // By whole warps.
  __device__ void post(const sort_segment& bucket) {
    const bool is_large = bucket.size > static_cast<std::uint32_t>(shape_.bucket), fits = bucket.size > 0 && !is_large;
    if (is_large) scratch_.queue[simt::atomic_add(&scratch_.board->queued, 1) % shape_.queue_slots] = bucket;
    const unsigned fitting = __ballot_sync(all_lanes, fits);
    std::uint32_t first = 0;
    if (warp::lane() == 0) first = simt::atomic_add(&scratch_.board->listed, __popc(fitting)) - now_.listed;
    first = __shfl_sync(all_lanes, first, 0);
    if (fits) scratch_.list[first + __popc(fitting & ((1U << warp::lane()) - 1))] = bucket;
  }

  // Each bucket is drawn, and asked of L2, while the one before it is sorted.
  __device__ void finish_buckets() {
#pragma unroll 1
    for (int turn = 0; shared_.buckets[turn].size > 0; turn ^= 1) {
      const sort_segment &bucket = shared_.buckets[turn], &next = shared_.buckets[turn ^ 1];
      if (threadIdx.x == partition_threads - 1) {
        std::uint32_t ticket = gridDim.x;
        if (ticket < now_.buckets) ticket += simt::atomic_add(&scratch_.board->tickets[now_.round % 2], 1);
        shared_.buckets[turn ^ 1] = ticket < now_.buckets ? scratch_.list[ticket] : sort_segment{};
      }
      if (bucket.is_sorted) {
        copy_to_result(job_, bucket.begin, bucket.begin + bucket.size);
        __syncthreads();
      } else {
        finish_bucket(job_, read_, bucket, shape_.bucket,
                      [&] { prefetch(job_.keys, next.where, next.begin, static_cast<int>(next.size)); });
      }
    }
  }

  Job& job_;
  const Reader& read_;
  const partition_shape& shape_;
  const partition_scratch& scratch_;
  partition_shared<whole>& shared_;
  partition_progress& now_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Job, class Count>
__global__ void __launch_bounds__(partition_threads, 1)
    partition_kernel(Job job, Count count, key_reader<typename Job::digits_type> read, partition_shape shape,
                     partition_scratch scratch, sort_board<Job::most_passes>* stable_board) {
  simt::let_next_kernel_start();
  const prefix_verdict before = scratch.verdict != nullptr ? *scratch.verdict : prefix_verdict::untried;
  const std::int64_t n = count.read();
  if (before == prefix_verdict::sorted) return;
  const bool is_sorted =
      n <= shape.most_items && partitioning_block<Job, decltype(read)>(job, read, shape, scratch)
                                   .try_to_sort(static_cast<std::uint32_t>(n), before == prefix_verdict::untried);
  hand_over(*stable_board, {.is_sorted = is_sorted});
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
