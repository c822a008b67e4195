#include "interpreter/races.hpp"

#include <cstdlib>
#include <cstring>
#include <set>
#include <sstream>
#include <tuple>

#include "device/shadow.hpp"
#include "device/streams.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/host_races.hpp"
#include "interpreter/stored_values.hpp"

namespace lockstep::detail::ptx {
namespace {

struct deferred_race {
  const task* launch;
  const char* title;
  const void *site, *other_site;
  const void* read_site;  // null for two stores of the same value
  std::string details;
};

struct judge {
  std::vector<deferred_race> deferred;
  std::set<std::tuple<const task*, const void*, const void*>> seen;
  std::unordered_map<const void*, read_purpose> purposes;
  std::unordered_map<const void*, stored> stored_reads;
};

judge& verdicts() {
  static auto* const one = new judge;
  return *one;
}

constinit const void* value_being_stored = nullptr;

// The blocks of a cluster reach each other's shared memory, so it is checked as global memory is.
bool is_private(const executor& x) { return x.header.cluster_size() == 1; }

void note_global_access(const task& launch, const std::byte* place, access_kind kind) {
  const shadow_cell& its = space.words[offset_of(place) / 4];
  if (std::max(its.write.actor, its.since[0].actor) < launch.first_actor) note_progress();
  if (kind == access_kind::write) note_change();
}

// An access_record as three words, which the compiler keeps in registers where it would not keep bit fields.
struct [[gnu::may_alias]] packed_record {
  actor_id actor;
  std::uint32_t time, fields;
};

struct [[gnu::may_alias]] packed_shadow_cell {
  packed_record write, newer, older;
};

// Does for a whole word what quick_check does, with all that a warp's lanes have in common worked out once.
template <bool Shared, access_kind Kind>
class warp_check {
 public:
  warp_check(const executor& x, site_id site, actor_id floor)
      : actor_(x.owner.actor),
        now_(x.lanes.now),
        block_synced_(x.owner.synced),
        warp_synced_(x.lanes.synced),
        floor_(floor),
        first_fields_(fields_of({0, 0, static_cast<unsigned>(Kind), 32 * x.lanes.index & 1023, site & 0x7ffff})) {}

  [[gnu::always_inline]] bool settles(shadow_cell& place, unsigned lane) const {
    auto& [write, newer, older] = *reinterpret_cast<packed_shadow_cell*>(&place);
    const std::uint32_t own = first_fields_ + lane * one_rank_;
    if ((write.fields & kind_bits_) > written_ || distance(write, own) != 0) return false;
    if (Shared && Kind == access_kind::read && write.actor != actor_) return false;
    const unsigned to_newer = distance(newer, own), to_older = distance(older, own);
    if constexpr (Kind == access_kind::write) {
      if ((to_newer | to_older) != 0) return false;
      write = {actor_, now_, own};
      newer.actor = older.actor = 0;
    } else {
      if (((newer.fields | older.fields) & kind_bits_) != 0 && (to_newer | to_older) != 0) return false;
      if (to_newer > to_older) older = newer;
      newer = {actor_, now_, own};
    }
    return true;
  }

 private:
  static std::uint32_t fields_of(access_record record) { return std::bit_cast<packed_record>(record).fields; }

  [[nodiscard, gnu::always_inline]] unsigned distance(const packed_record& earlier, std::uint32_t own) const {
    if (earlier.actor != actor_) return Shared || earlier.actor < floor_ ? 0 : 3;
    if (earlier.time < block_synced_) return 0;
    const std::uint32_t apart = (earlier.fields ^ own) & 1023 * one_rank_;
    return apart >= 32 * one_rank_ ? 2 : apart != 0 && earlier.time >= warp_synced_ ? 1 : 0;
  }

  const std::uint32_t one_rank_ = fields_of({.rank = 1}), kind_bits_ = fields_of({.kind = 7}),
                      written_ = fields_of({.kind = 1});
  actor_id actor_;
  std::uint32_t now_, block_synced_, warp_synced_;
  actor_id floor_;
  std::uint32_t first_fields_;
};

template <bool Shared, std::size_t Bytes, access_kind Kind>
lane_mask check_lanes(executor& x, const places& found, lane_mask mask) {
  const site_id site = site_of(x.site());
  // Only after a wait for the previous kernel may the lanes' floors be higher, and differ.
  const actor_id floor = std::max(x.launch.floor, found.oldest_actor);
  const warp_check<Shared, Kind> check(x, site, floor);
  const std::uintptr_t first_checked = space.checked;
  shadow_cell* const cells = space.words;
  // The shadow of global memory is seldom in the cache.
  if (!Shared && mask == all_lanes) {
    for (std::size_t lane = 0; lane < 32; lane += Bytes > 4 ? 1 : 2)
      __builtin_prefetch(&cells[(number_of(found.at[lane]) - first_checked) / 4], 1);
  }
  const std::byte *last = nullptr, *before_last = nullptr;
  for (; mask != 0; mask &= mask - 1) {
    const auto lane = static_cast<unsigned>(std::countr_zero(mask));
    const std::byte* place = found.at[lane];
    // What has settled the reads of two lanes settles those of all, and a word remembers no more than two.
    if (Kind == access_kind::read && place == last && place == before_last) continue;
    before_last = std::exchange(last, place);
    const std::size_t offset = number_of(place) - first_checked;
    if constexpr (Bytes < 4) {
      if (!quick_check<Shared>(x.thread_at(lane), Kind, site, floor).template settles<Bytes>(offset)) return mask;
    }
    for (std::size_t i = 0; i < Bytes / 4; ++i) {
      if (!check.settles(cells[offset / 4 + i], lane)) return mask;
    }
  }
  return 0;
}

template <bool Shared, access_kind Kind>
lane_mask check_lanes(executor& x, std::uint32_t bytes, const places& found, lane_mask mask) {
  switch (bytes) {
    case 1:
      return check_lanes<Shared, 1, Kind>(x, found, mask);
    case 2:
      return check_lanes<Shared, 2, Kind>(x, found, mask);
    case 4:
      return check_lanes<Shared, 4, Kind>(x, found, mask);
    case 8:
      return check_lanes<Shared, 8, Kind>(x, found, mask);
    case 16:
      return check_lanes<Shared, 16, Kind>(x, found, mask);
    default:
      return mask;
  }
}

// Most reads of shared memory lie between two barriers with no write among them. They cannot race, so they wait in a
// log, which the next barrier drops. Only a write before that barrier makes them count.
void enter_logged_reads(block_state& data, const block& owner) {
  if (std::exchange(data.written_after, owner.synced) == owner.synced || data.reads_logged_after != owner.synced)
    return;
  for (const logged_read& each : data.reads) {
    const std::uint32_t now = std::exchange(each.reader->now, each.time);
    const site_id site = site_of(each.site);
    for_each_bit(each.lanes, [&](unsigned lane) {
      const memory_access made{pointer_to(space.checked + each.offsets[lane]), each.bytes, 1, access_kind::read,
                               each.site};
      full_check<true>(each.reader->lanes[lane], made, site, 0).run(each.offsets[lane]);
    });
    each.reader->now = now;
  }
}

bool log_read(executor& x, std::uint32_t bytes, const places& found) {
  static_assert(shared_span <= 1ULL << 32);
  block_state& data = x.block_data;
  if (std::exchange(data.reads_logged_after, x.owner.synced) != x.owner.synced) data.reads.clear();
  if (data.reads.size() == 8192) enter_logged_reads(data, x.owner);
  if (data.written_after == x.owner.synced) return false;
  logged_read made{x.site(), &x.lanes, x.lanes.now, bytes, found.shared};
  const std::uintptr_t first_checked = space.checked;
  for (std::size_t lane = 0; lane < 32; ++lane)
    made.offsets[lane] = static_cast<std::uint32_t>(number_of(found.at[lane]) - first_checked);
  data.reads.push_back(made);
  return true;
}

// Some of CUB's and Thrust's own kernels read what another block, or the kernel before, may be writing. Nothing that
// their user does changes that.
bool is_inside_library(const task& launch, const void* site, const void* other_site) {
  static auto* const known = new std::map<std::pair<const void*, const void*>, bool>;
  const auto [answer, is_new] = known->try_emplace({site, other_site}, false);
  const std::string& name = header_of(launch).code->name;
  if (!is_new || !header_of(launch).code->is_of_cub_or_thrust()) return answer->second;
  std::istringstream lines(device_lines(site) + device_lines(other_site));
  for (std::string line; std::getline(lines, line);) {
    const auto is_in = [&](const char* part) { return line.find(part) != std::string::npos; };
    if (!is_in("/cccl/") && !is_in("-linux/include/") && !is_in("cub::") && !is_in("thrust::")) return false;
  }
  note("passed over a race inside " + name.substr(0, name.find('<')) +
       ", in which only the library's own lines take part");
  return answer->second = true;
}

// Whether the earlier access has been released, and a thread of this block has seen the flag without a fence. If the
// access is this block's own, it must be a thread of this warp.
bool is_released_unacquired(const thread& self, const access_record& earlier) {
  const bool is_own_block = earlier.actor == self.actor;
  thread as_if_fenced = self;
  for (const thread& each : self.its_block->threads) {
    if (is_own_block && each.its_warp != self.its_warp) continue;
    const vector_clock observed = is_own_block ? each.observed_in_block : each.observed_in_device;
    if (observed == 0 || observed == as_if_fenced.acquired) continue;
    as_if_fenced.acquired = observed;
    if (happened_before(earlier, as_if_fenced)) return true;
  }
  return false;
}

// Two exchanges are atomics, which may come in any order.
bool are_competing_stores(const op& one, const op& other) {
  return one.is_data_write && other.is_data_write && (one.is_volatile || other.is_volatile);
}

// The store may be to another byte of the word than the atomic's own.
bool is_widened_load(const void* site, const void* store_site) {
  const op &load = op_at(site), &store = op_at(store_site);
  return load.is == role::load && store.is == role::store && store.bytes < load.bytes && is_in_emulated_atomic(site);
}

stored where_stored(const void* read_site) {
  const auto [answer, is_new] = verdicts().stored_reads.try_emplace(read_site);
  if (!is_new) return answer->second;
  const auto [frame, index] = instruction_at(read_site);
  return answer->second = follow_to_store(*frame->code, index);
}

void defer(const deferred_race& race, const std::function<std::string()>& details) {
  if (!verdicts().seen.emplace(race.launch, race.site, race.other_site).second) return;
  verdicts().deferred.push_back(race);
  verdicts().deferred.back().details = details();
}

}  // namespace

lane_mask check_quickly(executor& x, const access_shape& shape, const places& found) {
  if (found.global != 0)
    note_global_access(x.launch, found.at[static_cast<unsigned>(std::countr_zero(found.global))], shape.kind);
  if (!x.header.is_checked) {
    if (found.global != 0 && shape.kind == access_kind::write) note_progress();
    return 0;
  }
  if (has_host_accesses) [[unlikely]]
    compare_with_host(x, shape, found);
  using enum access_kind;
  if (found.shared != 0 && writes(shape.kind)) enter_logged_reads(x.block_data, x.owner);
  if (!is_plain(shape.kind) || shape.alignment != shape.bytes) return found.checked();
  if (found.global == 0 && found.shared != 0 && is_private(x)) {
    if (shape.kind == read && log_read(x, shape.bytes, found)) return 0;
    return (shape.kind == read ? check_lanes<true, read>(x, shape.bytes, found, found.shared)
                               : check_lanes<true, write>(x, shape.bytes, found, found.shared));
  }
  if (found.shared != 0 || found.global == 0 || !x.launch.unordered_copies.empty()) return found.checked();
  return shape.kind == read ? check_lanes<false, read>(x, shape.bytes, found, found.global)
                            : check_lanes<false, write>(x, shape.bytes, found, found.global);
}

void check_fully(executor& x, access_kind kind, const places& found, unsigned lane, std::size_t skipped,
                 std::size_t bytes, const void* stored, const void* site) {
  if ((found.checked() >> lane & 1) == 0 || !x.header.is_checked) return;
  const memory_access made{found.at[lane] + skipped, bytes, 1, kind, site != nullptr ? site : x.site()};
  const thread& self = x.thread_at(lane);
  const std::size_t offset = offset_of(made.address);
  value_being_stored = stored;
  if ((found.global >> lane & 1) != 0) {
    if (!x.launch.unordered_copies.empty()) check_unordered_copies(self, made);
    full_check<false>(self, made, site_of(made.site), std::max(self.floor, found.oldest_actor)).run(offset);
  } else if (is_private(x)) {
    if (writes(kind)) enter_logged_reads(x.block_data, x.owner);
    full_check<true>(self, made, site_of(made.site), 0).run(offset);
  } else {
    full_check<false>(self, made, site_of(made.site), x.launch.first_actor).run(offset);
  }
}

void check_data_write(executor& x, const op& write, const places& found, unsigned lane, std::size_t bytes) {
  const std::byte* const place = found.at[lane];
  if ((found.checked() >> lane & 1) == 0 || !x.header.is_checked) return;
  const shadow_cell& whole = space.words[offset_of(place) / 4];
  const access_record& earlier = (is_split(whole) ? space.bytes[offset_of(place)] : whole).since[0];
  const thread& self = x.thread_at(lane);
  const bool is_current = (found.shared >> lane & 1) != 0 ? earlier.actor == self.actor
                                                          : earlier.actor - x.launch.first_actor < x.launch.actors;
  if (!is_current || is_plain(kind_of(earlier))) return;
  if (!are_competing_stores(write, op_at(sites[earlier.site]))) return;
  if (std::memcmp(place, &x[write.in[1]][lane], bytes) == 0) return;
  const bool is_ordered_by_barriers =
      earlier.actor == self.actor && (earlier.time < x.owner.synced || earlier.rank == self.rank ||
                                      (earlier.rank / 32U == x.lanes.index && earlier.time < x.lanes.synced));
  if (is_ordered_by_barriers || happened_before(earlier, self)) return;
  const memory_access made{place, bytes, 1, write.is_volatile ? access_kind::write : access_kind::atomic_write,
                           x.site()};
  value_being_stored = nullptr;
  judge_race(self, made, earlier);
}

void check_all(executor& x, const access_shape& shape, const places& found) {
  for_each_bit(check_quickly(x, shape, found),
               [&](unsigned lane) { check_fully(x, shape.kind, found, lane, 0, shape.bytes); });
}

void remember_load(executor& x, const places& found) {
  if (!x.header.code->has_atomics) return;
  recent_load& kept = x.state.recent_loads[x.state.loads++ % x.state.recent_loads.size()];
  kept = {x.site(), found.at, found.checked()};
}

void note_purpose_of_loads(executor& x, const places& found, read_purpose purpose) {
  for (recent_load& each : x.state.recent_loads) {
    const lane_mask both = each.lanes & found.checked();
    const auto lane = static_cast<unsigned>(std::countr_zero(both));
    if (both == 0 || each.at[lane] != found.at[lane]) continue;
    verdicts().purposes[each.site] = purpose;
    each.lanes = 0;
  }
}

void judge_race(const thread& self, const memory_access& made, const access_record& earlier) {
  // Cooperative groups count on a warp's lanes staying together in the memory that only they use.
  if (offset_of(made.address) - self.its_block->shared_offset - reserved_shared_offset < reserved_shared_memory.bytes)
    return;
  const task& launch = *self.its_block->launch;
  const void* const other_site = sites[earlier.site];
  const char* const title = race_title(self, made, earlier);
  const bool bypasses_l1 = op_at(made.site).bypasses_l1 || op_at(made.site).is == role::atomic;
  const bool lacks_only_acquire = (!writes(made.kind) || bypasses_l1) && is_released_unacquired(self, earlier);
  // Going past L1 gets a reader the latest value. It does not settle which of two stores comes last.
  const bool overwrites_unread = are_competing_stores(op_at(made.site), op_at(other_site));
  // CUDA's programming guide has the last block read the others' results so.
  if (lacks_only_acquire && bypasses_l1 && !overwrites_unread) return;
  const std::function<std::string()> details = [&] {
    const char* hint =
        overwrites_unread
            ? "  The first writer has fenced. The second must too, after it has taken the lock or seen the flag.\n"
            : "  The writer has fenced. The reader must too, after it has seen the flag, or read through a volatile "
              "pointer.\n";
    return access_lines(self, made) + earlier_lines(earlier, &launch) + (lacks_only_acquire ? hint : "");
  };
  const bool is_own_launch = earlier.actor - launch.first_actor < launch.actors;

  if (is_widened_load(made.site, other_site) || is_widened_load(other_site, made.site)) return;

  if (made.kind == access_kind::read || kind_of(earlier) == access_kind::read) {
    const bool reads_now = made.kind == access_kind::read;
    const void* const read_site = reads_now ? made.site : other_site;
    const op &reader = op_at(read_site), &writer = op_at(reads_now ? other_site : made.site);
    const bool is_same_warp = earlier.actor == self.actor && earlier.rank / 32U == self.rank / 32;
    // A flag that is read once. Within a warp, that is how code looks that counts on its lanes running in step.
    const bool is_flag = reader.polls == decides::a_branch && where_stored(read_site) == stored::never;
    if (is_flag && !is_plain(reads_now ? kind_of(earlier) : made.kind) && !is_same_warp) return;
    const bool is_across_blocks = earlier.actor != self.actor && task_of(earlier.actor)->queue == launch.queue;
    if (is_across_blocks && is_inside_library(launch, made.site, other_site)) return;
    // The run with -G could not tell that such a value is stored, and would call the race benign.
    const bool is_kept = writer.is == role::atomic && where_stored(read_site) == stored::always;
    if (reader.may_be_invented && !is_kept && std::getenv(confirms_variable) != nullptr) {
      if (is_accepted(title, made.site, other_site, details)) return;
      if (verdicts().seen.emplace(nullptr, made.site, other_site).second)
        write_record(doubted_record, title, details());
      return;
    }
    if (writer.is == role::atomic && is_own_launch) {
      defer({&launch, title, made.site, other_site, read_site}, details);
      return;
    }
  } else if (is_own_launch && value_being_stored != nullptr && op_at(other_site).is == role::store &&
             std::memcmp(pointer_to(number_of(made.address)), value_being_stored, made.bytes) == 0) {
    defer({&launch, same_value_title, made.site, other_site, nullptr}, details);
    return;
  }
  report_unless_accepted(title, made.site, other_site, details);
}

void judge_deferred_races(const task& launch) {
  std::vector<deferred_race> benign;
  for (deferred_race& each : verdicts().deferred) {
    if (each.launch != &launch) continue;
    verdicts().seen.erase({each.launch, each.site, each.other_site});
    const auto purpose = verdicts().purposes.find(each.read_site);
    if (each.read_site == nullptr) {
      each.details += "  Both write the same value, so the race changes no result.\n";
      benign.push_back(each);
    } else if (purpose == verdicts().purposes.end() ||
               where_stored(each.read_site) >=
                   (purpose->second == read_purpose::test ? stored::on_a_condition : stored::always)) {
      report_unless_accepted(each.title, each.site, each.other_site, [&] { return each.details; });
    } else if (purpose->second == read_purpose::test) {
      each.title = test_then_atomic_title;
      each.details +=
          "  The read only comes before an atomic on the same address. That is harmless if a stale value costs no "
          "more\n"
          "  than a needless atomic.\n";
      benign.push_back(each);
    }
  }
  std::erase_if(verdicts().deferred, [&](const deferred_race& each) { return each.launch == &launch; });
  for (const deferred_race& each : benign)
    report_unless_accepted(each.title, each.site, each.other_site, [&] { return each.details; });
}

}  // namespace lockstep::detail::ptx
