// Builds a segment's classifier from a sorted sample of its keys. Buckets come out about equal in size for any
// distribution, and a frequent key gets an equality bucket of its own.
#pragma once

#include <cstdint>

#include <lockstep/radix/classifiers.cuh>
#include <lockstep/radix/tuning.cuh>

namespace lockstep::detail {

// How many keys of the sample may fall into an equal-width bucket, and into one of the cells or prefixes that the other
// classifiers cannot split.
struct sample_limits {
  std::uint32_t in_bucket, in_cell;
};

// Used by the whole block. sample.sorted(i) is the key of rank i. A sort waits for this code, which runs once from a
// cold instruction cache, so its loops are not unrolled.
template <class RadixKey, class Sample>
class classifier_builder {
 public:
  // `prefixes` is shared memory with a word for each key of the sample.
  __device__ classifier_builder(const Sample& sample, std::uint32_t count, std::uint8_t fan_out_bits,
                                std::uint32_t* prefixes)
      : sample_(sample),
        count_(count),
        prefixes_(prefixes),
        made_{key_range<RadixKey>::between(sample.sorted(0), sample.sorted(count - 1)), 0, classifier_kind::tree,
              fan_out_bits} {}

  // Takes the cheapest classifier that keeps the limits. It contains barriers.
  __device__ const classifier<RadixKey>& choose(sample_limits limits) {
#pragma unroll 1
    for (std::uint32_t i = threadIdx.x; i < count_; i += blockDim.x)
      prefixes_[i] = made_.range.prefix_of(sample_.sorted(i));
    __syncthreads();

    const std::uint32_t even_scale = scale_for(fan_out()), lookup_scale = scale_for(tuning::lookup_cells);
    const std::uint32_t share = larger(count_ >> made_.fan_out_bits, 1U);
    bool suits_even = even_scale != 0, suits_prefixes = suits_even && sizeof(RadixKey) > 4,
         suits_lookup = lookup_scale != 0 && fan_out() - 1 <= UINT8_MAX;
#pragma unroll 1
    for (std::uint32_t i = threadIdx.x; i < count_; i += blockDim.x) {
      const auto differ = [&](std::uint32_t distance, auto map) {
        return i + distance >= count_ || map(prefixes_[i]) != map(prefixes_[i + distance]);
      };
      const auto itself = [](std::uint32_t prefix) { return prefix; };
      suits_even &= differ(limits.in_bucket, [&](std::uint32_t prefix) { return __umulhi(prefix, even_scale); });
      suits_lookup &= differ(limits.in_cell, [&](std::uint32_t prefix) { return __umulhi(prefix, lookup_scale); });
      suits_lookup &= differ(share, itself);  // or a tree might give that key an equality bucket
      suits_prefixes &= differ(limits.in_cell, itself);
    }
    if (!block::any(!suits_even)) {
      made_.kind = classifier_kind::even, made_.scale = even_scale;
    } else if (!block::any(!suits_lookup)) {
      made_.kind = classifier_kind::lookup, made_.scale = lookup_scale;
    } else if (!block::any(!suits_prefixes)) {
      made_.kind = classifier_kind::prefix_tree;
    }
    return made_;
  }

  // Writes the chosen classifier's table, and flags its equality buckets.
  __device__ void write(void* table, bool* has_one_key) const {
    if (made_.kind == classifier_kind::even) return;
    if (made_.kind == classifier_kind::lookup) return write_lookup_table(static_cast<std::uint64_t*>(table));
    const int bucket = block::thread();
    if (bucket >= fan_out()) return;
    const int node = bucket > 0 ? search_tree::node_of(bucket, made_.fan_out_bits) : 0;
    if (made_.kind == classifier_kind::prefix_tree) {
      static_cast<std::uint32_t*>(table)[node] = prefixes_[first_in(bucket)];
    } else {
      const RadixKey least = least_key_in(bucket);
      static_cast<RadixKey*>(table)[node] = least;
      has_one_key[bucket] = bucket + 1 < fan_out() ? least_key_in(bucket + 1) - least == 1 : least == max_key;
    }
  }

 private:
  static_assert(tuning::splitter_threads >= 1 << search_tree::max_depth, "each bucket has a thread");
  static constexpr RadixKey max_key = ~RadixKey{0};

  [[nodiscard]] __device__ int fan_out() const { return 1 << made_.fan_out_bits; }

  // The rank in the sample of a bucket's splitter.
  [[nodiscard]] __device__ std::uint32_t first_in(int bucket) const { return bucket * count_ >> made_.fan_out_bits; }

  // It is rounded down by more than the division's error. It is 0 if there are so few values for each cell that
  // rounding would fill the cells unevenly.
  [[nodiscard]] __device__ std::uint32_t scale_for(int cells) const {
    const auto values = static_cast<float>(prefixes_[count_ - 1]) + 1, wanted = static_cast<float>(cells);
    return values > 4 * wanted ? static_cast<std::uint32_t>(__fdividef(0x0.ffffp32F * wanted, values)) : 0;
  }

  // A repeated splitter is incremented, which makes the bucket before it an equality bucket for that key.
  [[nodiscard]] __device__ RadixKey least_key_in(int bucket) const {
    if (bucket == 0) return 0;
    const RadixKey key = sample_.sorted(first_in(bucket));
    return bucket > 1 && key == sample_.sorted(first_in(bucket - 1)) && key != max_key ? key + 1 : key;
  }

  // A cell belongs to the last bucket whose splitter is not in a later cell. Each thread searches for the first of its
  // cells, and walks on from there.
  __device__ void write_lookup_table(std::uint64_t* table) const {
    constexpr int each = sizeof(*table);
    static_assert(tuning::lookup_cells == each * tuning::splitter_threads);
    const auto reaches = [&](int bucket, int own_cell) {
      return bucket < fan_out() && __umulhi(prefixes_[first_in(bucket)], made_.scale) <= each * threadIdx.x + own_cell;
    };
    int bucket = 0;
#pragma unroll 1
    for (int step = fan_out() / 2; step > 0; step /= 2) bucket += reaches(bucket + step, 0) ? step : 0;
    std::uint64_t buckets = 0;
#pragma unroll 1
    for (int i = 0; i < each; ++i) {
      while (reaches(bucket + 1, i)) ++bucket;
      buckets |= static_cast<std::uint64_t>(bucket) << 8 * i;
    }
    table[threadIdx.x] = buckets;
  }

  const Sample& sample_;
  std::uint32_t count_;
  std::uint32_t* prefixes_;
  classifier<RadixKey> made_;
};

}  // namespace lockstep::detail
