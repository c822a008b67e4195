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

// A fact is about a thread, a warp or a block, or says that a launch's previous kernel has ended.
using subject = std::uint64_t;
subject thread_of(actor_id actor, unsigned rank) { return subject{actor} << 32 | rank; }
subject warp_of(actor_id actor, unsigned rank) { return thread_of(actor, 1024 + rank / 32); }
subject block_of(actor_id actor) { return thread_of(actor, 2048); }
subject wait_of(const task& launch) { return thread_of(launch.first_actor, 2049); }

// All that `newer` and `older` say, and that the accesses of `about` before `time` are in the past.
struct node {
  knowledge newer = 0, older = 0;
  subject about = 0;
  std::uint32_t time = 0;
  std::uint32_t last_walk = 0;  // the latest that has reached it
};

using summary = std::unordered_map<subject, std::uint32_t>;

// What has been released through one address, to the device and to each block.
struct channel {
  knowledge to_device = 0;
  std::unordered_map<actor_id, knowledge> to_block;
};

// An answer of find_fact(). The same question comes again for each lane and each turn of a polling loop.
struct cached_fact {
  knowledge known = 0;
  std::uint32_t time = 0;
  subject about = 0;
};

struct history {
  std::vector<cached_fact> cache = std::vector<cached_fact>(1024);
  std::vector<node> nodes = std::vector<node>(1);
  std::unordered_map<knowledge, summary> summaries;
  std::unordered_map<std::uintptr_t, channel> channels;
  std::uint32_t walks = 0;
};

history& past() {
  static auto* const one = new history;
  return *one;
}

knowledge add(const node& made) {
  past().nodes.push_back(made);
  return static_cast<knowledge>(past().nodes.size() - 1);
}

knowledge join(knowledge older, knowledge newer) {
  if (older == 0 || older == newer) return newer;
  if (newer == 0 || past().nodes[older].newer == newer || past().nodes[older].older == newer) return older;
  return add({newer, older});
}

void learn(thread& self, knowledge more) {
  if (more == 0) return;
  self.acquired = join(self.acquired, more);
  self.its_warp->learned = self.its_block->learned = true;
}

// The thread's past, as it publishes it.
knowledge snapshot(thread& self) {
  warp& lanes = *self.its_warp;
  const std::uint32_t barrier = self.its_block->synced;
  knowledge known = self.acquired;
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

const summary& summarise(knowledge known) {
  if (const auto cached = past().summaries.find(known); cached != past().summaries.end()) return cached->second;
  if (past().summaries.size() >= 64) past().summaries.clear();
  summary& facts = past().summaries[known];
  const std::uint32_t walk = past().nodes[0].last_walk = ++past().walks;
  std::size_t seen = 0;
  for (std::vector<knowledge> open{known}; !open.empty(); ++seen) {
    const node& each = past().nodes[open.back()];
    open.pop_back();
    std::uint32_t& time = facts[each.about];
    time = std::max(time, each.time);
    for (const knowledge parent : {each.newer, each.older}) {
      if (std::exchange(past().nodes[parent].last_walk, walk) != walk) open.push_back(parent);
    }
  }
  // A long history of few subjects is replaced by its summary, or each link of a chain of blocks would walk all of it.
  if (seen > 4 * facts.size()) {
    knowledge shortened = 0;
    for (const auto& [about, time] : facts) shortened = add({shortened, 0, about, time});
    past().nodes[known] = past().nodes[shortened];
  }
  return facts;
}

struct fact {
  subject about;
  std::uint32_t time;
};

// Most threads ask about what they have just acquired, which lies in the first few nodes.
std::optional<fact> find_among_nearest(knowledge known, std::span<const subject> subjects, std::uint32_t time) {
  const node* const nodes = past().nodes.data();
  std::array<knowledge, 64> queue;  // filled up to `end`
  queue[0] = known;
  for (std::size_t next = 0, end = 1; next < end; ++next) {
    const node& each = nodes[queue[next]];
    if (time < each.time && std::ranges::find(subjects, each.about) != subjects.end())
      return fact{each.about, each.time};
    for (const knowledge parent : {each.newer, each.older}) {
      if (parent != 0 && end < queue.size()) queue[end++] = parent;
    }
  }
  return std::nullopt;
}

std::optional<fact> find_in_summary(knowledge known, std::span<const subject> subjects, std::uint32_t time) {
  const summary& facts = summarise(known);
  for (const subject about : subjects) {
    if (const auto found = facts.find(about); found != facts.end() && time < found->second)
      return fact{about, found->second};
  }
  return std::nullopt;
}

// A fact that puts an access of one of the subjects at this time in the past.
std::optional<fact> find_fact(knowledge known, std::span<const subject> subjects, std::uint32_t time) {
  if (past().summaries.contains(known)) return find_in_summary(known, subjects, time);
  // Threads that have waited at one barrier each have a node of their own, but share what they learned there.
  const knowledge learned = past().nodes[known].about == 0 ? past().nodes[known].newer : 0;
  const bool is_shared = past().summaries.contains(learned);
  std::optional<fact> found = is_shared ? find_in_summary(learned, subjects, time) : std::nullopt;
  if (!found) found = find_among_nearest(known, subjects, time);
  if (!found && !is_shared && learned != 0) found = find_in_summary(learned, subjects, time);
  return found ? found : find_in_summary(known, subjects, time);
}

bool knows(knowledge known, std::initializer_list<subject> subjects, std::uint32_t time) {
  if (known == 0) return false;
  const auto entry_for = [known, cache = past().cache.data()](subject about) -> cached_fact& {
    return cache[(about + (subject{known} << 12)) * 0x9e3779b97f4a7c15 >> 54];
  };
  for (const subject about : subjects) {
    if (const cached_fact& entry = entry_for(about); entry.known == known && entry.about == about && time < entry.time)
      return true;
  }
  const std::optional<fact> found = find_fact(known, subjects, time);
  if (found) entry_for(found->about) = {known, found->time, found->about};
  return found.has_value();
}

// Neighbours mostly know the same, so each run of equals is joined once.
class pool {
 public:
  void add(knowledge known) {
    if (std::exchange(last_, known) != known) all_ = join(all_, known);
  }
  [[nodiscard]] knowledge all() const { return all_; }

 private:
  knowledge all_ = 0, last_ = 0;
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
  if (!lanes.learned) return;
  pool known;
  for_each_bit(group, [&](unsigned lane) { known.add(lanes.lanes[lane].acquired); });
  for_each_bit(group, [&](unsigned lane) { lanes.lanes[lane].acquired = known.all(); });
  lanes.learned = group != lanes.members;
}

void order_block(block& owner) {
  const std::span warps(owner.warps.data(), owner.warp_count);
  for (const warp& lanes : warps) owner.synced = std::max(owner.synced, lanes.now + 1);
  for (warp& lanes : warps) {
    lanes.now = owner.synced;
    lanes.learned = false;
  }
  if (!std::exchange(owner.learned, false)) return;
  pool known;
  for (const thread& each : owner.threads) known.add(each.acquired);
  for (thread& each : owner.threads) each.acquired = known.all();
}

void order_after_previous_kernel(thread& self) {
  task& launch = *self.its_block->launch;
  if (launch.has_waited == 0) launch.has_waited = add({0, 0, wait_of(launch), 1});
  learn(self, launch.has_waited);
  self.floor = launch.floor_after_wait;
}

void order_read(thread& self, const volatile void* address, atomic_form form) {
  if (offset_of(address) < shared_span && !self.its_block->released) return;
  const auto found = past().channels.find(number_of(address));
  if (found == past().channels.end()) return;
  const channel& released = found->second;
  const auto own = released.to_block.find(self.actor);
  const knowledge in_block = own != released.to_block.end() ? own->second : 0;
  const knowledge in_device = form.scope != scope::block ? released.to_device : 0;
  if (acquires(form.order)) {
    learn(self, in_block);
    learn(self, in_device);
  } else {
    self.observed_in_block = join(self.observed_in_block, in_block);
    self.observed_in_device = join(self.observed_in_device, in_device);
  }
}

void order_write(thread& self, const volatile void* address, atomic_form form) {
  const knowledge in_block = releases(form.order) ? snapshot(self) : self.fenced_in_block;
  if (in_block == 0) return;
  channel& released = past().channels[number_of(address)];
  released.to_block[self.actor] = join(released.to_block[self.actor], in_block);
  if (offset_of(address) < shared_span) {
    self.its_block->released = true;
  } else if (form.scope != scope::block) {
    released.to_device = join(released.to_device, releases(form.order) ? in_block : self.fenced_in_device);
  }
}

void order_fence(thread& self, scope within) {
  learn(self, std::exchange(self.observed_in_block, 0));
  if (within != scope::block) learn(self, std::exchange(self.observed_in_device, 0));
  self.fenced_in_block = snapshot(self);
  if (within == scope::block) return;
  self.fenced_in_device = self.fenced_in_block;
  settle_all_writes();  // __threadfence() is sequentially consistent
}

void share_fences(std::span<thread> met, lane_mask lanes) {
  pool fenced;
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
    if (launch.follows(*other, true) && knows(self.acquired, {wait_of(launch)}, 0)) return true;
  }
  const warp& lanes = *self.its_warp;
  if (earlier.actor == self.actor && earlier.rank / 32U == lanes.index && !lanes.partly_synced.empty() &&
      earlier.time < lanes.partly_synced[self.lane()][earlier.rank % 32U]) {
    return true;
  }
  return knows(self.acquired,
               {block_of(earlier.actor), warp_of(earlier.actor, earlier.rank), thread_of(earlier.actor, earlier.rank)},
               earlier.time);
}

void forget_knowledge() {
  settle_all_writes();
  if (past().nodes.size() > 1) past() = {};
}

}  // namespace lockstep::detail::engine
