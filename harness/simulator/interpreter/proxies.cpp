#include "interpreter/proxies.hpp"

#include <cstdlib>
#include <set>

#include "device/shadow.hpp"
#include "interpreter/findings.hpp"

namespace lockstep::detail::ptx {
namespace {

// A later fence covers all that an earlier one does, so only the latest few are kept.
constexpr std::size_t kept_fences = 16;

// Calls visit(offset, record) for the latest store to each part of a range, if a thread of this block made it.
template <class Visit>
void for_each_store(const executor& x, const std::byte* start, std::uint32_t bytes, Visit visit) {
  for (std::size_t offset = offset_of(start), end = offset + bytes; offset < end && x.header.is_checked;) {
    const bool is_in_bytes = is_split(space.words[offset / 4]);
    const access_record& last = (is_in_bytes ? space.bytes[offset] : space.words[offset / 4]).write;
    if (last.actor == x.owner.actor && last.time != 0 && op_at(sites[last.site]).is == role::store) visit(offset, last);
    offset += is_in_bytes ? 1 : 4;
  }
}

bool follows_access(const proxy_fence& fence, const thread& fencer, const access_record& made) {
  if (made.rank == fencer.rank) return made.time < fence.time;
  const bool is_same_warp = made.rank / 32U == fencer.rank / 32;
  if (is_same_warp && made.time >= fence.time) return false;
  return made.time < fence.block_synced || (is_same_warp && made.time < fence.warp_synced) || fence.may_know_more;
}

bool precedes_copy(const proxy_fence& fence, const thread& fencer, const thread& copier) {
  return &fencer == &copier || fence.time < copier.its_block->synced ||
         (fencer.its_warp == copier.its_warp && fence.time < copier.its_warp->synced) ||
         happened_before({fencer.actor, fence.time, 0, fencer.rank & 1023, 0}, copier);
}

// The fence is mostly the writer's or the copier's, but any thread's between them will do.
bool is_fenced(const executor& x, const thread& copier, const access_record& made, bool is_shared) {
  const auto& fences = x.block_data.proxy_fences[is_shared ? 1 : 0];
  const auto has_fenced = [&](const thread& fencer) {
    return fencer.rank < fences.size() && std::ranges::any_of(
                                              fences[fencer.rank],
                                              [&](const proxy_fence& each) {
                                                return follows_access(each, fencer, made) &&
                                                       precedes_copy(each, fencer, copier);
                                              });
  };
  // One fence mostly serves a whole copy.
  static std::size_t last_fencer = 0;
  const std::vector<thread>& threads = x.owner.threads;
  if (has_fenced(threads[last_fencer % threads.size()]) || has_fenced(threads[made.rank]) || has_fenced(copier))
    return true;
  last_fencer = static_cast<std::size_t>(std::ranges::find_if(threads, has_fenced) - threads.begin());
  return last_fencer != threads.size();
}

// cuda::memcpy_async chooses a bulk copy by itself, and asks no fence of its caller.
bool is_chosen_by_library(const void* site) {
  static auto* const known = new std::unordered_map<const void*, bool>;
  const auto [answer, is_new] = known->try_emplace(site, false);
  if (is_new) answer->second = device_lines(site).find("/memcpy_async") != std::string::npos;
  return answer->second;
}

}  // namespace

void note_proxy_fence(executor& x, lane_mask mask, state_space covered) {
  const std::uint32_t time = ++x.lanes.now;
  for (const bool is_shared : {false, true}) {
    if (covered == (is_shared ? state_space::global : state_space::shared)) continue;
    auto& fences = x.block_data.proxy_fences[is_shared ? 1 : 0];
    fences.resize(x.owner.threads.size());
    for_each_bit(mask, [&](unsigned lane) {
      const thread& self = x.thread_at(lane);
      std::vector<proxy_fence>& own = fences[self.rank];
      if (own.size() == kept_fences) own.erase(own.begin());
      own.push_back({time, x.owner.synced, x.lanes.synced, self.acquired != 0 || !x.lanes.partly_synced.empty()});
    });
  }
}

void require_proxy_fences(executor& x, unsigned lane, const places& found, std::uint32_t bytes, access_kind kind) {
  if (found.checked() == 0) return;
  const thread& self = x.thread_at(lane);
  for_each_store(x, found.at[lane], bytes, [&](std::size_t offset, const access_record& store) {
    if (is_fenced(x, self, store, found.shared != 0) || is_chosen_by_library(x.site())) return;
    const memory_access made{pointer_to(space.checked + offset / 4 * 4), 4, 4, kind, x.site()};
    report_unless_accepted("bulk copy without a fence", made.site, sites[store.site],
                           [&] { return access_lines(self, made) + earlier_lines(store, &x.launch); });
  });
}

void note_unfenced_loads(executor& x, unsigned lane, const places& target, std::uint32_t bytes) {
  static const bool has_log = std::getenv(log_variable) != nullptr;
  static auto* const noted = new std::set<const void*>;
  if (!has_log || !x.header.is_checked || noted->contains(x.site())) return;
  const thread& self = x.thread_at(lane);
  for (std::size_t offset = offset_of(target.at[lane]), end = offset + bytes; offset < end; offset += 4) {
    const access_record& load =
        (is_split(space.words[offset / 4]) ? space.bytes[offset] : space.words[offset / 4]).since[0];
    if (load.actor != self.actor || load.rank == self.rank || load.time < x.owner.synced) continue;
    if (kind_of(load) != access_kind::read || is_fenced(x, self, load, true)) continue;
    if (!op_at(sites[load.site]).source->opcode.starts_with("ld")) continue;
    noted->insert(x.site());
    if (is_chosen_by_library(x.site())) return;
    write_record(note_record,
                 "a bulk copy may overtake this load: neither fence.proxy.async nor __syncthreads() lies between them",
                 device_lines(sites[load.site]));
    return;
  }
}

void require_source_unchanged(executor& x, unsigned lane, const started_copy& copy) {
  const thread& self = x.thread_at(lane);
  for_each_store(x, copy.shared, copy.bytes, [&](std::size_t offset, const access_record& store) {
    if (store.rank != self.rank || store.time < copy.time) return;
    report_unless_accepted("unfinished copy", sites[store.site], copy.site, [&] {
      return kernel_line(self) +
             action_lines(self, "writes at " + place_text(x.owner, pointer_to(space.checked + offset)),
                          sites[store.site]) +
             "  before its wait for the bulk copy that reads there:\n" +
             action_lines(self, "starts that copy", copy.site);
    });
  });
}

}  // namespace lockstep::detail::ptx
