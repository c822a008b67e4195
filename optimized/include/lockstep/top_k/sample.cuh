// The random sample that sample_filter.cuh takes its threshold from: its size, its positions, and the threshold's rank.
#pragma once

#include <cmath>
#include <cstdint>

#include <lockstep/common/block.cuh>
#include <lockstep/grid/sample.cuh>

namespace lockstep::detail {

class top_k_sample {
 public:
  static constexpr int groups = 1024, group_lanes = 8, lanes = groups * group_lanes;
  static constexpr int max_segments = 8;

  // The sample needs many more keys than k, and a candidate has 32 bits for its position.
  __host__ __device__ static bool suits(std::int64_t size, std::uint32_t k) {
    return size >= larger(24 * k, 2U * lanes) && size <= max_size;
  }

  // The ranking takes time for each segment, and the square of k.
  static bool pays(std::int64_t segments, std::int64_t longest, std::uint32_t k) {
    return segments <= max_segments && segments * k * k <= 1 << 24 && suits(smaller(longest, max_size), k);
  }

  // Several times the expected length.
  static std::uint32_t list_capacity(std::int64_t longest, std::uint32_t k) {
    return 4 * k + 2 * static_cast<std::uint32_t>(std::sqrt(static_cast<double>(smaller(longest, max_size))));
  }

  // A larger sample takes longer to draw, and leaves fewer candidates to rank.
  __device__ top_k_sample(std::uint32_t size, std::uint32_t k)
      : size_(size),
        keys_per_lane_(divide_up<std::uint32_t>(
            static_cast<std::uint32_t>(sqrtf(static_cast<float>(size) * static_cast<float>(larger(k / 2, 256U)))),
            lanes)),
        stride_(divide_up(size, keys_per_lane_ * lanes)) {}

  // Each key is drawn with probability 1 / stride_. The margin makes a miss rarer than one call in 10,000.
  [[nodiscard]] __device__ std::uint32_t threshold_rank(std::uint32_t k) const {
    const float expected = static_cast<float>(k) / static_cast<float>(stride_);
    return static_cast<std::uint32_t>(expected + 3.8F * sqrtf(expected) + 3.5F);
  }

  // Called by whole warps, with `lane` counted over a segment's blocks. Returns the minimum of that lane's group.
  template <class CandidateAt>
  __device__ auto draw(std::uint32_t lane, std::uint32_t seed, CandidateAt candidate_at) const {
    using candidate = decltype(candidate_at(0U));
    // Neighbouring strata go to different groups, so that a run of good keys cannot hide in one.
    const std::uint32_t first = lane / group_lanes + lane % group_lanes * groups;
    constexpr std::uint32_t batch = 8;
    candidate least = ~candidate{0};
#pragma unroll 1
    for (std::uint32_t done = 0; done < keys_per_lane_; done += batch) {
      candidate drawn[batch];
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i) {
        const std::uint32_t stratum = first + smaller(done + i, keys_per_lane_ - 1) * lanes;
        // The last strata may reach past the end. A load of the last key keeps branches out of the batch.
        const std::uint32_t position = stratum * stride_ + hash_below(stratum + seed, stride_);
        drawn[i] = candidate_at(smaller(position, size_ - 1)) | (position < size_ ? 0 : ~candidate{0});
      }
#pragma unroll
      for (const candidate each : drawn) least = smaller(least, each);
    }
#pragma unroll
    for (int distance = 1; distance < group_lanes; distance *= 2)
      least = smaller(least, warp::shuffle(words_of<candidate>::from(least), warp::lane() ^ distance).value());
    return least;
  }

 private:
  // It leaves room to step past the last tile.
  static constexpr std::int64_t max_size = (std::int64_t{1} << 32) - (1 << 26);

  std::uint32_t size_, keys_per_lane_, stride_;
};

}  // namespace lockstep::detail
