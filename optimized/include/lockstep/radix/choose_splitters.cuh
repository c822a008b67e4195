// The first kernel of each sample sort level. For each segment, a block:
//   1. lists the segment's tiles, and enters its buckets as the next level's segments;
//   2. draws a random sample of its keys, and sorts it;
//   3. builds its classifier from that (choose_classifier.cuh).
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/block/radix_sort.cuh>
#include <lockstep/grid/sample.cuh>
#include <lockstep/radix/choose_classifier.cuh>
#include <lockstep/radix/presorted.cuh>
#include <lockstep/radix/run_index.cuh>
#include <lockstep/radix/tables.cuh>

namespace lockstep::detail {

// Division by a number that is known only at run time, in three instructions.
struct divisor {
  std::uint32_t value, inverse;

  __device__ explicit divisor(std::uint32_t given) : value(given), inverse(UINT32_MAX / given) {}

  [[nodiscard]] __device__ std::uint32_t divide(std::uint32_t number) const {
    const std::uint32_t at_least = __umulhi(number, inverse);
    return at_least + (number - at_least * value >= value ? 1 : 0);
  }
};

// Stratified sampling: one random position in each of `count` equal parts of a segment.
struct sample_positions {
  divisor stride;
  std::uint32_t size, count, seed;

  __device__ sample_positions(std::uint32_t items, std::uint32_t wanted, std::uint32_t given_seed)
      : stride(divide_up(items, wanted)), size(items), count(stride.divide(items - 1) + 1), seed(given_seed) {}

  [[nodiscard]] __device__ std::uint32_t at(std::uint32_t number) const {
    return number * stride.value + hash_below(number + seed, smaller(stride.value, size - number * stride.value));
  }
};

// The sample as the `Items` of block::radix_sort. Sorting it fills in `order`.
template <class Job>
struct key_sample {
  struct item {
    Job::radix_key key;
    int position;
  };

  const Job& job;
  Job::key* keys;
  std::uint16_t* order;

  [[nodiscard]] __device__ static int first_place() { return 0; }
  [[nodiscard]] __device__ item load(int position) const { return {job.key_of(keys[position]), position}; }
  [[nodiscard]] __device__ static auto key_of(const item& given) { return given.key; }
  __device__ void store(int place, const item& given) const {
    order[place] = static_cast<std::uint16_t>(given.position);
  }
  template <int Rows>
  __device__ void store_rows(int place, int size, const item (&given)[Rows]) const {
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      if (place + 32 * row < size) store(place + 32 * row, given[row]);
    }
  }

  [[nodiscard]] __device__ auto sorted(std::uint32_t place) const { return load(order[place]).key; }
};

// Writes a segment's tiles to the level's list, and empty tiles to the unused entries after them. This thread writes
// entries `first`, `first` + `step`, and so on.
template <class RadixKey>
__device__ void list_tiles(work_item* tiles, const level_segment<RadixKey>& own, const segment_origin& origin,
                           std::uint32_t number, std::uint32_t tile, std::uint32_t first, std::uint32_t step) {
  const std::uint32_t in_parent = own.begin - origin.begin,
                      slots = (in_parent + own.size) / tile - in_parent / tile + 1;
#pragma unroll 1
  for (std::uint32_t i = first; i < slots; i += step) {
    const std::uint32_t before = smaller(i * tile, own.size);
    const std::uint32_t size = own.kind == segment_kind::done ? 0 : smaller(own.size - before, tile);
    tiles[own.first_tile + i] = work_item::in_input(own.begin, own.begin + before, size, number);
  }
}

template <class Job, class Input>
class splitter_block {
  using radix_key = typename Job::radix_key;

  struct storage {
    block::radix_sort_storage<radix_key> sort;
    segment_origin origin;
    std::uint32_t seed;
  };

 public:
  __device__ splitter_block(const Job& job, Input& input, const level_tables<radix_key>& tables, int level)
      : job_(job),
        input_(input),
        tables_(tables),
        shared_(simt::shared<storage>()),
        words_(reinterpret_cast<std::uint32_t*>(shared_arrays<storage, shared_layout::fixed_for_sort>())),
        sample_{job, nullptr, nullptr},
        level_(level),
        is_last_level_(level + 1 == job.shape.levels) {
    sample_.keys = reinterpret_cast<Job::key*>(words_ + block::radix_sort_shape::words_for(job.shape.max_samples));
    sample_.order = reinterpret_cast<std::uint16_t*>(sample_.keys + job.shape.max_samples);
  }

  // Does all three steps for one segment. If that is the whole input, other blocks list its tiles.
  __device__ void prepare(std::uint32_t number, bool is_whole_input) {
    // The clock seeds the sample, so no input is slow every time. The result never depends on it.
    if (block::thread() == 0) shared_.seed = static_cast<std::uint32_t>(clock64()) * 0x10001U;
    if (block::thread() == 0 && !is_whole_input) shared_.origin = job_.origins_at(level_)[number];
    __syncthreads();
    const segment_origin& origin = shared_.origin;
    level_segment<radix_key> own = segment_of(origin);
    if (!is_whole_input) list_tiles(tables_.tiles, own, origin, number, job_.shape.tile, threadIdx.x, blockDim.x);
    __syncthreads();

    if (block::uniform(own.kind) != segment_kind::done) {
      const int bits =
          is_last_level_ ? job_.shape.fan_out_bits_for(own.size) : static_cast<int>(origin.early_fan_out_bits);
      own.classify.fan_out_bits = static_cast<std::uint8_t>(smaller(bits, job_.shape.max_fan_out_bits));
      if (block::thread() == 0) tables_.segments[number] = own;
      clear_tables(number);
      if (!is_last_level_ && own.is_split() && warp::index() + 1 == block::warps())
        list_children(own, number, is_whole_input);
      const sample_positions places(own.size, wanted_samples(own), shared_.seed);
      const bool is_input = block::uniform(origin.parent) == segment_origin::input;
      if (is_input) {
        sample_input(own, places);
      } else {
        locate_tiles_and_sample(own, runs_of(origin), places);
      }
      __syncthreads();
      if (block::uniform(own.is_split())) {
        sort_sample(places, is_input, is_whole_input);
        classifier_builder<radix_key, key_sample<Job>> builder(sample_, places.count, own.classify.fan_out_bits,
                                                               words_);
        const classifier<radix_key>& chosen = builder.choose(limits_for(own, places));
        if (block::thread() == 0) tables_.segments[number].classify = chosen;
        builder.write(classifier_table(number), tables_.has_one_key + std::size_t{number} * radix_shape::row_length);
      }
    } else if (block::thread() == 0) {
      tables_.segments[number] = own;
    }
    __syncthreads();
  }

  // Called by thread 0, before prepare().
  __device__ void take_whole_input(const segment_origin& origin) { shared_.origin = origin; }

  [[nodiscard]] __device__ level_segment<radix_key> segment_of(const segment_origin& origin) const {
    std::uint32_t begin = 0, end = origin.size;
    bool has_one_key = false;
    if (origin.parent != segment_origin::input) {
      const std::size_t entry = std::size_t{origin.parent} * radix_shape::row_length + origin.bucket;
      begin = job_.above.starts[entry];
      if (origin.bucket + 1 < origin.fan_out) end = job_.above.starts[entry + 1];
      has_one_key = job_.above.has_one_key[entry];
    }
    const segment_kind kind = end == begin || origin.begin + begin >= origin.wanted_end ? segment_kind::done
                              : has_one_key                                             ? segment_kind::one_key
                                                                                        : segment_kind::split;
    // A bucket needs at most one tile more than size / tile, so adding its index keeps the buckets' ranges of tiles
    // disjoint.
    const std::uint32_t first_tile = origin.first_tile + begin / job_.shape.tile + origin.bucket;
    return {{}, origin.begin + begin, end - begin, origin.wanted_end, first_tile, kind};
  }

 private:
  [[nodiscard]] __device__ run_list runs_of(const segment_origin& origin) const {
    const std::uint32_t end_tile = origin.parent_first_tile + divide_up<std::uint32_t>(origin.size, job_.shape.tile);
    return {origin.parent_first_tile,
            end_tile,
            origin.begin,
            0,
            origin.bucket,
            static_cast<std::uint16_t>(origin.bucket + 1)};
  }

  // Called by one warp. Appends the segment's buckets to the next level's segments, and reserves entries for their
  // tiles.
  __device__ void list_children(const level_segment<radix_key>& own, std::uint32_t number, bool is_whole_input) const {
    const std::uint32_t fan_out = own.fan_out(), tiles = own.size / job_.shape.tile + fan_out;
    radix_state::level_counts& below = job_.state->at[level_ + 1];
    std::uint32_t first = 0, first_tile = 0;
    if (warp::lane() == 0 && is_whole_input) {
      below.segments = fan_out, below.tiles = tiles;
    } else if (warp::lane() == 0) {
      first = atomicAdd(&below.segments, fan_out), first_tile = atomicAdd(&below.tiles, tiles);
    }
    segment_origin* children = job_.origins_at(level_ + 1) + __shfl_sync(all_lanes, first, 0);
    first_tile = __shfl_sync(all_lanes, first_tile, 0);
#pragma unroll 1
    for (std::uint32_t bucket = warp::lane(); bucket < fan_out; bucket += 32) {
      children[bucket] = segment_origin{number,
                                        own.begin,
                                        own.size,
                                        own.wanted_end,
                                        own.first_tile,
                                        first_tile,
                                        static_cast<std::uint16_t>(bucket),
                                        static_cast<std::uint16_t>(fan_out),
                                        own.classify.fan_out_bits};
    }
  }

  [[nodiscard]] __device__ std::uint32_t wanted_samples(const level_segment<radix_key>& own) const {
    const std::uint32_t wanted = is_last_level_ ? own.size / (job_.shape.bucket / tuning::samples_per_block)
                                                : tuning::samples_per_bucket * own.fan_out();
    return smaller<std::uint32_t>(larger(wanted, 4U * own.fan_out()), job_.shape.max_samples);
  }

  __device__ void sample_input(const level_segment<radix_key>& own, const sample_positions& places) const {
    constexpr int batch = tuning::max_samples / tuning::splitter_threads;
    typename Job::key drawn[batch]{};
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (const std::uint32_t i = threadIdx.x + k * tuning::splitter_threads; i < places.count)
        drawn[k] = input_.keys[std::int64_t{own.begin + places.at(i)}];
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (const std::uint32_t i = threadIdx.x + k * tuning::splitter_threads; i < places.count)
        sample_.keys[i] = drawn[k];
    }
  }

  // One pass over the segment's runs does two things: it tells each tile which runs to gather, and loads the sampled
  // keys.
  __device__ void locate_tiles_and_sample(const level_segment<radix_key>& own, const run_list& runs,
                                          const sample_positions& places) const {
    work_item* tiles = tables_.tiles + own.first_tile;
    const divisor tile(job_.shape.tile);
    const std::uint32_t last_tile = tile.divide(own.size - 1);
    block::item_loads loads;
    run_index index(runs, words_, sample_.order, job_.shape.max_samples);
    while (index.advance(job_.above.offsets, shared_.sort.scan)) {
#pragma unroll 1
      for (std::uint32_t i = tile.divide(index.begin()) + threadIdx.x; i <= last_tile + 1; i += blockDim.x) {
        const std::uint32_t position = i <= last_tile ? i * tile.value : own.size - 1;
        if (position >= index.end()) break;
        if (position < index.begin()) continue;
        const run_index::found first = index.find(position);
        if (i > 0) tiles[i - 1].runs.end_tile = runs.first_tile + first.run + 1;
        if (i > last_tile) break;
        run_list& opened = tiles[i].runs;
        opened.first_tile = runs.first_tile + first.run;
        opened.first_item = runs.first_item + first.run * tile.value;
        opened.skipped = first.in_run;
        opened.low = runs.low, opened.high = runs.high;
      }
      if (!own.is_split()) continue;
#pragma unroll 1
      for (std::uint32_t i = places.stride.divide(index.begin()) + threadIdx.x; i < places.count; i += blockDim.x) {
        const std::uint32_t position = places.at(i);
        if (position >= index.end()) break;
        if (position < index.begin()) continue;
        const run_index::found drawn = index.find(position);
        loads.start(sample_.keys[i], job_.source.key(runs.first_item + drawn.run * tile.value + drawn.in_tile));
      }
    }
    loads.wait();
  }

  // It ends with a barrier.
  __device__ void sort_sample(const sample_positions& places, bool is_input, bool is_whole_input) const {
    const block::radix_sort_shape::rows mine(static_cast<int>(places.count));
    if (const int padding = mine.size + block::thread(); padding < mine.padded_size())
      sample_.keys[padding] = sample_.keys[0];
    __syncthreads();
    constexpr int first_guess = block::radix_sort_shape::min_passes + 1;
    const int passes =
        block::uniform(is_input ? first_guess : larger<int>(job_.state->passes, block::radix_sort_shape::min_passes));
    block::radix_sort<radix_key> sort(shared_.sort, words_, job_.shape.ranking, passes);
    sort(sample_, mine);
    if (is_whole_input && block::thread() == 0) job_.state->passes = sort.passes();
    __syncthreads();
  }

  [[nodiscard]] __device__ int classifier_vectors() const { return job_.shape.classifier_vectors(sizeof(radix_key)); }
  [[nodiscard]] __device__ uint4* classifier_table(std::uint32_t number) const {
    return tables_.classifiers + std::size_t{number} * classifier_vectors();
  }

  // The classifier's table is cleared too, since sort_tiles_kernel copies all of it, whatever the segment's kind.
  __device__ void clear_tables(std::uint32_t number) const {
    if (block::thread() < job_.shape.max_fan_out()) {
      const std::size_t entry = std::size_t{number} * radix_shape::row_length + block::thread();
      tables_.starts[entry] = 0;
      tables_.has_one_key[entry] = false;
    }
#pragma unroll 1
    for (int i = block::thread(); i < classifier_vectors(); i += block::threads())
      classifier_table(number)[i] = uint4{};
  }

  // A bucket may get twice its share of the sample, and a cell its share, or three times that if the last level comes
  // next and has fan-out to spare. In the last level, it is enough that they fit a block with room for the sampling
  // error.
  [[nodiscard]] __device__ sample_limits limits_for(const level_segment<radix_key>& own,
                                                    const sample_positions& places) const {
    const std::uint32_t share = places.count >> own.classify.fan_out_bits;
    const std::uint32_t of_block = is_last_level_ ? places.stride.divide(job_.shape.bucket) : 0;
    const bool has_spare =
        level_ + 2 == job_.shape.levels &&
        job_.shape.fan_out_bits_for(own.size >> own.classify.fan_out_bits) < job_.shape.max_fan_out_bits;
    return {larger(2 * share + 2, of_block * 3 / 4), larger(larger(has_spare ? 3 * share : share, 1U), of_block / 3)};
  }

  const Job& job_;
  Input& input_;
  level_tables<radix_key> tables_;
  storage& shared_;
  std::uint32_t* words_;
  key_sample<Job> sample_;
  int level_;
  bool is_last_level_;
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// In a sort without segments, the first launch also reads the count and picks the first level that it needs. Block 0
// samples, and job.presorted_blocks more list the tiles and check for sorted input.
template <class Job, class Input, class Count>
__global__ void __launch_bounds__(tuning::splitter_threads, resident_blocks_bound(tuning::splitter_threads, 2))
    choose_splitters_kernel(Job job, Input input, Count count) {
  using block_type = splitter_block<Job, Input>;
  if (job.level > 0 && block::thread() == 0) prefetch_line(job.origins_at(job.level) + blockIdx.x);
  follow_previous_kernel();
  radix_state& state = *job.state;
  const bool is_first = job.level == 0 && !job.has_segments;
  if (!is_first && !job.has_segments && (job.level <= state.first_level || state.is_presorted)) return;
  const auto items = is_first ? static_cast<std::uint32_t>(count.read()) : 0;
  const int level = is_first ? job.shape.levels - job.shape.levels_for(items) : job.level;
  const auto tables = (level - job.level) % 2 == 0 ? job.tables : job.above;
  block_type chooser(job, input, tables, level);

  if (is_first && blockIdx.x > 0) {
    const std::uint32_t number = blockIdx.x - 1;
    const auto whole_input = segment_origin::of_input(0, items, items, 0, job.shape);
    list_tiles(tables.tiles, chooser.segment_of(whole_input), whole_input, 0, job.shape.tile,
               number * blockDim.x + threadIdx.x, job.presorted_blocks * blockDim.x);
    presorted_check<Job, Input>(job, input, items).run(number);
    return;
  }
  if (is_first && block::thread() == 0) {
    state = radix_state{.items = items, .first_level = static_cast<std::uint8_t>(level)};
    chooser.take_whole_input(segment_origin::of_input(0, items, items, 0, job.shape));
    state.at[level] = {1, items / job.shape.tile + 1, 0};
  }
  const std::uint32_t segments = is_first ? 1 : state.at[level].segments;
#pragma unroll 1
  for (std::uint32_t number = blockIdx.x; number < segments; number += gridDim.x) chooser.prepare(number, is_first);
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
