// Moving codes to 256 buckets in any order, writing only whole sectors: one that is partly written costs a trip to
// memory. What a tile leaves over for a bucket waits for the next tile. Four threads look after each bucket, and the
// copy engine brings the next tile and writes the last one while the block works on this one.
#pragma once

#include <cstdint>
#include <cuda/std/utility>

#include <lockstep/sort/prefixes/layout.cuh>

namespace lockstep::detail {

template <class Coder>
class sector_scatter {
  using code = typename Coder::code;
  using shared_type = prefix_shared<code>;
  // If one digit has all keys, each lane's lie together. With an odd number for each they start in different banks.
  static constexpr int rows = shared_type::tile_rows, tile = rows * prefix_threads - 32;
  static constexpr std::uint32_t per_sector = shared_type::per_sector, per_vector = per_sector / 2;

  struct alignas(8) quarter {
    code each[per_sector / 4];
  };

 public:
  // This thread's bucket starts at `start`. A code's digit is that `byte` of its prefix. It holds a barrier.
  __device__ sector_scatter(int byte, code* target, prefix_board& board, std::uint32_t first_bucket,
                            std::uint32_t start, std::uint32_t size)
      : shared_(simt::shared<shared_type>()), byte_(byte), board_(board), first_bucket_(first_bucket) {
    fence_shared_for_copies();
    __syncthreads();
    const auto to_sector =
        static_cast<std::uint32_t>(-reinterpret_cast<std::uintptr_t>(target + start) % 32 / sizeof(code));
    if (part() == 0) own_bucket() = {target + start, size, size < per_sector ? 0 : to_sector};
  }

  __device__ void run(const code* source, const Coder& coder, std::uint32_t begin, std::uint32_t end) {
    // Each tile after the first starts a vector.
    const auto size_from = [&](std::uint32_t first) {
      const auto beyond =
          static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(source + first) % 16 / sizeof(code));
      return static_cast<int>(smaller(end - first, tile - beyond));
    };
    bulk_copy arrival(shared_.copying);
    const auto ask_for = [&](std::uint32_t first) {
      if (warp::index() < 31 || first == end) return;
      copy_in_vectors(source + first, size_from(first), staged_tile<code>(source, first, shared_.tile.arriving),
                      [&](uint4* to, const uint4* from, int vectors) { arrival.start(to, from, vectors); });
    };
    ask_for(begin);
    clear_counters(0);
    if (warp::index() < 2) shared_.tile.counters[warp::index()][digit_values][warp::lane()] = 0;
    arrival.wait();
    __syncthreads();
#pragma unroll 1
    for (int turn = 0; begin < end; turn ^= 1) {
      const int size = size_from(begin);
      const code* arrived = staged_tile<code>(source, begin, shared_.tile.arriving);
      code codes[rows]{};
      for_each_row(size, [&](int k) { codes[k] = arrived[k * prefix_threads + threadIdx.x]; });
      // To ask for the next tile this early is worth a barrier.
      fence_shared_for_copies();
      __syncthreads();
      begin += size;
      ask_for(begin);
      std::uint32_t counter_pairs[rows / 2];
      count(codes, coder, size, turn, counter_pairs);
      __syncthreads();
      const layout run = lay_out(turn);

      place(codes, size, turn, counter_pairs);
      fence_shared_for_copies();
      arrival.wait();
      __syncthreads();
      write(run);
    }
    stores_.wait();

    // The rest goes to the back of the bucket.
    std::uint32_t claimed = 0;
    if (part() == 0 && kept_ > 0) claimed = simt::atomic_add(&board_.from_back[bucket()], kept_);
    write_loose(rest_, own_bucket().size - of_leader(claimed) - kept_, kept_);
  }

 private:
  // Of this thread's digit in the staged tile.
  struct layout {
    std::uint32_t first, whole;
    std::uint32_t claimed;  // in the first of the four threads
  };

  __device__ static std::uint32_t part() { return threadIdx.x % 4; }
  __device__ static std::uint32_t of_leader(std::uint32_t value) { return __shfl_sync(all_lanes, value, 0, 4); }
  [[nodiscard]] __device__ std::uint32_t bucket() const { return first_bucket_ + threadIdx.x / 4; }
  [[nodiscard]] __device__ scatter_bucket<code>& own_bucket() const { return shared_.tile.buckets[threadIdx.x / 4]; }
  [[nodiscard]] __device__ uint4* counters(int turn) const {
    return reinterpret_cast<uint4*>(shared_.tile.counters[turn]);
  }
  [[nodiscard]] __device__ quarter& own_quarter(std::uint32_t sector_start) const {
    return reinterpret_cast<quarter*>(shared_.tile.staged + sector_start)[part()];
  }

  __device__ void clear_counters(int turn) const {
    counters(turn)[threadIdx.x] = counters(turn)[prefix_threads + threadIdx.x] = uint4{};
  }

  __device__ static bool has_row(int k, int size) { return k * prefix_threads < size - static_cast<int>(threadIdx.x); }

  template <class Visit>
  __device__ static void for_each_row(int size, Visit visit) {
    if (size == tile) {
#pragma unroll
      for (int k = 0; k < rows - 1; ++k) visit(k);
      if (warp::index() < 31) visit(rows - 1);
    } else {
#pragma unroll
      for (int k = 0; k < rows; ++k) {
        if (has_row(k, size)) visit(k);
      }
    }
  }

  // With a counter of its own for each digit no lane meets another in a bank, whatever the keys. Where the counters
  // lie is kept two to a register, because L1 is too small to hold what would spill.
  __device__ void count(code (&codes)[rows], const Coder& coder, int size, int turn,
                        std::uint32_t (&pairs)[rows / 2]) const {
    const prefix_plan<code> plan = shared_.plan;
    const std::uint32_t own = 4 * warp::lane(), idle = digit_values * 128 + own;
    std::uint32_t at[rows];
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      codes[k] = coder.encode(codes[k]);
      at[k] = __byte_perm(plan.prefix_of(codes[k]), 0, 0x4440 + byte_) * 128 + own;
    }
    // An atomic cannot be skipped without a branch.
    if (size < tile) {
#pragma unroll
      for (int k = 0; k < rows - 1; ++k) at[k] = has_row(k, size) ? at[k] : idle;
    }
    at[rows - 1] = has_row(rows - 1, size) ? at[rows - 1] : idle;
#pragma unroll
    for (int k = 0; k < rows; ++k) atomicAdd(&at_byte<std::uint32_t>(counters(turn), at[k]), 1U);
#pragma unroll
    for (int k = 0; k < rows; k += 2) pairs[k / 2] = __byte_perm(at[k], at[k + 1], 0x5410);
  }

  // Each digit's run starts a sector, with what was kept. It holds barriers.
  __device__ layout lay_out(int turn) {
    // Every other digit's threads take their second vector first, which keeps them in different banks.
    uint4 &first = counters(turn)[2 * threadIdx.x + threadIdx.x / 4 % 2],
          &second = counters(turn)[2 * threadIdx.x + 1 - threadIdx.x / 4 % 2];
    const uint4 low = first, high = second;
    const std::uint32_t own = low.x + low.y + low.z + low.w + high.x + high.y + high.z + high.w;
    const std::uint32_t pair = own + __shfl_xor_sync(all_lanes, own, 1),
                        other_pair = __shfl_xor_sync(all_lanes, pair, 2);
    const std::uint32_t total = kept_ + pair + other_pair, padded = divide_up(total, per_sector) * per_sector;
    layout run{.whole = total / per_sector * per_sector};
    if (part() == 0 && run.whole > 0) run.claimed = simt::atomic_add(&board_.from_front[bucket()], run.whole);
    std::uint32_t next = kept_ + (part() % 2 == 1 ? pair - own : 0) + (part() >= 2 ? other_pair : 0);
    run.first = block::sum_before(part() == 3 ? padded : 0, shared_.warp_totals);

    next = (next + run.first) * sizeof(code);
    const auto take = [&](std::uint32_t count) { return cuda::std::exchange(next, next + count * sizeof(code)); };
    first = {take(low.x), take(low.y), take(low.z), take(low.w)};
    second = {take(high.x), take(high.y), take(high.z), take(high.w)};
    stores_.wait_until_read();
    __syncthreads();
#pragma unroll
    for (std::uint32_t k = 0; k < per_sector / 4; ++k) {
      if (part() * (per_sector / 4) + k < kept_) own_quarter(run.first).each[k] = rest_.each[k];
    }
    kept_ = total - run.whole;
    return run;
  }

  __device__ void place(const code (&codes)[rows], int size, int turn, const std::uint32_t (&pairs)[rows / 2]) const {
    std::uint32_t at[rows];
#pragma unroll
    for (int k = 0; k < rows; ++k) {
      const std::uint32_t counter = k % 2 == 0 ? pairs[k / 2] % 65536 : pairs[k / 2] / 65536;
      at[k] = atomicAdd(&at_byte<std::uint32_t>(counters(turn), counter), unsigned{sizeof(code)});
    }
    for_each_row(size, [&](int k) { at_byte<code>(shared_.tile.staged, at[k]) = codes[k]; });
    clear_counters(turn ^ 1);
  }

  __device__ void write_loose(const quarter& own, std::uint32_t claimed, std::uint32_t count) const {
    const auto [places, size, lead] = own_bucket();
#pragma unroll
    for (std::uint32_t k = 0; k < per_sector / 4; ++k) {
      const std::uint32_t i = part() * (per_sector / 4) + k, at = lead + claimed + i;
      if (i < count) places[at < size ? at : at - size] = own.each[k];
    }
  }

  __device__ void write(const layout& run) {
    const auto [places, size, lead] = own_bucket();
    const std::uint32_t claimed = of_leader(run.claimed), at = lead + claimed;
    const bool wraps = run.whole > 0 && at + run.whole > size;
    const std::uint32_t straight = run.whole - (wraps ? per_sector : 0);
    if (wraps) write_loose(own_quarter(run.first + straight), claimed + straight, per_sector);
#pragma unroll
    for (std::uint32_t k = 0; k < per_sector / 4; ++k) {
      if (part() * (per_sector / 4) + k < kept_) rest_.each[k] = own_quarter(run.first + run.whole).each[k];
    }
    if (part() == 0 && straight > 0) {
      stores_.start(reinterpret_cast<uint4*>(places + at),
                    reinterpret_cast<const uint4*>(shared_.tile.staged + run.first),
                    static_cast<int>(straight / per_vector));
    }
  }

  shared_type& shared_;
  int byte_;

  prefix_board& board_;
  std::uint32_t first_bucket_;
  std::uint32_t kept_ = 0;
  quarter rest_{};
  bulk_store stores_;
};

}  // namespace lockstep::detail
