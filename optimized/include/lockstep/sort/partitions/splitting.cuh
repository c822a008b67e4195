// The two ways to cut a segment into buckets of about equal population. Every block with a piece of the segment draws
// the same sample, so they agree without a word.
#pragma once

#include <cstdint>

#include <lockstep/sort/partitions/bucket.cuh>

namespace lockstep::detail {

// How many buckets a segment is cut into now, if it must end as `needed`. `is_all` says that there is no other
// segment, so its buckets alone must keep every block busy.
__device__ inline int ways_for(std::uint32_t size, int needed, int allowed, bool is_all) {
  const auto blocks = static_cast<int>(gridDim.x);
  int ways = needed;
  if (needed > allowed + allowed / 4) {
    ways = 2;
    while (ways < allowed && ways * ways < needed) ways *= 2;
  } else if (is_all) {
    // One warp reads a row of 128 counts.
    ways = needed > blocks ? larger(needed, 2 * blocks)
                           : smaller(blocks > 128 && needed <= 128 ? 128 : blocks, static_cast<int>(size / 256));
  }
  // Three ways either part the sampled keys, or enclose one that repeats. So every round makes progress.
  return smaller(larger(ways, 3), allowed);
}

// By proportion, if the sample is even. Each thread gives a key of it. It holds barriers, and zeroes `per_digit`.
template <class Whole>
__device__ even_split<Whole> split_evenly(Whole sampled, std::uint32_t size, const partition_shape& shape,
                                          bool is_all) {
  auto& shared = simt::shared<partition_shared<Whole>>();
  if (owns_digit()) shared.per_digit[threadIdx.x] = 0;
  auto spread = key_spread<Whole>::of_block(sampled, sampled, shared.extremes);
  if (spread.span == 0) return {};
  spread.widen();
  spread.divide_into(digit_values);
  if (block::any(atomicAdd(&shared.per_digit[spread.part_of(sampled)], 1U) > 24)) {
    if (owns_digit()) shared.per_digit[threadIdx.x] = 0;
    return {};
  }

  if (owns_digit()) {
    const std::uint32_t count = shared.per_digit[threadIdx.x], packed = warp::sum(count * count << 11 | count);
    if (warp::lane() == 0) shared.digit_warp_totals[warp::index()] = packed;
    shared.per_digit[threadIdx.x] = 0;
  }
  __syncthreads();
  // Of 1,024 even keys in 256 parts, the squared counts add up to 5,180, give or take 90. An eighth gets 130.
  const std::uint32_t eighth = warp::lane() < 8 ? shared.digit_warp_totals[warp::lane()] : 0;
  const std::uint32_t squares = warp::sum(eighth >> 11), densest = ~warp::least(~(eighth % 2048));
  if (squares > 5600 || densest > 180) return {};

  const auto needed = static_cast<int>(__fdividef(static_cast<float>(size) * static_cast<float>(densest),
                                                  0.88F * 128 * static_cast<float>(shape.bucket)));
  const int ways = ways_for(size, needed + 1, shape.ways, is_all);
  spread.divide_into(ways);
  return {spread, ways};
}

// At splitters from a sorted sample, for any keys. Bucket d holds those from splitter d - 1 up to, but without,
// splitter d.
template <class Whole>
class sampled_split {
  static constexpr Whole largest = ~Whole{0};

 public:
  // sample_key(i) gives the sample's i-th. It ends with a barrier.
  template <class Reader, class SampleKey>
  __device__ sampled_split(const Reader& read, SampleKey sample_key, std::uint32_t size, const partition_shape& shape,
                           bool is_all)
      : ways(ways_for(size, static_cast<int>(shape.buckets_needed(size)), shape.ways, is_all)),
        shared_(simt::shared<partition_shared<Whole>>()),
        depth_(32 - leading_zeros(ways - 1)) {
    const bool has_room = size * std::uint64_t{8} <= ways * 3U * shape.bucket;
    const int samples_a_way = has_room ? 8 : smaller(smaller(shape.bucket, 4096) / ways, 32),
              samples = ways * samples_a_way;
    auto* sample = reinterpret_cast<typename Reader::stored*>(bucket_arrays<Whole>{shape.bucket}.buffer());
    typename Reader::stored gathered[4]{};
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (const int i = k * partition_threads + thread(); i < samples) gathered[k] = sample_key(i);
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (const int i = k * partition_threads + thread(); i < samples) sample[i] = gathered[k];
    }
    __syncthreads();
    bucket_sorter<Reader>(read, {shape.bucket}, sample, samples).run_on_sample();
    if (owns_digit()) set_splitter([&](int halves) { return read(sample[shared_.order[halves * samples_a_way / 2]]); });
    __syncthreads();
  }

  template <int Batch>
  __device__ void find_buckets(const Whole (&keys)[Batch], unsigned (&buckets)[Batch]) const {
    const auto* tree = reinterpret_cast<const unsigned char*>(shared_.tree);
    unsigned offset[Batch];
#pragma unroll
    for (unsigned& each : offset) each = sizeof(Whole);
#pragma unroll 1
    for (int level = 0; level < depth_; ++level) {
#pragma unroll
      for (int k = 0; k < Batch; ++k) {
        const Whole node = *reinterpret_cast<const Whole*>(tree + offset[k]);
        offset[k] = 2 * offset[k] + (keys[k] >= node ? unsigned{sizeof(Whole)} : 0);
      }
    }
#pragma unroll
    for (int k = 0; k < Batch; ++k)
      buckets[k] = smaller<unsigned>(offset[k] / sizeof(Whole) - (1U << depth_), ways - 1);
  }

  // Whether the keys of this thread's bucket are all equal.
  [[nodiscard]] __device__ bool holds_one_key() const {
    if (thread() == 0) return shared_.splitters[0] == 1;
    const Whole lower = shared_.splitters[thread() - 1];
    return lower == largest || (thread() + 1 < ways && shared_.splitters[thread()] == lower + 1);
  }

  int ways;

 private:
  __device__ static int thread() { return static_cast<int>(threadIdx.x); }

  // sampled(h) is the key that lies h half buckets into the sorted sample.
  template <class Sampled>
  __device__ void set_splitter(Sampled sampled) {
    const int number = thread() + 1;
    Whole splitter = largest;
    if (number < ways) {
      // A key at two splitters gets a bucket of its own. Any other goes to the side where most of its copies are.
      splitter = sampled(2 * number);
      const bool repeats = number > 1 && sampled(2 * number - 2) == splitter;
      const bool repeats_later = number + 1 < ways && sampled(2 * number + 2) == splitter;
      const bool leans_left = !repeats_later && sampled(2 * number - 1) == splitter;
      if ((repeats || leans_left) && splitter != largest) ++splitter;
    }
    shared_.splitters[thread()] = splitter;
    shared_.per_digit[thread()] = 0;
    // The search tree lies level by level, so that the nodes which lanes read together are in different banks.
    if (number < 1 << depth_) shared_.tree[((1 << depth_) + number) >> __ffs(number)] = splitter;
  }

  partition_shared<Whole>& shared_;
  int depth_;
};

// Notes the bucket of each key in [begin, end), and counts them into `per_digit`. It ends with a barrier.
template <class Reader, class Split>
__device__ void count_buckets(const typename Reader::stored* keys, const Reader& read, const Split& split,
                              std::uint32_t begin, std::uint32_t end, std::uint8_t* digits) {
  using whole = typename Reader::whole;
  const auto count_while_full = [&]<int Rows>(std::uint32_t next, std::integral_constant<int, Rows> /*rows*/) {
#pragma unroll 1
    for (; next + (Rows - 1) * partition_threads < end; next += Rows * partition_threads) {
      whole bits[Rows];
      unsigned buckets[Rows];
#pragma unroll
      for (int k = 0; k < Rows; ++k) bits[k] = read((keys + next)[k * partition_threads]);
      split.find_buckets(bits, buckets);
#pragma unroll
      for (int k = 0; k < Rows; ++k) {
        atomicAdd(&simt::shared<partition_shared<whole>>().per_digit[buckets[k]], 1U);
        (digits + next)[k * partition_threads] = static_cast<std::uint8_t>(buckets[k]);
      }
    }
    return next;
  };

  // Rows start at multiples of 32, so that a warp writes a whole sector of digits. The last threads take the keys
  // before.
  std::uint32_t next = divide_up(begin, 32U) * 32 + threadIdx.x;
  if (next >= begin + partition_threads) next -= partition_threads;
  next = count_while_full(next, std::integral_constant<int, (sizeof(whole) <= 8 ? 7 : 4)>{});
  next = count_while_full(next, std::integral_constant<int, 3>{});
  count_while_full(next, std::integral_constant<int, 1>{});
  __syncthreads();
}

}  // namespace lockstep::detail
