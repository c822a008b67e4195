// Hopper's copy engine reaches shared memory by a way of its own. A barrier orders a thread's access before a bulk copy
// only if that thread has fenced in between. The stores that stand in for a copy count as its lanes' own, so those
// lanes must fence too.
#include "report.hpp"
#include "shadow.hpp"

namespace lockstep::detail::engine {
namespace {

// The time of the latest fence by `other` that `self` knows of.
std::uint32_t known_fence(const thread& self, const thread& other) {
  const bool is_known = &other == &self || other.fenced_for_copies < self.its_block->synced ||
                        (other.its_warp == self.its_warp && other.fenced_for_copies < self.its_warp->synced);
  return is_known ? other.fenced_for_copies : other.fenced_before_barrier;
}

void require_fences(const thread& self, const memory_access& made, const cell& place) {
  for (const access_record& earlier : {place.write, place.since[0], place.since[1]}) {
    if (earlier.actor != self.actor || !(writes(made.kind) || writes(kind_of(earlier)))) continue;
    if (earlier.time >= known_fence(self, self.its_block->threads[earlier.rank])) report_unfenced(self, made, earlier);
  }
}

}  // namespace

void fence_for_copies() {
  const kernel_call call;
  thread& self = call.caller();
  if (self.fenced_for_copies < self.its_block->synced) self.fenced_before_barrier = self.fenced_for_copies;
  self.fenced_for_copies = ++self.its_warp->now;
}

void check_copied_vector(const uint4* shared, bool is_written) {
  const kernel_call call;
  const memory_access made{shared, sizeof(uint4), sizeof(uint4), is_written ? access_kind::write : access_kind::read,
                           __builtin_return_address(0)};
  const std::size_t begin = offset_of(shared);
  if (begin + made.bytes > shared_span) report_bad_address(call.caller(), made);
  for (std::size_t offset = begin; offset < begin + made.bytes;) {
    const bool split = is_split(space.words[offset / 4]);
    require_fences(call.caller(), made, split ? space.bytes[offset] : space.words[offset / 4]);
    offset += split ? 1 : 4;
  }
}

}  // namespace lockstep::detail::engine
