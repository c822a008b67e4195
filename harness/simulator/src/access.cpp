#include "access.hpp"

#include <dlfcn.h>

#include "allocations.hpp"
#include "fibers.hpp"
#include "ordering.hpp"
#include "report.hpp"
#include "streams.hpp"

// The linker's names for the ends of the program's image.
extern "C" const char __executable_start, _end;  // NOLINT(bugprone-reserved-identifier)

namespace lockstep::detail::engine {
namespace {

constexpr bool conflict(access_kind first, access_kind second, bool same_block) {
  if (!writes(first) && !writes(second)) return false;
  const bool narrow = first >= access_kind::block_atomic_read || second >= access_kind::block_atomic_read;
  return is_plain(first) || is_plain(second) || (narrow && !same_block);
}

[[gnu::noinline]] void check_slowly(const access_record& earlier, const thread& self, const memory_access& made) {
  if (!happened_before(earlier, self)) report_race(self, made, earlier);
}

// Compares one access with the cells that it touches, and enters it there.
template <bool Shared>
class race_check {
 public:
  [[gnu::always_inline]] race_check(const thread& self, const memory_access& made, site_id site, actor_id floor)
      : self_(self),
        made_(made),
        kind_(made.kind),
        floor_(floor),
        block_synced_(self.its_block->synced),
        record_{self.actor, self.its_warp->now, static_cast<unsigned>(made.kind) & 7, self.rank & 1023,
                site & 0x7ffff} {}

  // True if any of the bytes had been written by this block.
  [[gnu::always_inline]] bool range(std::size_t offset, std::size_t bytes) const {
    if ((offset | bytes) % 4 != 0) return ragged_range(offset, bytes);
    bool written = false;
    for (std::size_t word = offset / 4; word < (offset + bytes) / 4; ++word) written |= whole_word(word);
    return written;
  }

 private:
  static bool is_split(const cell& word) { return word.write.kind == static_cast<unsigned>(access_kind::split); }

  [[nodiscard]] bool is_stale(actor_id actor) const { return Shared ? actor != record_.actor : actor < floor_; }

  // 0 if barriers alone order the earlier access with this one. Otherwise 1 in a warp, 2 in a block, 3 beyond.
  [[nodiscard, gnu::always_inline]] int distance(const access_record& earlier) const {
    if (earlier.actor != record_.actor) return is_stale(earlier.actor) ? 0 : 3;
    if (earlier.time < block_synced_ || earlier.rank == record_.rank) return 0;
    if ((earlier.rank ^ record_.rank) >= 32) return 2;
    return earlier.time < self_.its_warp->synced ? 0 : 1;
  }

  [[gnu::always_inline]] bool visit(cell& place) const {
    const bool written = place.write.actor == record_.actor;
    if (distance(place.write) != 0) check_slowly(place.write, self_, made_);
    const int distances[] = {distance(place.since[0]), distance(place.since[1])};
    for (std::size_t i = 0; i < 2; ++i) {
      const access_record& earlier = place.since[i];
      if (distances[i] != 0 && conflict(static_cast<access_kind>(earlier.kind), kind_, distances[i] < 3)) {
        check_slowly(earlier, self_, made_);
      }
    }
    if (kind_ == access_kind::write) {
      place.write = record_;
      place.since[0].actor = place.since[1].actor = 0;
      return written;
    }
    // The access that is furthest from this one is the likeliest to race with what follows, and a write more so.
    const auto worth = [&](std::size_t i) {
      return distances[i] == 0 ? 0 : distances[i] + 4 * (place.since[i].kind & 1);
    };
    if (worth(0) > worth(1)) place.since[1] = place.since[0];
    place.since[0] = record_;
    if (Shared && writes(kind_) && !written) place.write = {record_.actor, 0, 0, 0, 0};  // before all barriers
    return written;
  }

  [[gnu::always_inline]] bool whole_word(std::size_t word) const {
    cell& place = space.words[word];
    if (is_split(place)) [[unlikely]] {
      return split_word(word);
    }
    return visit(place);
  }

  [[gnu::noinline]] bool split_word(std::size_t word) const {
    cell& place = space.words[word];
    const bool stale = is_stale(place.write.actor);
    const bool written = !stale && bytes_of_word(4 * word, 4 * word + 4);
    if (stale || kind_ == access_kind::write) {
      place = {};
      visit(place);
    }
    return written;
  }

  [[gnu::always_inline]] bool bytes_of_word(std::size_t begin, std::size_t end) const {
    cell& place = space.words[begin / 4];
    if (!is_split(place)) {
      std::fill_n(space.bytes + begin / 4 * 4, 4, place);
      place.write.actor = std::max({place.write.actor, place.since[0].actor, place.since[1].actor});
      place.write.kind = static_cast<unsigned>(access_kind::split);
    }
    place.write.actor = Shared ? record_.actor : std::max(place.write.actor, record_.actor);  // its newest user
    bool written = false;
    for (std::size_t byte = begin; byte < end; ++byte) written |= visit(space.bytes[byte]);
    return written;
  }

  [[gnu::noinline]] bool ragged_range(std::size_t offset, std::size_t bytes) const {
    bool written = false;
    for (const std::size_t end = offset + bytes; offset < end;) {
      const std::size_t stop = std::min(end, offset / 4 * 4 + 4);
      written |= stop - offset == 4 ? split_or_whole_word(offset / 4) : bytes_of_word(offset, stop);
      offset = stop;
    }
    return written;
  }

  [[gnu::noinline]] bool split_or_whole_word(std::size_t word) const { return whole_word(word); }

  const thread& self_;
  const memory_access& made_;
  access_kind kind_;
  actor_id floor_;
  std::uint32_t block_synced_;
  access_record record_;
};

[[gnu::noinline]] void check_rivals(const thread& self, const memory_access& made) {
  // A kernel may poll a flag that a copy in another stream sets.
  if (!is_plain(made.kind) && !writes(made.kind)) return;
  const memory_range touched{pointer_to(number_of(made.address)), made.bytes};
  for (const auto& rival : self.its_block->launch->rivals) {
    if (touched.overlaps(rival->written) || (writes(made.kind) && touched.overlaps(rival->read))) {
      report_race(self, made, *rival);
    }
  }
}

// Besides shared and global memory a kernel may use its arguments, constants and __device__ variables.
[[gnu::noinline]] void check_other_memory(const thread& self, const memory_access& made) {
  const std::uintptr_t address = number_of(made.address);
  const operation& work = *self.its_block->launch->work;
  if (address - number_of(work.arguments.get()) < work.argument_bytes) return;
  if (address >= number_of(&__executable_start) && address < number_of(&_end)) return;
  Dl_info library;
  if (dladdr(pointer_to(address), &library) == 0) report_bad_address(self, made);
}

[[gnu::always_inline]] inline void check(thread& self, const memory_access& made) {
  const auto [address, bytes, alignment, kind, code, needs_value, modifies] = made;
  const std::size_t offset = offset_of(address);
  if (offset >= checked_span) return check_other_memory(self, made);
  if ((offset & (alignment - 1)) != 0) report_misaligned(self, made);
  if (bytes == 16 && offset % 16 == 8) last_half_aligned = made;
  const block& owner = *self.its_block;
  task& launch = *owner.launch;
  const site_id site = site_of(code);
  const bool shared = offset < shared_span;

  if (shared) {
    const std::size_t within = offset - owner.shared_offset;
    if (within >= owner.shared_bytes || bytes > owner.shared_bytes - within) report_bad_address(self, made);
    // One written byte is enough, so that a struct can be copied with its padding.
    if (!race_check<true>(self, made, site, 0).range(offset, bytes) && needs_value) report_unwritten(self, made);
  } else {
    const allocation_state* home = space.pages[offset / page_bytes];
    if (home == nullptr || !home->holds(offset, bytes)) report_bad_address(self, made);
    if (!launch.rivals.empty()) check_rivals(self, made);
    const cell& first = space.words[offset / 4];
    if (std::max(first.write.actor, first.since[0].actor) < launch.first_actor) note_progress();
    if (kind == access_kind::write) note_change();
    race_check<false>(self, made, site, std::max(self.floor, home->first_actor)).range(offset, bytes);
  }

  if (modifies) {
    ++(shared ? launch.counted.shared_atomics : launch.counted.global_atomics);
  } else {
    const instruction executed{site, static_cast<std::uint32_t>(bytes) & 0x3fffffff, shared, writes(kind)};
    self.its_warp->requests.add(executed, self.lane(), offset, launch.counted);
  }
}

void check_host_access(const memory_access& made) {
  const std::size_t offset = offset_of(made.address);
  const allocation_state* home = space.pages[offset / page_bytes];
  if (home == nullptr || home->kind == cudaMemoryTypeDevice || !home->holds(offset, made.bytes))
    report_host_access(made);
}

[[gnu::always_inline]] inline void observe_inline(const memory_access& made) {
  if (!called_by_kernel()) {
    if (offset_of(made.address) < checked_span && !holds_device_lock()) check_host_access(made);
    return;
  }
  const kernel_call call;
  thread& self = call.caller();
  if (cpu.steps > cpu.slice_end) {
    self.site = made.site;
    end_turn(self);
  }
  check(self, made);
}

}  // namespace

void check_access(thread& self, const memory_access& made) { check(self, made); }

void observe(const memory_access& made) {
  if (made.bytes != 0 && !on_a_stack(made.address)) observe_inline(made);
}

template <std::size_t Bytes, access_kind Kind>
void observe(const void* address, const void* site) {
  observe_inline({address, Bytes, std::min<std::size_t>(Bytes, 8), Kind, site});
}

template void observe<4, access_kind::read>(const void*, const void*);
template void observe<4, access_kind::write>(const void*, const void*);

void check_range(const task& copy, const memory_range& range, access_kind kind) {
  const std::size_t begin = offset_of(range.start);
  if (begin >= checked_span) return;
  const actor_id floor = std::max(copy.floor, space.pages[begin / page_bytes]->first_actor);
  for (std::size_t offset = begin; offset < begin + range.bytes;) {
    const cell& word = space.words[offset / 4];
    const bool split = word.write.kind == static_cast<unsigned>(access_kind::split);
    const cell& place = split ? space.bytes[offset] : word;
    for (const access_record& earlier : {place.write, place.since[0], place.since[1]}) {
      const auto earlier_kind = static_cast<access_kind>(earlier.kind);
      if (earlier.actor < floor || !(writes(earlier_kind) || (writes(kind) && is_plain(earlier_kind)))) continue;
      const task* other = task_of(earlier.actor);
      if (other != nullptr && !copy.follows(*other, true)) report_race(*copy.work, offset, earlier);
    }
    offset = split ? offset + 1 : offset / 4 * 4 + 4;
  }
}

}  // namespace lockstep::detail::engine
