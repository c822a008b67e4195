// Sorting millions of 32- or 64-bit numbers that have no values, and of which most are copies of a few thousand:
//   1. in one reading, the blocks count those, and put the rest aside in the spare place;
//   2. the stable path sorts the rest there;
//   3. one writing merges the two.
// This is the first step, by a cooperative launch.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include <lockstep/sort/tally/table.cuh>
#include <lockstep/sort/zeros.cuh>

namespace lockstep::detail {

// The kernel starts by zeroing it.
struct tally_board {
  alignas(128) std::uint32_t rest;
  alignas(128) zero_board zeros;
  alignas(128) std::uint32_t counts[most_tally_slots];
};

// The common keys in their order, for the merge.
template <class Code>
struct tally_list {
  std::uint32_t size;
  Code codes[most_tally_slots];
  std::uint32_t copies_before[most_tally_slots + 1];  // and last, of them all
};

template <class Code>
struct tally_scratch {
  tally_board* board;
  tally_list<Code>* list;
  zero_scratch zeros;
};

struct tally_shape {
  int slots;
  std::uint32_t seed;
  bool is_forced;
};

template <class Coder>
class tallying_block {
  using code = typename Coder::code;
  static constexpr int rows = warp_stretch<code>::rows;

 public:
  __device__ tallying_block(const Coder& coder, std::uint32_t n, const tally_shape& shape,
                            const tally_scratch<code>& scratch)
      : coder_(coder),
        n_(n),
        shape_(shape),
        scratch_(scratch),
        board_(*scratch.board),
        shared_(simt::shared<tally_shared<code>>()),
        table_(shape.slots) {}

  // Each thread gives a key of the first sample, for which the stable path would make `passes`. All blocks get the same
  // answer. Without success nothing has been written but scratch and `rest`.
  __device__ sort_outcome try_to_count(code sampled, int passes, const code* input, code* rest, bool keeps_input) {
    // Equal keys take the stable path only one move more, which does not repay the table. Where zeros of both signs
    // would waste the reading, it must be a small part of that path's time.
    if (passes < (Coder::is_float && !keeps_input ? 3 : 1) && !shape_.is_forced) return {};
    __syncthreads();
    if (table_.start(sampled) < 0.2F && !shape_.is_forced) return {};
    clear_by_grid(board_);
    if (threadIdx.x == 0) shared_.missed = shared_.words[most_tally_slots] = 0;

    // The tally and the merge add over three moves to a rest of this share, and must leave the whole no slower.
    const float most_rest = shape_.is_forced ? 1.0F : passes >= 4 ? 0.6F : 0.3F;
    const auto batches = static_cast<int>(smaller<std::size_t>(larger<std::size_t>(n_ * sizeof(code) >> 23, 5), 24));
    const float held = table_.learn(sampled, input, n_, shape_.is_forced ? 1 : batches, shape_.seed);
    if (1 - held > 0.85F * most_rest && !shape_.is_forced) return {};
    // Where -0 is common, +0 will be there too.
    if (Coder::is_float && !keeps_input && table_.holds(zero_watch<code>::sign)) return {};
    for (const int batch : {0, 1}) warp_stretch<code>(n_).prefetch(input, batch * 32 * rows);
    cooperative_groups::this_grid().sync();

    const std::uint32_t limit = shape_.is_forced ? n_ : static_cast<std::uint32_t>(most_rest * static_cast<float>(n_));
    zero_count<Coder> zeros;
    count(input, rest, limit, zeros);
    for (int slot = static_cast<int>(threadIdx.x); slot < shape_.slots; slot += tally_threads) {
      if (shared_.words[slot] != 0) simt::atomic_add(&board_.counts[slot], shared_.words[slot]);
    }
    if (Coder::is_float) zeros.report(board_.zeros, scratch_.zeros, shared_.warp_totals);
    cooperative_groups::this_grid().sync();

    const bool mixes_zeros = Coder::is_float && board_.zeros.are_mixed();
    if (board_.rest > limit || (mixes_zeros && !keeps_input)) return {};
    if (mixes_zeros) zeros.note_place(board_.zeros, scratch_.zeros);
    list_in_order();
    return {.is_sorted = true, .has_tally = true, .has_zeros = mixes_zeros, .items = n_, .rest = board_.rest};
  }

 private:
  // It stops once the rest has more than `limit` keys. It ends with a barrier.
  __device__ void count(const code* input, code* rest, std::uint32_t limit, zero_count<Coder>& zeros) {
    const warp_stretch<code> own(n_);
    zero_watch<code> signs;
#pragma unroll 1
    for (std::uint32_t done = 0; done < own.length; done += 32 * rows) {
      code keys[rows];
      own.load(input, done, coder_.decode(~code{0}), keys);
      own.prefetch(input, done + 2 * 32 * rows);
      std::uint32_t held = 0;
#pragma unroll
      for (int k = 0; k < rows; ++k) held |= table_.holds(keys[k]) ? 1U << k : 0;
      const std::uint32_t valid = (1U << own.rows_from(done)) - 1, missed = ~held & valid;

      const std::uint32_t of_warp = warp::sum(__popc(missed));
      std::uint32_t place = warp::lane() == 0 && of_warp > 0 ? atomicAdd(&shared_.missed, of_warp) : 0;
      __syncthreads();
      std::uint32_t claimed = 0, wanted = 0;
      if (threadIdx.x == 0) wanted = shared_.missed, shared_.missed = 0;
      if (wanted > 0) claimed = simt::atomic_add(&board_.rest, wanted);
      // An atomic cannot be skipped without a branch.
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        atomicAdd(&shared_.words[(held & valid & 1U << k) != 0 ? table_.slot_of(keys[k]) : most_tally_slots], 1U);
        if (Coder::is_float) zeros.see(coder_, keys[k]), signs.see(keys[k]);
      }
      if (threadIdx.x == 0) shared_.claimed = claimed;
      if (block::any(claimed + wanted > limit)) break;

      if (of_warp == 0) continue;
      place = __shfl_sync(all_lanes, place, 0) + shared_.claimed;
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        const bool is_missed = (missed & 1U << k) != 0;
        const unsigned peers = __ballot_sync(all_lanes, is_missed);
        if (is_missed) rest[place + __popc(peers & ((1U << warp::lane()) - 1))] = keys[k];
        place += __popc(peers);
      }
    }
    if (Coder::is_float) signs.report(board_.zeros);
  }

  // Every block lists the keys that were counted. Each warp of the grid then sets a few against all the others.
  __device__ void list_in_order() {
    constexpr int each = most_tally_slots / tally_threads;
    code keys[each];
    std::uint32_t counts[each], own = 0;
#pragma unroll
    for (int k = 0; k < each; ++k) {
      const int slot = k * tally_threads + static_cast<int>(threadIdx.x);
      counts[k] = slot < shape_.slots ? board_.counts[slot] : 0;
      keys[k] = slot < shape_.slots ? shared_.keys[slot] : 0;
      own += counts[k] != 0 ? 1 : 0;
    }
    std::uint32_t next = block::sum_before(own, shared_.warp_totals);
#pragma unroll
    for (int k = 0; k < each; ++k) {
      if (counts[k] != 0) shared_.keys[next] = coder_.encode(keys[k]), shared_.words[next] = counts[k], ++next;
    }
    __syncthreads();

    tally_list<code>& list = *scratch_.list;
    const std::uint32_t size = warp::sum(shared_.warp_totals[warp::lane()]);
    if (blockIdx.x == 0 && threadIdx.x == 0) list.size = size, list.copies_before[size] = n_ - board_.rest;
#pragma unroll 1
    for (std::uint32_t number = warp::index() * gridDim.x + blockIdx.x; number < size; number += 32 * gridDim.x) {
      const code key = shared_.keys[number];
      std::uint32_t rank = 0, copies = 0;
#pragma unroll 4
      for (std::uint32_t i = warp::lane(); i < size; i += 32) {
        const bool is_lower = shared_.keys[i] < key;
        rank += is_lower ? 1 : 0, copies += shared_.words[i] * (is_lower ? 1 : 0);
      }
      rank = warp::sum(rank), copies = warp::sum(copies);
      if (warp::lane() == 0) list.codes[rank] = key, list.copies_before[rank] = copies;
    }
  }

  const Coder& coder_;
  std::uint32_t n_;
  const tally_shape& shape_;
  const tally_scratch<code>& scratch_;
  tally_board& board_;
  tally_shared<code>& shared_;
  common_keys<code> table_;
};

}  // namespace lockstep::detail
