// Sorting a group of codes in one block, where they lie. One counting pass puts them into bins of one or two codes
// each, and swaps of neighbours then order each bin. Codes that lie in clumps take radix passes instead.
#pragma once

#include <cstdint>
#include <cuda/std/utility>

#include <lockstep/sort/entries.cuh>
#include <lockstep/sort/prefixes/layout.cuh>

namespace lockstep::detail {

template <class Coder>
class group_sorter {
  using code = typename Coder::code;
  using shared_type = group_shared<code>;
  static constexpr int stretch = shared_type::stretch, window = 30 * stretch, vectors = shared_type::bin_vectors;
  static constexpr int rows = divide_up(shared_type::most_in_group, prefix_threads);

  struct alignas(2 * sizeof(code)) pair {
    code first, second;
  };

 public:
  __device__ group_sorter(const Coder& coder, code* result)
      : shared_(simt::shared<shared_type>()), coder_(coder), result_(result) {}

  // Starts to read a group. The bins must be free, and a barrier lies between this and sort().
  __device__ void take(const prefix_group& group) {
    const code* items = result_ + (group.begin + threadIdx.x);
    for_each_item(static_cast<int>(group.size), [&](int k, int /*i*/) { own_[k] = items[k * prefix_threads]; });
#pragma unroll
    for (int k = 0; k < vectors; ++k) own_bins()[k] = uint4{};
    if (warp::index() == 0) shared_.bins[shared_type::bin_count + warp::lane()] = 0;
  }

  // Sorts the group that was taken, and takes the next.
  __device__ void sort(const prefix_group& group, const prefix_group& next) {
    size_ = static_cast<int>(__shfl_sync(all_lanes, group.size, 0));
    group_ = &group;
    // Only the first group and the last may have codes outside the span.
    const prefix_plan<code> plan = shared_.plan;
    std::uint32_t pairs[divide_up(rows, 2)]{};
    if (__any_sync(all_lanes, group.begin == 0 || group.begin + size_ == shared_.items)) {
      count(group, pairs, [&](code given) { return plan.word_of(given); });
    } else {
      count(group, pairs, [&](code given) { return plan.spread.top_word(given - plan.spread.least); });
    }
    __syncthreads();
    prefetch_items(result_, next.begin, static_cast<int>(next.size));

    const int fullest = __shfl_sync(all_lanes, find_bin_starts(), 0);
    stores_.wait_until_read();
    __syncthreads();
    if (fullest <= stretch) {
      if (thread() < stretch + lead()) codes()[thread() - stretch] = 0;
      if (thread() < 32 * stretch) codes()[lead() + size_ + thread()] = ~code{0};

      std::uint32_t at[rows]{};
#pragma unroll
      for (int k = 0; k < rows && !skips_row(k); ++k)
        at[k] =
            atomicAdd(&shared_.bins[k % 2 == 0 ? pairs[k / 2] % 65536 : pairs[k / 2] / 65536], unsigned{sizeof(code)});
      for_each_item(size_, [&](int k, int /*i*/) { at_byte<code>(codes(), at[k]) = own_[k]; });
      __syncthreads();
      order_bins_and_write(next);
    } else {
      sort_by_digits();
      code* const sorted = items();
      for_each_item(size_, [&](int k, int i) { sorted[i] = coder_.decode(own_[k]); });
      take(next);
      __syncthreads();
    }
  }

  __device__ void finish() { stores_.wait(); }

 private:
  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ code* codes() const { return shared_.codes + divide_up(stretch, 4) * 4; }
  [[nodiscard]] __device__ code* items() const { return result_ + group_->begin; }
  // Most groups leave the last row empty.
  [[nodiscard]] __device__ bool skips_row(int k) const { return k == rows - 1 && size_ <= k * prefix_threads; }
  // The codes keep their place within 16 bytes, as the copy engine needs.
  [[nodiscard]] __device__ int lead() const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(items()) % 16 / sizeof(code));
  }
  [[nodiscard]] __device__ uint4* own_bins() const {
    return reinterpret_cast<uint4*>(shared_.bins) + vectors * thread();
  }

  template <class Visit>
  __device__ static void for_each_item(int size, Visit visit) {
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      if (k * prefix_threads < size - thread()) visit(k, k * prefix_threads + thread());
    }
  }

  // Notes the codes' bins, two to a register.
  template <class WordOf>
  __device__ void count(prefix_group group, std::uint32_t (&pairs)[divide_up(rows, 2)], WordOf word_of) const {
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      if (skips_row(k)) break;
      // An atomic cannot be skipped without a branch, so a thread without a code has a bin of its own.
      std::uint32_t bin = __umulhi(word_of(own_[k]) - group.first_word, group.scale);
      bin = k * prefix_threads < size_ - thread() ? bin : shared_type::bin_count + warp::lane();
      atomicAdd(&shared_.bins[bin], 1U);
      pairs[k / 2] = k % 2 == 0 ? bin : __byte_perm(pairs[k / 2], bin, 0x5410);
    }
  }

  // Returns the largest count. It holds a barrier.
  __device__ int find_bin_starts() {
    std::uint32_t sum = 0, fullest = 0;

#pragma unroll
    for (int k = 0; k < vectors; ++k) {
      const uint4 own = own_bins()[k];
      sum += own.x + own.y + own.z + own.w;
      fullest = larger(larger(larger(fullest, own.x), larger(own.y, own.z)), own.w);
    }
    fullest = warp::least(~fullest);
    if (warp::lane() == 0) shared_.warp_notes[warp::index()] = fullest;
    std::uint32_t next = (lead() + block::sum_before(sum, shared_.warp_totals)) * sizeof(code);
    const auto hand_out = [&](std::uint32_t count) { return cuda::std::exchange(next, next + count * sizeof(code)); };
#pragma unroll
    for (int k = 0; k < vectors; ++k) {
      const uint4 own = own_bins()[k];
      own_bins()[k] = {hand_out(own.x), hand_out(own.y), hand_out(own.z), hand_out(own.w)};
    }
    return static_cast<int>(~warp::least(shared_.warp_notes[warp::lane()]));
  }

  // No bin that holds any of the places [begin, end) is fuller. It goes by the notes of the warps that own the bins.
  [[nodiscard]] __device__ int fullest_between(int begin, int end) const {
    const auto total = static_cast<int>(shared_.warp_totals[warp::lane()]), through = warp::inclusive_sum(total);
    return static_cast<int>(
        ~warp::least(through > begin && through - total < end ? shared_.warp_notes[warp::lane()] : ~0U));
  }

  // Written as a minimum and a maximum, wide codes would be compared twice.
  __device__ static void order_pair(code& left, code& right) {
    const bool swaps = right < left;
    auto first = words_of<code>::from(left), second = words_of<code>::from(right);
#pragma unroll
    for (int i = 0; i < first.count; ++i) {
      const std::uint32_t of_first = first.word[i], of_second = second.word[i];
      first.word[i] = swaps ? of_second : of_first, second.word[i] = swaps ? of_first : of_second;
    }
    left = first.value(), right = second.value();
  }

  // Odd-even transposition, which sorts a bin in as many rounds as it has codes. The outer lanes' stretches hold the
  // rest of any bin that the warp's window cuts.
  __device__ void order_bins_and_write(const prefix_group& next) {
    const int first = warp::index() * window, lane = warp::lane();
    code* stretch_start = codes() + first + (lane - 1) * stretch;
    const int fullest = fullest_between(first - lead(), first + window - lead());
    const bool has_codes = first < lead() + size_;
    code own[stretch]{};
#pragma unroll
    for (int k = 0; k < stretch && has_codes; k += 2) {
      const pair both = *reinterpret_cast<const pair*>(stretch_start + k);
      own[k] = both.first, own[k + 1] = both.second;
    }
    take(next);
    const auto order_pairs_from = [&](int parity) {
#pragma unroll
      for (int k = parity; k + 1 < stretch; k += 2) order_pair(own[k], own[k + 1]);
    };
#pragma unroll 1
    for (int round = 0; round < fullest; round += 2) {
      order_pairs_from(0);
      if (round + 1 == fullest) break;
      const code before = __shfl_up_sync(all_lanes, own[stretch - 1], 1),
                 after = __shfl_down_sync(all_lanes, own[0], 1);
      order_pairs_from(1);
      if (lane > 0) own[0] = larger(own[0], before);
      if (lane < 31) own[stretch - 1] = smaller(own[stretch - 1], after);
    }

    __syncthreads();
    if (has_codes && lane > 0 && lane < 31) {
#pragma unroll
      for (int k = 0; k < stretch; k += 2)
        *reinterpret_cast<pair*>(stretch_start + k) = {coder_.decode(own[k]), coder_.decode(own[k + 1])};
    }
    fence_shared_for_copies();
    __syncthreads();
    if (warp::index() < 31) return;
    const vector_span span(items(), size_);
    const code* sorted = codes() + lead();
    if (lane == 0 && span.vectors > 0)
      stores_.start(reinterpret_cast<uint4*>(items() + span.head), reinterpret_cast<const uint4*>(sorted + span.head),
                    span.vectors);
    if (const int loose = span.loose_item(lane); loose < size_) items()[loose] = sorted[loose];
  }

  // A stable pass for each byte that differs, from the lowest. It ends with a barrier.
  __device__ void sort_by_digits() {
    const code any = items()[0];
    code differing = 0;
    for_each_item(size_, [&](int k, int /*i*/) { differing |= own_[k] ^ any; });
    differing = warp::any_bits(differing);
    if (warp::lane() == 0) shared_.differing[warp::index()] = differing;
    __syncthreads();
    differing = warp::any_bits(shared_.differing[warp::lane()]);

    tile_entry* entries = shared_.by_digits.entries + 1;
#pragma unroll 1
    for (int byte = 0; differing != 0; ++byte, differing >>= digit_bits) {
      if (differing % digit_values == 0) continue;
      for_each_item(size_, [&](int k, int i) { codes()[i] = own_[k]; });
      __syncthreads();
      const auto digit_at = [bytes = reinterpret_cast<const std::uint8_t*>(codes()) + byte](int i) -> unsigned {
        return bytes[i * sizeof(code)];
      };
      tile_ranking<prefix_threads, sort_ranking::checked_atomic_add, position_entries<decltype(digit_at)>> ranking(
          shared_.by_digits.ranking, entries, size_, {digit_at});
      ranking.lay_out(ranking.count());
      ranking.place();
      __syncthreads();
      ranking.with_stable_order([&] {
        bool misplaced = false;
        for_each_item(size_, [&](int k, int i) {
          misplaced |= ranking.is_misplaced(i);
          own_[k] = codes()[position_of_entry(entries[i])];
        });
        return misplaced;
      });
    }
  }

  shared_type& shared_;
  const Coder& coder_;
  code* result_;
  const prefix_group* group_ = nullptr;  // in shared memory, since registers are short
  int size_ = 0;
  code own_[rows]{};
  bulk_store stores_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// The blocks take turns through the list, fewer than they have threads, and ask L2 for each group one turn ahead. In
// one kernel with the passes, this would spill registers, for which L1 has no room.
template <class Coder, class Code>
__global__ void __launch_bounds__(prefix_threads, 1)
    group_kernel(const sort_outcome* left, Coder coder, prefix_scratch<Code> scratch, Code* result) {
  simt::let_next_kernel_start();
  simt::wait_for_previous_kernel();
  if (!__any_sync(all_lanes, left->has_groups)) return;
  auto& shared = simt::shared<group_shared<Code>>();
  if (threadIdx.x == 0) shared.plan = *scratch.plan, shared.items = left->items;
  const std::uint32_t number = blockIdx.x + threadIdx.x * gridDim.x;
  shared.upcoming[threadIdx.x] = number < scratch.board->listed ? scratch.groups[number] : prefix_group{};
  __syncthreads();

  group_sorter<Coder> sorter(coder, result);
  sorter.take(shared.upcoming[0]);
  __syncthreads();
#pragma unroll 1
  for (int turn = 0; __any_sync(all_lanes, shared.upcoming[turn].size > 0); ++turn)
    sorter.sort(shared.upcoming[turn], shared.upcoming[turn + 1]);
  sorter.finish();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
