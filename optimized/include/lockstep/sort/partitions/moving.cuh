// The three ways in which a block moves items: to their buckets, to their sorted places, or as they lie.
#pragma once

#include <cstdint>

#include <lockstep/sort/entries.cuh>
#include <lockstep/sort/partitions/bucket.cuh>

namespace lockstep::detail {

// Stably, a tile at a time. A thread that owns a digit gives where its next item goes, with top_bit for the result.
template <class Whole, class Job>
__device__ void move_to_buckets(Job& job, place source, place target, std::uint32_t begin, std::uint32_t end,
                                std::uint32_t next, std::uint8_t* all_digits, int largest_tile) {
  constexpr int threads = partition_threads;
  auto& shared = simt::shared<partition_shared<Whole>>();
  auto* entries = reinterpret_cast<tile_entry*>(shared.arrays());
  unsigned char* digit_buffer = shared.arrays() + largest_tile * sizeof(tile_entry);
  // Copies are quickest to whole lines, and the largest tile is a whole number of those.
  unsigned char* key_buffer = digit_buffer + largest_tile + 128;
  [[maybe_unused]] unsigned char* value_buffer = key_buffer + largest_tile * Job::key_bytes + 128;

  const auto tile = static_cast<std::uint32_t>(largest_tile);
  const auto size_from = [&](std::uint32_t first) { return static_cast<int>(smaller(end - first, tile)); };
  bulk_copy digit_copy(shared.copying[0]), key_copy(shared.copying[1]), value_copy(shared.copying[2]);
  column<std::uint8_t, const std::uint8_t*> digit_column{all_digits, all_digits, all_digits};
  const auto stage_digits = [&](std::uint32_t first) {
    return start_staging(digit_column, place::input, first, size_from(first), digit_buffer, digit_copy);
  };

  const std::uint8_t* digits = stage_digits(begin);
#pragma unroll 1
  for (std::uint32_t first = begin; first < end; first += tile) {
    // Ranking needs only the digits, so the items arrive meanwhile.
    const int size = size_from(first);
    const auto* keys = start_staging(job.keys, source, first, size, key_buffer, key_copy);
    [[maybe_unused]] const typename decltype(job.values)::stored* values = nullptr;
    if constexpr (Job::has_values) values = start_staging(job.values, source, first, size, value_buffer, value_copy);
    digit_copy.wait();
    __syncthreads();

    const auto digit_at = [digits](int i) -> unsigned { return digits[i]; };
    tile_ranking<threads, sort_ranking::checked_atomic_add, position_entries<decltype(digit_at)>> ranking(
        shared.ranking, entries, size, {digit_at});
    const std::uint32_t count = ranking.count(), start = ranking.lay_out(count);
    // An offset is kept a tile too high, so that it is never negative and leaves top_bit alone.
    if (owns_digit()) shared.per_digit[threadIdx.x] = next + tile - start, next += count;
    ranking.place();
    fence_shared_for_copies();
    key_copy.wait(), value_copy.wait();
    __syncthreads();
    if (first + tile < end) digits = stage_digits(first + tile);

    ranking.with_stable_order([&] {
      bool misplaced = false;
      const auto write = [&](const auto* staged, auto& items, bool checks) {
        write_out<threads>(staged, size, [&](unsigned i) {
          if (checks) misplaced |= ranking.is_misplaced(i);
          const std::uint32_t offset = shared.per_digit[digit_of_entry(entries[i])];
          auto* to = (offset & top_bit) != 0 ? items.result : items.at(target);
          return item_address{position_of_entry(entries[i]), to + (offset % top_bit + i - tile)};
        });
      };
      write(keys, job.keys, true);
      if constexpr (Job::has_values) write(values, job.values, false);
      fence_shared_for_copies();
      return misplaced;
    });
  }
}

// It may sort in place. `bucket` lies in shared memory. once_staged() is called after the first barrier. It ends with a
// barrier.
template <class Job, class Reader, class OnceStaged>
__device__ void finish_bucket(Job& job, const Reader& read, const sort_segment& bucket, int capacity,
                              OnceStaged once_staged) {
  const bucket_arrays<typename Reader::whole> arrays{capacity};
  auto& shared = simt::shared<partition_shared<typename Reader::whole>>();
  const auto size = static_cast<int>(bucket.size);
  const auto stage_column = [&](auto& items, unsigned char* buffer) {
    bulk_copy copy(shared.copying[0]);
    const auto* staged = start_staging(items, bucket.where, bucket.begin, size, buffer, copy);
    if (buffer == arrays.buffer()) prefetch(job.values, bucket.where, bucket.begin, size);
    copy.wait();
    __syncthreads();
    return staged;
  };

  const auto* keys = stage_column(job.keys, arrays.buffer());
  once_staged();
  bucket_sorter<Reader>(read, arrays, keys, size).run();
  const auto route = [&](unsigned i) { return item_move{shared.order[i], i}; };
  bulk_copy copy(shared.copying[0]);

  // Narrow values fit where the order was worked out, so they arrive while the keys are written.
  [[maybe_unused]] const typename decltype(job.values)::stored* values = nullptr;
  constexpr bool values_come_early = Job::has_values && Job::value_bytes <= sizeof(std::uint64_t);
  if constexpr (values_come_early)
    values = start_staging(job.values, bucket.where, bucket.begin, size, arrays.words(), copy);
  if (job.places.keys_are_wanted) write_out<partition_threads>(keys, job.keys.result + bucket.begin, size, route);
  copy.wait();
  if constexpr (!values_come_early) fence_shared_for_copies();
  __syncthreads();
  if constexpr (Job::has_values) {
    if constexpr (!values_come_early) values = stage_column(job.values, arrays.words());
    write_out<partition_threads>(values, job.values.result + bucket.begin, size, route);
    fence_shared_for_copies();
    __syncthreads();
  }
}

template <class Job>
__device__ void copy_to_result(Job& job, std::uint32_t begin, std::uint32_t end) {
  const auto copy = [&](auto& items) {
    write_out<partition_threads>(items.spare + begin, items.result + begin,
                                 static_cast<int>(smaller(end - begin, 1U << 24)),
                                 [](unsigned i) { return item_move{i, i}; });
  };
  for (; begin < end; begin += 1U << 24) {
    if (job.places.keys_are_wanted) copy(job.keys);
    if constexpr (Job::has_values) copy(job.values);
  }
}

}  // namespace lockstep::detail
