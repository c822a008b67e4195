// The race detector's shadow memory. Each access is compared with the earlier ones that its word's cell holds, and is
// then recorded there.
#pragma once

#include <algorithm>

#include "device/access.hpp"
#include "device/interpreter_calls.hpp"
#include "device/ordering.hpp"
#include "device/report.hpp"
#include "device/sites.hpp"

namespace lockstep::detail::engine {

constexpr bool conflict(access_kind first, access_kind second, bool same_block) {
  if (!writes(first) && !writes(second)) return false;
  const bool narrow = first >= access_kind::block_atomic_read || second >= access_kind::block_atomic_read;
  return is_plain(first) || is_plain(second) || (narrow && !same_block);
}

inline access_kind kind_of(const access_record& record) { return static_cast<access_kind>(record.kind); }

// A word that has been accessed in parts keeps a cell for each byte. The word's own cell then holds only the latest
// actor.
inline bool is_split(const shadow_cell& word) { return kind_of(word.write) == access_kind::split; }

// The fast path, for an access that barriers alone order with the earlier ones. Nearly all are such.
template <bool Shared>
class quick_check {
 public:
  [[gnu::always_inline]] quick_check(const thread& self, access_kind kind, site_id site, actor_id floor)
      : record_{self.actor, self.its_warp->now, static_cast<unsigned>(kind) & 7, self.rank & 1023, site & 0x7ffff},
        kind_(kind),
        rank_(self.rank),
        floor_(floor),
        block_synced_(self.its_block->synced),
        warp_synced_(self.its_warp->synced) {}

  // For a plain, aligned access. False if it needs the full check, which may safely enter it a second time.
  template <std::size_t Bytes>
  [[nodiscard, gnu::always_inline]] bool settles(std::size_t offset) const {
    shadow_cell* places = space.words + offset / 4;
    if constexpr (Bytes < 4) {
      if (!is_split(*places) || places->write.actor != record_.actor) return false;
      places = space.bytes + offset;
    }
    for (std::size_t i = 0; i < (Bytes < 4 ? Bytes : Bytes / 4); ++i) {
      shadow_cell& place = places[i];
      if (is_split(place) || distance(place.write) != 0) return false;
      if (Shared && kind_ == access_kind::read && !is_written(place)) return false;
      const int newer = distance(place.since[0]), older = distance(place.since[1]);
      if (may_race(place.since[0], newer) || may_race(place.since[1], older)) return false;
      enter(place, newer, older);
    }
    return true;
  }

 protected:
  [[nodiscard]] bool is_stale(actor_id actor) const { return Shared ? actor != record_.actor : actor < floor_; }
  [[nodiscard]] bool is_written(const shadow_cell& place) const { return place.write.actor == record_.actor; }

  // 0 if barriers order the earlier access with this one. Otherwise 1 within a warp, 2 within a block, 3 beyond.
  [[nodiscard, gnu::always_inline]] int distance(const access_record& earlier) const {
    if (earlier.actor != record_.actor) return is_stale(earlier.actor) ? 0 : 3;
    if (earlier.time < block_synced_ || earlier.rank == rank_) return 0;
    if ((earlier.rank ^ rank_) >= 32) return 2;
    return earlier.time < warp_synced_ ? 0 : 1;
  }

  [[nodiscard, gnu::always_inline]] bool may_race(const access_record& earlier, int apart) const {
    return apart != 0 && conflict(kind_of(earlier), kind_, apart < 3);
  }

  [[gnu::always_inline]] void enter(shadow_cell& place, int newer, int older) const {
    if (kind_ == access_kind::write) {
      place.write = record_;
      place.since[0].actor = place.since[1].actor = 0;
      return;
    }
    // The access that is furthest from this one is the likeliest to race with what follows, and a write more so.
    const auto worth = [](const access_record& earlier, int apart) {
      return apart != 0 && writes(kind_of(earlier)) ? apart + 4 : apart;
    };
    if (worth(place.since[0], newer) > worth(place.since[1], older)) place.since[1] = place.since[0];
    place.since[0] = record_;
    if (Shared && writes(kind_) && !is_written(place)) place.write = {record_.actor, 0, 0, 0, 0};  // before any barrier
  }

  access_record record_;
  access_kind kind_;
  std::uint32_t rank_;
  actor_id floor_;
  std::uint32_t block_synced_, warp_synced_;
};

// The slow path, for any access. Reports a race if there is one.
template <bool Shared>
class full_check : quick_check<Shared> {
 public:
  full_check(const thread& self, const memory_access& made, site_id site, actor_id floor)
      : quick_check<Shared>(self, made.kind, site, floor), self_(self), made_(made) {}

  void run(std::size_t offset) const {
    for (const std::size_t end = offset + made_.bytes; offset < end;) {
      const std::size_t stop = std::min(end, offset / 4 * 4 + 4);
      shadow_cell& word = space.words[offset / 4];
      if (is_split(word) && this->is_stale(word.write.actor)) word = {};
      stop - offset == 4 && !is_split(word) ? visit(word) : visit_bytes(word, offset, stop);
      offset = stop;
    }
  }

 private:
  void require_order(const access_record& earlier) const {
    if (!happened_before(earlier, self_)) ptx::judge_race(self_, made_, earlier);
  }

  // What follows a read-modify-write also follows the atomics whose value it read, on that address. So the block that
  // takes the last ticket may reset the counter with a plain store.
  [[nodiscard]] bool has_observed(const access_record& newer, const access_record& older) const {
    const auto is_atomic_write = [](const access_record& each) {
      return !is_plain(kind_of(each)) && writes(kind_of(each));
    };
    return newer.actor == self_.actor && is_atomic_write(newer) && is_atomic_write(older) &&
           ptx::uses_old_value(sites[newer.site]);
  }

  [[gnu::always_inline]] void visit(shadow_cell& place) const {
    const int newer = this->distance(place.since[0]);
    if (is_plain(made_.kind) && newer == 0 && has_observed(place.since[0], place.since[1]))
      place.since[1] = place.since[0];
    const int older = this->distance(place.since[1]);
    if (this->distance(place.write) != 0) require_order(place.write);
    if (this->may_race(place.since[0], newer)) require_order(place.since[0]);
    if (this->may_race(place.since[1], older)) require_order(place.since[1]);
    this->enter(place, newer, older);
  }

  [[gnu::noinline]] void visit_bytes(shadow_cell& word, std::size_t begin, std::size_t end) const {
    if (!is_split(word)) {
      std::fill_n(space.bytes + begin / 4 * 4, 4, word);
      word.write.actor = std::max({word.write.actor, word.since[0].actor, word.since[1].actor});
      word.write.kind = static_cast<unsigned>(access_kind::split);
    }
    word.write.actor = Shared ? self_.actor : std::max(word.write.actor, self_.actor);
    for (std::size_t byte = begin; byte < end; ++byte) visit(space.bytes[byte]);
    if (end - begin == 4 && made_.kind == access_kind::write) word = space.bytes[begin];  // its bytes are alike again
  }

  const thread& self_;
  const memory_access& made_;
};

}  // namespace lockstep::detail::engine
