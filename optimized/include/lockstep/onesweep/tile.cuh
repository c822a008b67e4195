// One tile of one Onesweep pass: load it, rank it, look back for each digit's global offset, and scatter it.
#pragma once

#include <cstdint>

#include <lockstep/onesweep/counting.cuh>
#include <lockstep/onesweep/entries.cuh>
#include <lockstep/onesweep/job.cuh>
#include <lockstep/onesweep/work_list.cuh>

namespace lockstep::detail {

struct sort_step {
  int number, pass;
  sort_buffer source, target;
  std::uint64_t first_ticket;
  bool writes_keys;
  std::int64_t digit_start;  // the offset of this thread's digit in the whole column
  bool is_last_pass;
  std::uint32_t upper_word;  // of all keys, in a packed pass
};

enum class pass_kind : std::uint8_t {
  plain,
  skewed,  // several digits are frequent
  // The keys have 64 bits and share their upper word, as small indices do. Between the passes that word holds the
  // value, which saves a third of the bytes and one of the two scatters.
  packed,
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

  __device__ void sort(int tile) {
    if constexpr (Job::only_counts) {
      work_.request_ticket();
      write_bytes<Threads>(job_, step_.target, tiles_.first(tile), tiles_.size(tile), step_.digit_start);
    } else if constexpr (Job::moves_keys_as_entries) {
      sort_keys_as_entries(tile);
    } else if constexpr (Kind == pass_kind::packed) {
      sort_packed(tile);
    } else {
      sort_by_positions(tile);
    }
  }

  __device__ void copy(int tile) {
    const auto copy_column = [&](auto& items) {
      const auto* staged = stage_tile(items, tile, key_buffer());
      __syncthreads();
      write_out<Threads>(staged, items.result + tiles_.first(tile), tiles_.size(tile),
                         [](unsigned i) { return item_move{i, i}; });
      fence_shared_for_copies();
      __syncthreads();
    };
    work_.request_ticket();
    if (job_.io.keys_are_wanted) copy_column(job_.keys);
    if constexpr (Job::has_values) copy_column(job_.values);
  }

  // A release store would delay the tile's scatter. So the look-back slot is released at the start of the next tile, or
  // at the end of the step.
  __device__ void release_slot() {
    if (threadIdx.x == 0 && unreleased_ >= 0) look_back<Slots>(ring_, step_.number, unreleased_).finish();
  }

 private:
  __device__ void sort_by_positions(int tile) {
    const int size = tiles_.size(tile);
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

  __device__ void sort_packed(int tile) {
    using word = units<std::uint32_t, 1>;
    const int size = tiles_.size(tile);
    const stored_key* items = read_keys(tile);
    auto* words = reinterpret_cast<word*>(const_cast<stored_key*>(items));
    const auto key_in = [&](word lower) { return stored_key{{std::uint64_t{step_.upper_word} << 32 | lower.unit[0]}}; };
    const auto digit_at = [&, window = job_.range.window(step_.pass)](int i) {
      return job_.digits.digit(key_in(words[2 * i]), window);
    };
    // The first pass loads the values while it ranks. Each warp overwrites only keys that it has staged itself.
    block::item_loads loads;
    if (const ranking_warp_tile<Threads> mine(size); step_.number == 0 && mine.exists()) {
#pragma unroll 4
      for (int i = mine.begin + warp::lane(); i < mine.end; i += 32) {
        if constexpr (std::is_pointer_v<decltype(job_.values.input)>) {
          loads.start(words[2 * i + 1], job_.values.input[tiles_.first(tile) + i]);
        } else {
          words[2 * i + 1] = job_.values.input[tiles_.first(tile) + i];
        }
      }
    }
    auto ranking = rank(tile, position_entries<decltype(digit_at)>{digit_at}, [&] { loads.wait(); });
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

  __device__ void sort_keys_as_entries(int tile) {
    const key_entries<typename Job::digits_type> kind{read_keys(tile), job_.digits.map.flipped,
                                                      step_.pass * digit_bits};
    auto ranking = rank(tile, kind);
    work_.request_ticket();
    stage_next_keys();
    ranking.with_stable_order([&] {
      bool misplaced = false;
      if (!writes()) return misplaced;
      write_out<writers>(reinterpret_cast<const units<tile_entry, 1>*>(entries()), job_.keys.at(step_.target),
                         tiles_.size(tile), [&](unsigned i) {
                           misplaced |= ranking.is_misplaced(i);
                           return item_move{i, index_of(kind.digit(entries()[i]), i)};
                         });
      return misplaced;
    });
  }

  __device__ const stored_key* read_keys(int tile) {
    release_slot();
    if (owns_digit()) look_back<Slots>(ring_, step_.number, tile).wait_for_slot();
    return stage_tile(job_.keys, tile, key_buffer(), keys_are_staged_);
  }

  // Ranks the tile's entries, and looks back for each digit's global offset. It ends with a barrier.
  template <class Entries, class... BeforeBarrier>
  __device__ auto rank(int tile, Entries kind, BeforeBarrier... before_barrier) {
    const look_back<Slots> tiles_before(ring_, step_.number, tile);
    tile_ranking<Threads, Method, Entries, Kind == pass_kind::skewed> ranking(shared_.ranking, entries(),
                                                                              tiles_.size(tile), kind);
    const std::uint32_t count = ranking.count();
    if (owns_digit()) tiles_before.publish_count(count);
    const std::uint32_t start = ranking.compute_offsets(count);
    // Prefetches come this late because earlier ones would be evicted from L2 by the other blocks' stores.
    constexpr bool fetches_while_placing = !Job::has_values && Job::key_bytes == 4;
    if constexpr (fetches_while_placing) prefetch_later_keys(tile);
    ranking.place();
    if constexpr (Job::moves_keys_as_entries) fence_shared_for_copies();  // the staged keys are no longer needed
    if (owns_digit()) {
      shared_.offsets[threadIdx.x] = step_.digit_start + tiles_before.exclusive_sum(count) - start;
      __syncwarp();
      if constexpr (Job::has_values && Kind != pass_kind::packed) {
        prefetch(job_.values, step_.source, tiles_.first(tile), tiles_.size(tile));
      } else if constexpr (!fetches_while_placing) {
        prefetch_later_keys(tile);
      }
    }
    (before_barrier(), ...);
    __syncthreads();
    if (tiles_.count > Slots) unreleased_ = tile;
    return ranking;
  }

  // Prefetches the keys of the tile one wave ahead.
  __device__ void prefetch_later_keys(int tile) {
    if (const int later = tile + static_cast<int>(gridDim.x); later < tiles_.count) {
      prefetch(job_.keys, step_.source, tiles_.first(later), tiles_.size(later));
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
  __device__ auto stage_tile(Column& items, int tile, unsigned char* buffer, bool is_staged = false) {
    return stage<Threads>(items, step_.source, tiles_.first(tile), tiles_.size(tile), buffer, shared_.copying,
                          is_staged);
  }

  template <class Column>
  __device__ void stage_ahead(Column& items, int tile, unsigned char* buffer) {
    stage_by_warp(items, step_.source, tiles_.first(tile), tiles_.size(tile), buffer, shared_.copying[0]);
  }

  // Starts loading the next tile's keys. Call it after work_.request_ticket(), once the current keys are no longer
  // needed.
  __device__ void stage_next_keys() {
    keys_are_staged_ = job_.keys.is_in_memory(step_.source);
    if (!keys_are_staged_ || writes()) return;
    const std::uint64_t next = work_.peek() - step_.first_ticket;
    if (next < static_cast<std::uint64_t>(tiles_.count)) stage_ahead(job_.keys, static_cast<int>(next), key_buffer());
  }

  __device__ static bool writes() { return threadIdx.x < writers; }
  __device__ tile_entry* entries() const { return shared_.entries(); }
  __device__ unsigned char* key_buffer() const { return shared_.behind_entries(tiles_.tile); }
  __device__ unsigned char* value_buffer() const {
    const int key_buffer_bytes = shared_type::whole_lines(tiles_.tile * int{Job::key_bytes} + staging_slack);
    return key_buffer() + (shape_.has_two_buffers ? key_buffer_bytes : 0);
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
