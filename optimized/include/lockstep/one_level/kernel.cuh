// A one-level sample sort for up to 2^17 numbers (sort_path::slices). This size is bound by latency, so it has only
// two kernels, and moves each item once. Each block writes one bucket of the result.
//   1. classify_keys_kernel: every block sorts the same sample, which gives the splitters. It then writes a one-byte
//      bucket id for each key in its share of the input.
//   2. sort_buckets_kernel: every block scans all the ids, gathers its own bucket, and sorts it in shared memory.
#pragma once

#include <cstdint>

#include <lockstep/common/positioned_key.cuh>
#include <lockstep/grid/sample.cuh>
#include <lockstep/one_level/block_sort.cuh>
#include <lockstep/onesweep/columns.cuh>

namespace lockstep::detail {

// Writes input[source(i)] to target[i], for i = first, first + step, and so on below `end`.
template <class Job, class Source>
__device__ void gather_items(Job& job, sort_buffer target, std::uint32_t first, std::uint32_t end, std::uint32_t step,
                             Source source) {
  constexpr int batch = Job::key_bytes + Job::value_bytes <= 16 ? 4 : 2;
#pragma unroll 1
  for (; first < end; first += batch * step) {
    std::uint32_t from[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) from[k] = source(first + k * step < end ? first + k * step : first);
    typename decltype(job.keys)::stored keys[batch]{};
    [[maybe_unused]] typename decltype(job.values)::stored values[batch]{};
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (job.io.keys_are_wanted) keys[k] = job.keys.input[from[k]];
      if constexpr (Job::has_values) values[k] = job.values.input[from[k]];
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (first + k * step >= end) break;
      if (job.io.keys_are_wanted) job.keys.at(target)[first + k * step] = keys[k];
      if constexpr (Job::has_values) job.values.at(target)[first + k * step] = values[k];
    }
  }
}

struct one_level_scratch {
  std::uint32_t* is_in_order;  // a word for each block
  uint4* bucket_ids;
};

struct one_level_shape {
  static constexpr int rows = 4, samples_per_bucket = 8;
  int max_keys;    // the keys that shared memory holds
  int max_sorted;  // the most keys that a block sorts at once
  std::uint32_t seed;
  int max_items;  // a larger deferred count is left to Onesweep
};

template <class RadixKey>
struct alignas(16) one_level_shared {
  using key = positioned_key<RadixKey>;
  static constexpr int bytes_per_key = sizeof(key) + sizeof(std::uint32_t) + sizeof(std::uint16_t);

  ordering_storage<key> ordering;
  pivot_tree<key> splitters;
  key floor, ceiling;  // the range of keys being sorted, if a bucket is too large to sort at once
  std::uint32_t gathered, before;

  __device__ key_list<key> list(int max_keys) {
    auto* keys = reinterpret_cast<key*>(this + 1);
    auto* words = reinterpret_cast<std::uint32_t*>(keys + max_keys);
    return {keys, words, reinterpret_cast<std::uint16_t*>(words + max_keys)};
  }
};

template <class Job, class Reader>
class one_level_block {
  using shared_type = one_level_shared<typename Reader::radix_key>;
  using key = typename shared_type::key;
  // A bucket id has its top bit set, so that one subtraction compares four of them without borrows between bytes.
  static constexpr std::uint32_t each_byte = 0x01010101, top_bits = 128 * each_byte;

 public:
  __device__ one_level_block(Job& job, const Reader& read, std::uint32_t n, one_level_shape shape,
                             one_level_scratch scratch)
      : job_(job),
        read_(read),
        n_(n),
        buckets_(static_cast<int>(smaller(larger(n / 128, 1U), gridDim.x))),
        shape_(shape),
        scratch_(scratch),
        shared_(simt::shared<shared_type>()),
        list_(shared_.list(shape.max_keys)) {}

  // The first kernel. In place, the second would overwrite items that other blocks have yet to read, so this one also
  // copies them for it.
  __device__ void classify() {
    prefetch(job_.keys, sort_buffer::input, begin(), static_cast<int>(end() - begin()));
    prefetch(job_.values, sort_buffer::input, begin(), static_cast<int>(end() - begin()));
    if (buckets_ > 1) find_splitters();
    write_bucket_ids(begin(), end());
    if (job_.io.input_is_result) copy_own_share(sort_buffer::alternate);
  }

  // The second kernel.
  __device__ void write() {
    const bool is_in_order = threadIdx.x >= gridDim.x || scratch_.is_in_order[threadIdx.x] != 0;
    if (threadIdx.x == 0) shared_.gathered = shared_.before = 0;
    __syncthreads();
    gather_bucket(false, false);
    if (block::any(!is_in_order)) {
      sort_bucket();
    } else {
      copy_own_share(sort_buffer::result);
    }
  }

 private:
  [[nodiscard]] __device__ std::uint32_t share() const { return divide_up(n_, 32 * gridDim.x) * 32; }
  [[nodiscard]] __device__ std::uint32_t begin() const { return smaller(blockIdx.x * share(), n_); }
  [[nodiscard]] __device__ std::uint32_t end() const { return smaller(begin() + share(), n_); }

  __device__ void copy_own_share(sort_buffer target) {
    gather_items(job_, target, begin() + threadIdx.x, end(), one_level_threads, [](auto i) { return i; });
  }

  [[nodiscard]] __device__ key key_at(std::uint32_t i) const { return {i, read_(job_.keys.input[i])}; }

  // Sorts the sample, and takes the splitters from it. It ends with a barrier.
  __device__ void find_splitters() {
    const std::uint32_t samples = buckets_ * one_level_shape::samples_per_bucket, thread = threadIdx.x;
    if (thread < samples)
      list_.keys[thread] = key_at(thread * n_ / samples + hash_below(shape_.seed + thread, n_ / samples));
    __syncthreads();
    const bool is_unsorted = block::any(thread + 1 < samples && list_.keys[thread + 1] < list_.keys[thread]);
    if (is_unsorted) order_keys<1>(list_, static_cast<int>(samples), shape_.seed, shared_.ordering);
    if (const std::uint32_t rank = (thread + 1) * one_level_shape::samples_per_bucket; rank < samples)
      shared_.splitters.set(static_cast<int>(thread) + 1, list_.keys[is_unsorted ? list_.order[rank] : rank]);
    __syncthreads();
  }

  __device__ void write_bucket_ids(std::uint32_t begin, std::uint32_t end) {
    auto* bucket_ids = reinterpret_cast<std::uint8_t*>(scratch_.bucket_ids);
    bool has_descent = false;
#pragma unroll 1
    for (std::uint32_t i = begin + threadIdx.x; i < end; i += one_level_threads) {
      const key own = key_at(i);
      has_descent |= key_at(smaller(i + 1, n_ - 1)).bits < own.bits;
      bucket_ids[i] = static_cast<std::uint8_t>(128 + shared_.splitters.gap_of(own, buckets_ - 1));
    }
    if (blockIdx.x == 0 && threadIdx.x < -n_ % 16) bucket_ids[n_ + threadIdx.x] = 255;
    has_descent = block::any(has_descent);
    if (threadIdx.x == 0) scratch_.is_in_order[blockIdx.x] = has_descent ? 0 : 1;
  }

  // Lists the positions of this block's keys, as many as fit, and counts the keys that sort before them.
  __device__ void gather_bucket(bool has_floor, bool has_ceiling) {
    constexpr int batch = 4;
    const std::uint32_t own = blockIdx.x * each_byte, vectors = divide_up(n_, 16U);
    std::uint32_t before = 0;
#pragma unroll 1
    for (std::uint32_t next = threadIdx.x; next < vectors; next += batch * one_level_threads) {
      uint4 bucket_ids[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::uint32_t i = next + k * one_level_threads;
        bucket_ids[k] = i < vectors ? scratch_.bucket_ids[i] : uint4{~0U, ~0U, ~0U, ~0U};
      }
      // The batch has 16 words of ids. Bit 8 * b + w of found[h] is set if byte b of word 8 * h + w is this block's id.
      std::uint32_t found[2]{};
#pragma unroll
      for (int i = 0; i < 4 * batch; ++i) {
        const uint4 four = bucket_ids[i / 4];
        const std::uint32_t word = i % 4 == 0 ? four.x : i % 4 == 1 ? four.y : i % 4 == 2 ? four.z : four.w;
        before += __popc(~(word - own) & top_bits);
        if (next + i / 4 * one_level_threads < vectors)
          found[i / 8] |= ((word - own) & ~(word - own - each_byte) & top_bits) >> (7 - i % 8);
      }
      for (std::uint64_t left = std::uint64_t{found[1]} << 32 | found[0]; left != 0; left &= left - 1) {
        const int bit = __ffsll(static_cast<long long>(left)) - 1, word = bit / 32 * 8 + bit % 8;
        const std::uint32_t i = 16 * (next + word / 4 * one_level_threads) + word % 4 * 4 + bit / 8 % 4;
        if (i >= n_ || (has_ceiling && !(key_at(i) < shared_.ceiling))) continue;
        if (has_floor && key_at(i) < shared_.floor) {
          ++before;
        } else if (const auto slot = static_cast<int>(atomicAdd(&shared_.gathered, 1U)); slot < shape_.max_sorted) {
          list_.words[slot] = i;
        }
      }
    }
    before = warp::sum(before);
    if (warp::lane() == 0) atomicAdd(&shared_.before, before);
  }

  // Sorts the bucket and writes it. At the largest count, about one sort in thousands has a bucket too large for shared
  // memory. That is then sorted one range of keys at a time.
  __device__ void sort_bucket() {
    bool has_floor = false, has_ceiling = false;
#pragma unroll 1
    while (true) {
      const std::uint32_t start = shared_.before;
      const int gathered = static_cast<int>(shared_.gathered), size = smaller(gathered, shape_.max_sorted);
#pragma unroll 1
      for (int i = static_cast<int>(threadIdx.x); i < size; i += one_level_threads)
        list_.keys[i] = key_at(list_.words[i]);
      order_keys<one_level_shape::rows>(list_, size, shape_.seed, shared_.ordering);
      if (gathered == size) {
        gather_items(job_, sort_buffer::result, start + threadIdx.x, start + size, one_level_threads,
                     [&](std::uint32_t i) { return list_.keys[list_.order[i - start]].position; });
        if (!has_ceiling) return;
      }
      has_floor |= gathered == size, has_ceiling = gathered > size;
      if (threadIdx.x == 0) {
        if (has_ceiling) shared_.ceiling = list_.keys[list_.order[size / 2]];
        if (!has_ceiling) shared_.floor = shared_.ceiling;
        shared_.gathered = shared_.before = 0;
      }
      __syncthreads();
      gather_bucket(has_floor, has_ceiling);
      __syncthreads();
    }
  }

  Job& job_;
  const Reader& read_;
  std::uint32_t n_;
  int buckets_;
  one_level_shape shape_;
  one_level_scratch scratch_;
  shared_type& shared_;
  key_list<key> list_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

template <class Job, class Count>
__global__ void __launch_bounds__(one_level_threads, resident_blocks_bound(one_level_threads, 2))
    classify_keys_kernel(Job job, Count count, key_reader<typename Job::digits_type> read, one_level_shape shape,
                         one_level_scratch scratch) {
  simt::let_next_kernel_start();
  if (const std::int64_t n = count.read(); n > 0 && n <= shape.max_items)
    one_level_block<Job, decltype(read)>(job, read, static_cast<std::uint32_t>(n), shape, scratch).classify();
}

template <class Job, class Count>
__global__ void __launch_bounds__(one_level_threads, resident_blocks_bound(one_level_threads, 2))
    sort_buckets_kernel(Job job, Count count, key_reader<typename Job::digits_type> read, one_level_shape shape,
                        one_level_scratch scratch) {
  if (count.capacity > shape.max_items) simt::let_next_kernel_start();  // which is Onesweep's first
  simt::wait_for_previous_kernel();
  if (const std::int64_t n = count.read(); n > 0 && n <= shape.max_items)
    one_level_block<Job, decltype(read)>(job, read, static_cast<std::uint32_t>(n), shape, scratch).write();
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
