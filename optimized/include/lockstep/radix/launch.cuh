// The sample sort's scratch and launches. It is a multi-level MSD sort, whose kernels run in this order:
//   1. For each level, choose_splitters_kernel samples each segment, and sort_tiles_kernel partitions each tile by
//      bucket.
//   2. list_buckets_kernel groups the last level's buckets into work items for one block each.
//   3. finish_buckets_kernel sorts those in shared memory, and writes the result.
// tables.cuh describes the data that they pass on.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/call/scratch.cuh>
#include <lockstep/radix/choose_splitters.cuh>
#include <lockstep/radix/finish_bucket.cuh>
#include <lockstep/radix/list_buckets.cuh>
#include <lockstep/radix/plan.cuh>
#include <lockstep/radix/sort_tiles.cuh>

namespace lockstep::detail {

// Allocates the job's tables from scratch. The buffers for items are allocated separately.
template <class Job>
void place_tables(Job& job, const radix_plan& plan, scratch_layout& scratch) {
  constexpr std::size_t row = radix_shape::row_length;
  const auto place = [&](level_tables<typename Job::radix_key>& tables) {
    scratch.take(tables.segments, plan.table_segments);
    scratch.take(tables.classifiers,
                 plan.table_segments * plan.shape.classifier_vectors(sizeof(typename Job::radix_key)));
    scratch.take(tables.has_one_key, plan.table_segments * row);
    scratch.take(tables.starts, plan.table_segments * row);
    scratch.take(tables.tiles, plan.table_tiles);
    scratch.take(tables.offsets.entries, plan.table_tiles * row);
    tables.offsets.tiles = static_cast<std::uint32_t>(plan.table_tiles);
  };
  job.shape = plan.shape;
  scratch.take(job.state, 1);
  scratch.take(job.reports, 1);
  scratch.take(job.buckets, plan.table_buckets);
  job.max_segments = static_cast<std::uint32_t>(plan.table_segments);
  scratch.take(job.origins, plan.table_segments * plan.table_levels);
  place(job.tables);
  if (plan.table_levels > 1) place(job.above);
}

inline namespace LOCKSTEP_DETAIL_BUILD {

// Launches one wave of blocks, or `max_work` blocks if that is fewer.
template <class... Parameters>
status launch_wave(void (*kernel)(Parameters...), block_size size, std::size_t max_work, const radix_shape& shape,
                   cudaStream_t stream, std::type_identity_t<Parameters>... arguments) {
  int resident = 0;
  LOCKSTEP_DETAIL_TRY(count_resident_blocks(kernel, size.threads, size.shared_bytes, resident));
  const auto wave = static_cast<std::size_t>(larger(resident, 1) * shape.multiprocessors);
  return simt::launch(kernel,
                      {.grid = static_cast<unsigned>(smaller(wave, max_work)),
                       .block = static_cast<unsigned>(size.threads),
                       .shared_bytes = size.shared_bytes,
                       .stream = stream,
                       .dependent = true},
                      arguments...);
}

// Launches the levels and the last two kernels. Without segments, the caller has already launched the first level's
// choose_splitters_kernel.
template <int Rows, int ResidentThreads, class Job, class Input, class Count, class FinishInput>
status launch_levels(Job job, const radix_plan& plan, const Input& input, const Count& count,
                     const FinishInput& finish_input, cudaStream_t stream) {
  const auto capacity = static_cast<std::size_t>(count.capacity);
  const radix_shape& shape = plan.shape;
  for (; job.level < shape.levels; job.go_down()) {
    const bool is_whole_input = job.level == 0 && !job.has_segments;
    const std::size_t segments = is_whole_input ? 1 : plan.segments;
    if (!is_whole_input) {
      LOCKSTEP_DETAIL_TRY(launch_wave(choose_splitters_kernel<Job, Input, Count>, plan.splitting, segments, shape,
                                      stream, job, input, count));
    }
    LOCKSTEP_DETAIL_TRY(launch_wave(sort_tiles_kernel<Rows, ResidentThreads, Job, Input>, plan.level,
                                    capacity / shape.tile + segments, shape, stream, job, input));
  }
  if (shape.levels > 0) {
    const std::size_t listing_blocks =
        divide_up<std::size_t>(std::size_t{plan.segments} * shape.max_fan_out(), bucket_listing_threads);
    LOCKSTEP_DETAIL_TRY(launch_wave(list_buckets_kernel<typename Job::radix_key>, {bucket_listing_threads, 0},
                                    listing_blocks, shape, stream, shape, job.state, job.above, job.buckets));
  }
  return launch_wave(finish_buckets_kernel<Job, FinishInput>, plan.finish, plan.buckets, shape, stream, job,
                     finish_input);
}

template <int Rows, int ResidentThreads, class Job, class Input, class Count>
status launch_sample_sort(Job job, const radix_plan& plan, const Input& input, const Count& count,
                          cudaStream_t stream) {
  job.presorted_blocks = presorted_blocks_for(count.capacity, plan.shape.multiprocessors);
  LOCKSTEP_DETAIL_TRY(simt::launch(choose_splitters_kernel<Job, Input, Count>,
                                   {.grid = static_cast<unsigned>(1 + job.presorted_blocks),
                                    .block = static_cast<unsigned>(plan.splitting.threads),
                                    .shared_bytes = plan.splitting.shared_bytes,
                                    .stream = stream},
                                   job, input, count));
  return launch_levels<Rows, ResidentThreads>(job, plan, input, count, no_input{}, stream);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
