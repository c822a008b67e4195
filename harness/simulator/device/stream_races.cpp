// Races between a kernel and the copies, fills and frees of other streams.
#include "device/access.hpp"
#include "device/allocations.hpp"
#include "device/report.hpp"
#include "device/shadow.hpp"
#include "device/streams.hpp"

namespace lockstep::detail::engine {

[[gnu::noinline]] void check_unordered_copies(const thread& self, const memory_access& made) {
  // A kernel may poll a flag that a copy in another stream sets.
  if (!is_plain(made.kind) && !writes(made.kind)) return;
  const memory_range touched{pointer_to(number_of(made.address)), made.bytes};
  for (const auto& copy : self.its_block->launch->unordered_copies) {
    if (touched.overlaps(copy->written) || (writes(made.kind) && touched.overlaps(copy->read))) {
      report_race(self, made, *copy);
    }
  }
}

void check_range(const task& copy, const memory_range& range, access_kind kind) {
  const std::size_t begin = offset_of(range.start);
  if (begin >= checked_span) return;
  const actor_id floor = std::max(copy.floor, space.pages[begin / page_bytes]->first_actor);
  for (std::size_t offset = begin; offset < begin + range.bytes;) {
    const shadow_cell& word = space.words[offset / 4];
    const bool split = is_split(word);
    const shadow_cell& place = split ? space.bytes[offset] : word;
    for (const access_record& earlier : {place.write, place.since[0], place.since[1]}) {
      const access_kind earlier_kind = kind_of(earlier);
      if (earlier.actor < floor || !(writes(earlier_kind) || (writes(kind) && is_plain(earlier_kind)))) continue;
      const task* other = task_of(earlier.actor);
      if (other != nullptr && !copy.follows(*other, true)) report_race(*copy.work, offset, earlier);
    }
    offset = split ? offset + 1 : offset / 4 * 4 + 4;
  }
}

}  // namespace lockstep::detail::engine
