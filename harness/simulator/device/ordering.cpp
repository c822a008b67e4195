#include "device/ordering.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>

#include "device/scheduler.hpp"
#include "device/stale_reads.hpp"
#include "device/streams.hpp"

namespace lockstep::detail::engine {
namespace {

using simt::order;
using simt::scope;

// An epoch is about a thread, a warp or a block, or says that a launch's previous kernel has ended.
using subject = std::uint64_t;
subject thread_of(actor_id actor, unsigned rank) { return subject{actor} << 32 | rank; }
subject warp_of(actor_id actor, unsigned rank) { return thread_of(actor, 1024 + rank / 32); }
subject block_of(actor_id actor) { return thread_of(actor, 2048); }
subject wait_of(const task& launch) { return thread_of(launch.first_actor, 2049); }

// All that `newer` and `older` say, and that the accesses of `about` before `time` are in the past.
struct node {
  vector_clock newer = 0, older = 0;
  subject about = 0;
  std::uint32_t time = 0;
  std::uint32_t last_walk = 0;  // the latest that has reached it
};

// A clock as a table: the time for each subject.
using flat_clock = std::unordered_map<subject, std::uint32_t>;

// What has been released through one address, to the device and to each block.
struct sync_variable {
  vector_clock to_device = 0;
  std::unordered_map<actor_id, vector_clock> to_block;
};

// An answer of find_epoch(). The same question comes again for each lane and each turn of a polling loop.
struct cached_epoch {
  vector_clock known = 0;
  std::uint32_t time = 0;
  subject about = 0;
};

struct history {
  std::vector<cached_epoch> cache = std::vector<cached_epoch>(1024);
  std::vector<node> nodes = std::vector<node>(1);
  std::unordered_map<vector_clock, flat_clock> flattened;
  std::unordered_map<std::uintptr_t, sync_variable> sync_variables;
  std::uint32_t walks = 0;
};

history& past() {
  static auto* const one = new history;
  return *one;
}

vector_clock add(const node& made) {
  past().nodes.push_back(made);
  return static_cast<vector_clock>(past().nodes.size() - 1);
}

vector_clock join(vector_clock older, vector_clock newer) {
  if (older == 0 || older == newer) return newer;
  if (newer == 0 || past().nodes[older].newer == newer || past().nodes[older].older == newer) return older;
  return add({newer, older});
}

void acquire(thread& self, vector_clock more) {
  if (more == 0) return;
  self.acquired = join(self.acquired, more);
  self.its_warp->clocks_differ = self.its_block->clocks_differ = true;
}

// All that happens before this point of the thread.
vector_clock clock_to_release(thread& self) {
  warp& lanes = *self.its_warp;
  const std::uint32_t barrier = self.its_block->synced;
  vector_clock known = self.acquired;
  const auto include = [&](subject about, std::uint32_t time) { known = add({known, 0, about, time}); };
  if (!lanes.partly_synced.empty()) {
    for_each_bit(lanes.members, [&](unsigned lane) {
      const std::uint32_t time = lanes.partly_synced[self.lane()][lane];
      if (time > std::max(barrier, lanes.synced)) include(thread_of(self.actor, lanes.lanes[lane].rank), time);
    });
  }
  if (lanes.synced > barrier) include(warp_of(self.actor, self.rank), lanes.synced);
  if (barrier > 1) include(block_of(self.actor), barrier);
  include(thread_of(self.actor, self.rank), ++lanes.now);
  return known;
}

const flat_clock& flatten(vector_clock known) {
  if (const auto cached = past().flattened.find(known); cached != past().flattened.end()) return cached->second;
  if (past().flattened.size() >= 64) past().flattened.clear();
  flat_clock& epochs = past().flattened[known];
  const std::uint32_t walk = past().nodes[0].last_walk = ++past().walks;
  std::size_t seen = 0;
  for (std::vector<vector_clock> open{known}; !open.empty(); ++seen) {
    const node& each = past().nodes[open.back()];
    open.pop_back();
    std::uint32_t& time = epochs[each.about];
    time = std::max(time, each.time);
    for (const vector_clock parent : {each.newer, each.older}) {
      if (std::exchange(past().nodes[parent].last_walk, walk) != walk) open.push_back(parent);
    }
  }
  // A long history of few subjects is replaced by its flattened form, or each link of a chain of blocks would walk all
  // of it.
  if (seen > 4 * epochs.size()) {
    vector_clock shortened = 0;
    for (const auto& [about, time] : epochs) shortened = add({shortened, 0, about, time});
    past().nodes[known] = past().nodes[shortened];
  }
  return epochs;
}

struct epoch {
  subject about;
  std::uint32_t time;
};

// Most threads ask about what they have just acquired, which lies in the first few nodes.
std::optional<epoch> find_among_nearest(vector_clock known, std::span<const subject> subjects, std::uint32_t time) {
  const node* const nodes = past().nodes.data();
  std::array<vector_clock, 64> queue;  // filled up to `end`
  queue[0] = known;
  for (std::size_t next = 0, end = 1; next < end; ++next) {
    const node& each = nodes[queue[next]];
    if (time < each.time && std::ranges::find(subjects, each.about) != subjects.end())
      return epoch{each.about, each.time};
    for (const vector_clock parent : {each.newer, each.older}) {
      if (parent != 0 && end < queue.size()) queue[end++] = parent;
    }
  }
  return std::nullopt;
}

std::optional<epoch> find_in_flattened(vector_clock known, std::span<const subject> subjects, std::uint32_t time) {
  const flat_clock& epochs = flatten(known);
  for (const subject about : subjects) {
    if (const auto found = epochs.find(about); found != epochs.end() && time < found->second)
      return epoch{about, found->second};
  }
  return std::nullopt;
}

// An epoch that puts an access of one of the subjects at this time in the past.
std::optional<epoch> find_epoch(vector_clock known, std::span<const subject> subjects, std::uint32_t time) {
  if (past().flattened.contains(known)) return find_in_flattened(known, subjects, time);
  // Threads that have waited at one barrier each have a node of their own, but share what they acquired there.
  const vector_clock acquired = past().nodes[known].about == 0 ? past().nodes[known].newer : 0;
  const bool is_shared = past().flattened.contains(acquired);
  std::optional<epoch> found = is_shared ? find_in_flattened(acquired, subjects, time) : std::nullopt;
  if (!found) found = find_among_nearest(known, subjects, time);
  if (!found && !is_shared && acquired != 0) found = find_in_flattened(acquired, subjects, time);
  return found ? found : find_in_flattened(known, subjects, time);
}

bool covers(vector_clock known, std::initializer_list<subject> subjects, std::uint32_t time) {
  if (known == 0) return false;
  const auto entry_for = [known, cache = past().cache.data()](subject about) -> cached_epoch& {
    return cache[(about + (subject{known} << 12)) * 0x9e3779b97f4a7c15 >> 54];
  };
  for (const subject about : subjects) {
    if (const cached_epoch& entry = entry_for(about); entry.known == known && entry.about == about && time < entry.time)
      return true;
  }
  const std::optional<epoch> found = find_epoch(known, subjects, time);
  if (found) entry_for(found->about) = {known, found->time, found->about};
  return found.has_value();
}

// Neighbours mostly have the same clock, so each run of equals is joined once.
class clock_union {
 public:
  void add(vector_clock known) {
    if (std::exchange(last_, known) != known) all_ = join(all_, known);
  }
  [[nodiscard]] vector_clock all() const { return all_; }

 private:
  vector_clock all_ = 0, last_ = 0;
};

// What threads pass on at a barrier. That includes the flags that they have only seen: __threadfence() is sequentially
// consistent, so a fence after the barrier comes after the writer's, whichever thread makes it.
class meeting {
 public:
  void learn_from(const thread& each) {
    acquired_.add(each.acquired);
    observed_.add(each.observed_in_device);
  }
  void tell(thread& each) const {
    each.acquired = acquired_.all();
    each.observed_in_device = observed_.all();
  }

 private:
  clock_union acquired_, observed_;
};

bool acquires(order kind) { return kind == order::acquire || kind == order::acq_rel; }
bool releases(order kind) { return kind == order::release || kind == order::acq_rel; }

}  // namespace

void order_lanes(warp& lanes, lane_mask mask) {
  const lane_mask group = mask & lanes.members;
  ++lanes.now;
  if (group == lanes.members) {
    lanes.synced = lanes.now;
  } else {
    lanes.partly_synced.resize(32);
    std::array<std::uint32_t, 32> known{};
    for_each_bit(group, [&](unsigned lane) {
      std::ranges::transform(known, lanes.partly_synced[lane], known.begin(), std::ranges::max);
      known[lane] = lanes.now;
    });
    for_each_bit(group, [&](unsigned lane) { lanes.partly_synced[lane] = known; });
  }
  if (!lanes.clocks_differ) return;
  meeting met;
  for_each_bit(group, [&](unsigned lane) { met.learn_from(lanes.lanes[lane]); });
  for_each_bit(group, [&](unsigned lane) { met.tell(lanes.lanes[lane]); });
  lanes.clocks_differ = group != lanes.members;
}

void order_block(block& owner) {
  const std::span warps(owner.warps.data(), owner.warp_count);
  for (const warp& lanes : warps) owner.synced = std::max(owner.synced, lanes.now + 1);
  for (warp& lanes : warps) {
    lanes.now = owner.synced;
    lanes.clocks_differ = false;
  }
  if (!std::exchange(owner.clocks_differ, false)) return;
  meeting met;
  for (const thread& each : owner.threads) met.learn_from(each);
  for (thread& each : owner.threads) met.tell(each);
}

void order_after_previous_kernel(thread& self) {
  task& launch = *self.its_block->launch;
  if (launch.has_waited == 0) launch.has_waited = add({0, 0, wait_of(launch), 1});
  acquire(self, launch.has_waited);
  self.floor = launch.floor_after_wait;
}

void order_read(thread& self, const volatile void* address, atomic_form form) {
  if (offset_of(address) < shared_span && !self.its_block->released) return;
  const auto found = past().sync_variables.find(number_of(address));
  if (found == past().sync_variables.end()) return;
  const sync_variable& released = found->second;
  const auto own = released.to_block.find(self.actor);
  const vector_clock in_block = own != released.to_block.end() ? own->second : 0;
  const vector_clock in_device = form.scope != scope::block ? released.to_device : 0;
  if (acquires(form.order)) {
    acquire(self, in_block);
    acquire(self, in_device);
  } else {
    self.observed_in_block = join(self.observed_in_block, in_block);
    self.observed_in_device = join(self.observed_in_device, in_device);
    if (in_device != 0) self.its_warp->clocks_differ = self.its_block->clocks_differ = true;
  }
}

void order_write(thread& self, const volatile void* address, atomic_form form) {
  const vector_clock in_block = releases(form.order) ? clock_to_release(self) : self.fenced_in_block;
  if (in_block == 0) return;
  sync_variable& released = past().sync_variables[number_of(address)];
  released.to_block[self.actor] = join(released.to_block[self.actor], in_block);
  if (offset_of(address) < shared_span) {
    self.its_block->released = true;
  } else if (form.scope != scope::block) {
    released.to_device = join(released.to_device, releases(form.order) ? in_block : self.fenced_in_device);
  }
}

void order_fence(thread& self, scope within) {
  acquire(self, std::exchange(self.observed_in_block, 0));
  if (within != scope::block) acquire(self, std::exchange(self.observed_in_device, 0));
  self.fenced_in_block = clock_to_release(self);
  if (within == scope::block) return;
  self.fenced_in_device = self.fenced_in_block;
  settle_all_writes();  // __threadfence() is sequentially consistent
}

void share_fences(std::span<thread> met, lane_mask lanes) {
  clock_union fenced;
  for (const thread& each : met) fenced.add((each.bit() & lanes) != 0 ? each.fenced_in_device : 0);
  for (thread& each : met) {
    if ((each.bit() & lanes) == 0) continue;
    each.fenced_in_device = fenced.all();
    if (each.fenced_in_block == 0) each.fenced_in_block = fenced.all();
  }
}

bool happened_before(const access_record& earlier, const thread& self) {
  const task& launch = *self.its_block->launch;
  if (earlier.actor - launch.first_actor >= launch.actors) {
    const task* other = task_of(earlier.actor);
    if (other == nullptr || launch.follows(*other, false)) return true;
    if (launch.follows(*other, true) && covers(self.acquired, {wait_of(launch)}, 0)) return true;
  }
  const warp& lanes = *self.its_warp;
  if (earlier.actor == self.actor && earlier.rank / 32U == lanes.index && !lanes.partly_synced.empty() &&
      earlier.time < lanes.partly_synced[self.lane()][earlier.rank % 32U]) {
    return true;
  }
  return covers(self.acquired,
                {block_of(earlier.actor), warp_of(earlier.actor, earlier.rank), thread_of(earlier.actor, earlier.rank)},
                earlier.time);
}

void forget_clocks() {
  settle_all_writes();
  if (past().nodes.size() > 1) past() = {};
}

}  // namespace lockstep::detail::engine
