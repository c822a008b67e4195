// One tile of one Onesweep pass: load it, rank it, look back for each digit's global offset, and scatter it.
#pragma once

#include <cstdint>

#include <lockstep/onesweep/entries.cuh>
#include <lockstep/onesweep/fill.cuh>
#include <lockstep/onesweep/job.cuh>
#include <lockstep/onesweep/tiling.cuh>
#include <lockstep/onesweep/work_list.cuh>
#include <lockstep/radix/tuning.cuh>

namespace lockstep::detail {

struct sort_step {
  int number, pass;
  sort_buffer source, target;
  std::uint64_t first_ticket;
  bool writes_keys;
  std::int64_t digit_start;  // the offset of this thread's digit in the whole column
  bool is_last_pass;
  std::uint64_t ones;  // the bits that are set in some key, from which the last two kinds of pass rebuild keys
};

enum class pass_kind : std::uint8_t {
  plain,
  skewed,  // several digits are frequent
  // The keys have 64 bits and share their upper word, as small indices do. Between the passes that word holds the
  // value, which saves a third of the bytes and one of the two scatters.
  packed,
  // The sort has one pass, and the keys differ only in its digit, as the ids of a few categories do. The pass reads
  // the digits that the histogram has saved, and not the keys.
  saved_digits,
};

// Processing a tile also takes the block's next ticket, but only after the tile's look-back. So a block never holds two
// tiles that are waiting, which the limit of one block for each look-back slot relies on.
template <int Threads, sort_ranking Method, int Slots, pass_kind Kind, class Job>
class tile_mover {
  using shared_type = sort_shared<Threads, Job::max_passes>;
  using stored_key = typename Job::digits_type::stored;

  // The last warp does not scatter, so that it can load the values or the next tile meanwhile.
  static constexpr int writers = Threads - 32;

 public:
  __device__ tile_mover(Job& job, const sort_step& step, const tiling& tiles, const sort_shape& shape,
                        work_list<Threads>& work, look_back_ring ring)
      : job_(job),
        step_(step),
        tiles_(tiles),
        shape_(shape),
        work_(work),
        ring_(ring),
        shared_(simt::shared<shared_type>()) {}

  __device__ void sort(const tile_range& tile) {
    if constexpr (Job::only_counts) {
      work_.request_ticket();
      fill_keys<Threads>(job_, step_.target, tile.first, tile.size, step_.digit_start);
    } else if constexpr (Job::moves_keys_as_entries) {
      sort_keys_as_entries(tile);
    } else if constexpr (Kind == pass_kind::packed) {
      sort_packed(tile);
    } else if constexpr (Kind == pass_kind::saved_digits) {
      sort_by_saved_digits(tile);
    } else {
      sort_by_positions(tile);
    }
  }

  __device__ void copy(const tile_range& tile) {
    const auto copy_column = [&](auto& items) {
      const auto* staged = stage_tile(items, tile, key_buffer());
      __syncthreads();
      write_out<Threads>(staged, items.result + tile.first, tile.size, [](unsigned i) { return item_move{i, i}; });
      fence_shared_for_copies();
      __syncthreads();
    };
    work_.request_ticket();
    if (job_.io.keys_are_wanted) copy_column(job_.keys);
    if constexpr (Job::has_values) copy_column(job_.values);
  }

  // A release store would delay the tile's scatter. So the look-back slot is released while the next tile loads, or at
  // the end of the step. With saved digits the next tile is already loaded, so the idle warp releases the slot during
  // the scatter.
  __device__ void release_slot() {
    constexpr int releaser = Kind == pass_kind::saved_digits ? writers : 0;
    if (threadIdx.x == releaser && unreleased_ >= 0) look_back<Slots>(ring_, step_.number, unreleased_).finish();
    unreleased_ = -1;
  }

 private:
  __device__ void sort_by_positions(const tile_range& tile) {
    const int size = tile.size;
    const stored_key* keys = read_keys(tile);
    const auto digit_at = [&, window = job_.range.window(step_.pass)](int i) {
      return job_.digits.digit(keys[i], window);
    };
    auto ranking = rank(tile, position_entries<decltype(digit_at)>{digit_at});
    [[maybe_unused]] bool values_come_early = false;
    if constexpr (Job::has_values) {
      values_come_early = shape_.has_two_buffers && job_.values.is_in_memory(step_.source);
      if (values_come_early && !writes()) stage_ahead(job_.values, tile, value_buffer());
    } else {
      work_.request_ticket();
    }

    // Write the keys, checking their order on the way, and then the values.
    const auto route = [&](unsigned i) { return route_by_position(i); };
    ranking.with_stable_order([&] {
      bool misplaced = false;
      if (writes() && step_.writes_keys) {
        write_out<writers>(keys, job_.keys.at(step_.target), size, [&](unsigned i) {
          misplaced |= ranking.is_misplaced(i);
          return route(i);
        });
      } else if (writes()) {
#pragma unroll 1
        for (int i = static_cast<int>(threadIdx.x); i < size; i += writers) misplaced |= ranking.is_misplaced(i);
      }
      fence_shared_for_copies();
      return misplaced;
    });
    if constexpr (Job::has_values) {
      const auto* values = stage_tile(job_.values, tile, value_buffer(), values_come_early);
      if (!values_come_early) __syncthreads();
      work_.request_ticket();
      prefetch_later_keys(tile);
      if (shape_.has_two_buffers) stage_next_keys();
      if (writes()) write_out<writers>(values, job_.values.at(step_.target), size, route);
      fence_shared_for_copies();
    }
  }

  __device__ void sort_packed(const tile_range& tile) {
    using word = units<std::uint32_t, 1>;
    const int size = tile.size;
    const stored_key* items = read_keys(tile);
    auto* words = reinterpret_cast<word*>(const_cast<stored_key*>(items));
    const auto key_in = [&](word lower) { return stored_key{{step_.ones >> 32 << 32 | lower.unit[0]}}; };
    const auto digit_at = [&, window = job_.range.window(step_.pass)](int i) {
      return job_.digits.digit(key_in(words[2 * i]), window);
    };
    // The first pass loads the values while it ranks. Each warp overwrites only keys that it has staged itself.
    block::item_loads loads;
    const ranking_warp_tile<Threads> mine(size);
    int next = mine.begin + warp::lane();
    const auto load_values = [&](int end) {
      if (step_.number > 0 || !mine.exists()) return;
#pragma unroll 4
      for (end = smaller(end, mine.end); next < end; next += 32)
        loads.start_reading(words[2 * next + 1], job_.values.input, tile.first + next);
    };
    auto ranking = rank(tile, position_entries<decltype(digit_at)>{digit_at}, [&](rank_phase phase) {
      if (phase == rank_phase::done) return loads.wait();
      load_values(phase == rank_phase::place ? mine.end : next + 32 * tuning::packed_rows_in_flight);
    });
    work_.request_ticket();

    stored_key* keys = job_.keys.at(step_.target);
    word* values = job_.values.at(step_.target);
    ranking.with_stable_order([&] {
      bool misplaced = false;
      const auto route = [&](unsigned i) {
        misplaced |= ranking.is_misplaced(i);
        return route_by_position(i);
      };
      if (step_.is_last_pass) {
        scatter<Threads>(items, size, route, [&](std::int64_t to, stored_key item) {
          if (step_.writes_keys) keys[to] = key_in({{static_cast<std::uint32_t>(item.unit[0])}});
          values[to] = {{static_cast<std::uint32_t>(item.unit[0] >> 32)}};
        });
      } else {
        write_out<Threads>(items, keys, size, route);
      }
      fence_shared_for_copies();
      return misplaced;
    });
  }

  __device__ void sort_by_saved_digits(const tile_range& tile) {
    using stored_value = typename decltype(Job::values)::stored;
    const int size = tile.size;
    const auto* digits = read_keys(tile);
    const auto digit_at = [&](int i) -> unsigned { return digits[i].unit[0]; };
    // The values load while the digits are ranked.
    auto* values = staged_tile<stored_value>(job_.values.input, tile.first, buffer_behind(sizeof(*digits)));
    const ranking_warp_tile<Threads> mine(size);
    bulk_copy copy(shared_.copying[larger(mine.number, 0)]);
    if (mine.exists()) start_staging(job_.values.input, tile.first, mine.begin, mine.end, values, copy);
    // The keys need no scatter, so the tile writes its own range of them, with the warps that do not count.
    if (step_.writes_keys)
      fill_keys<Threads, digit_values>(job_, step_.target, tile.first, size, step_.digit_start, step_.ones);
    auto ranking = rank(tile, position_entries<decltype(digit_at)>{digit_at}, [&](rank_phase phase) {
      if (phase == rank_phase::done) copy.wait(), fence_shared_for_copies();
    });
    work_.request_ticket();
    stage_next_keys();
    release_slot();
    ranking.with_stable_order([&] {
      bool misplaced = false;
      if (!writes()) return misplaced;
      write_out<writers>(values, job_.values.at(step_.target), size, [&](unsigned i) {
        misplaced |= ranking.is_misplaced(i);
        return route_by_position(i);
      });
      fence_shared_for_copies();
      return misplaced;
    });
  }

  __device__ void sort_keys_as_entries(const tile_range& tile) {
    const key_entries<typename Job::digits_type> kind{read_keys(tile), job_.digits.map.flipped,
                                                      step_.pass * digit_bits};
    auto ranking = rank(tile, kind);
    work_.request_ticket();
    stage_next_keys();
    ranking.with_stable_order([&] {
      bool misplaced = false;
      if (!writes()) return misplaced;
      write_out<writers>(reinterpret_cast<const units<tile_entry, 1>*>(entries()), job_.keys.at(step_.target),
                         tile.size, [&](unsigned i) {
                           misplaced |= ranking.is_misplaced(i);
                           return item_move{i, index_of(kind.digit(entries()[i]), i)};
                         });
      return misplaced;
    });
  }

  // The column that a tile is ranked by.
  __device__ decltype(auto) ranked_keys() const {
    if constexpr (Kind == pass_kind::saved_digits) {
      using digit = units<std::uint8_t, 1>;
      return column<digit, const digit*>{reinterpret_cast<const digit*>(shape_.saved_digits), nullptr, nullptr};
    } else {
      return (job_.keys);
    }
  }

  __device__ auto read_keys(const tile_range& tile) {
    auto&& keys = ranked_keys();
    return stage_tile(keys, tile, key_buffer(), keys_are_staged_);
  }

  enum class rank_phase : std::uint8_t { count, offsets, place, done };

  // Ranks the tile's entries, and looks back for each digit's global offset. It calls before(phase), if given, as each
  // phase starts. It ends with a barrier.
  template <class Entries, class... Before>
  __device__ auto rank(const tile_range& tile, Entries kind, Before... before) {
    const look_back<Slots> tiles_before(ring_, step_.number, tile.number);
    if constexpr (Kind != pass_kind::saved_digits) release_slot();
    if (owns_digit()) tiles_before.wait_for_slot();
    tile_ranking<Threads, Method, Entries, Kind == pass_kind::skewed> ranking(shared_.ranking, entries(), tile.size,
                                                                              kind);
    (before(rank_phase::count), ...);
    const std::uint32_t count = ranking.count();
    if (owns_digit()) tiles_before.publish_count(count);
    (before(rank_phase::offsets), ...);
    const std::uint32_t start = ranking.compute_offsets(count);
    (before(rank_phase::place), ...);
    // Prefetches come this late because earlier ones would be evicted from L2 by the other blocks' stores.
    constexpr bool fetches_while_placing = !Job::has_values && Job::key_bytes == 4;
    if constexpr (fetches_while_placing) prefetch_later_keys(tile);
    ranking.place();
    if constexpr (Job::moves_keys_as_entries) fence_shared_for_copies();  // the staged keys are no longer needed
    if (owns_digit()) {
      shared_.offsets[threadIdx.x] = step_.digit_start + tiles_before.exclusive_sum(count) - start;
      __syncwarp();
      if constexpr (Job::has_values && Kind == pass_kind::plain) {
        prefetch(job_.values, step_.source, tile.first, tile.size);
      } else if constexpr (!fetches_while_placing) {
        prefetch_later_keys(tile);
      }
    }
    (before(rank_phase::done), ...);
    __syncthreads();
    if (tiles_.count > Slots) unreleased_ = tile.number;
    return ranking;
  }

  // Prefetches the keys of the tile one wave ahead.
  __device__ void prefetch_later_keys(const tile_range& tile) {
    if (const int number = tile.number + static_cast<int>(gridDim.x); number < tiles_.count) {
      const tile_range later = tiles_[number];
      auto&& keys = ranked_keys();
      prefetch(keys, step_.source, later.first, later.size);
      if constexpr (Kind == pass_kind::saved_digits) prefetch(job_.values, step_.source, later.first, later.size);
    }
  }

  [[nodiscard]] __device__ std::int64_t index_of(unsigned digit, unsigned in_tile) const {
    return shared_.offsets[digit] + in_tile;
  }

  [[nodiscard]] __device__ item_move route_by_position(unsigned i) const {
    const tile_entry each = entries()[i];
    return {position_of_entry(each), index_of(digit_of_entry(each), i)};
  }

  template <class Column>
  __device__ auto stage_tile(Column& items, const tile_range& tile, unsigned char* buffer, bool is_staged = false) {
    return stage<Threads>(items, step_.source, tile.first, tile.size, buffer, shared_.copying, is_staged);
  }

  template <class Column>
  __device__ void stage_ahead(Column& items, const tile_range& tile, unsigned char* buffer) {
    stage_by_warp(items, step_.source, tile.first, tile.size, buffer, shared_.copying[0]);
  }

  // Starts loading the next tile's keys. Call it after work_.request_ticket(), once the current keys are no longer
  // needed.
  __device__ void stage_next_keys() {
    auto&& keys = ranked_keys();
    keys_are_staged_ = keys.is_in_memory(step_.source);
    if (!keys_are_staged_ || writes()) return;
    const std::uint64_t next = work_.peek() - step_.first_ticket;
    if (next < static_cast<std::uint64_t>(tiles_.count))
      stage_ahead(keys, tiles_[static_cast<int>(next)], key_buffer());
  }

  __device__ static bool writes() { return threadIdx.x < writers; }
  __device__ tile_entry* entries() const { return shared_.entries(); }
  __device__ unsigned char* key_buffer() const { return shared_.behind_entries(tiles_.tile); }
  __device__ unsigned char* buffer_behind(int key_bytes) const {
    return key_buffer() + shared_type::whole_lines(tiles_.tile * key_bytes + staging_slack);
  }
  __device__ unsigned char* value_buffer() const {
    return shape_.has_two_buffers ? buffer_behind(Job::key_bytes) : key_buffer();
  }

  Job& job_;
  const sort_step& step_;
  const tiling& tiles_;
  const sort_shape& shape_;
  work_list<Threads>& work_;
  look_back_ring ring_;
  shared_type& shared_;
  bool keys_are_staged_ = false;
  int unreleased_ = -1;
};

}  // namespace lockstep::detail
