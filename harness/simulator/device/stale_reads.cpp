#include "device/stale_reads.hpp"

#include <unordered_map>

#include "device/ordering.hpp"
#include "device/settings.hpp"

namespace lockstep::detail::engine {
namespace {

struct unread_write {
  access_record writer;
  std::size_t bytes;
  std::uint64_t before, after;
};

std::unordered_map<std::size_t, unread_write>& unread() {
  static auto* const by_offset = new std::unordered_map<std::size_t, unread_write>;
  return *by_offset;
}

bool is_global(const volatile void* address) { return offset_of(address) - shared_span < global_span; }

}  // namespace

void remember_write(const thread& self, const volatile void* address, std::size_t bytes, std::uint64_t before,
                    std::uint64_t after) {
  if (!is_global(address)) return;
  unread()[offset_of(address)] = {{self.actor, self.its_warp->now, 0, self.rank & 1023, 0}, bytes, before, after};
}

std::uint64_t possibly_stale(const thread& self, const volatile void* address, std::size_t bytes,
                             std::uint64_t latest) {
  const auto found = unread().find(offset_of(address));
  if (found == unread().end()) return latest;
  const auto& [writer, written_bytes, before, after] = found->second;
  const task& launch = *self.its_block->launch;
  const bool by_another_block = writer.actor != self.actor && writer.actor - launch.first_actor < launch.actors;
  if (by_another_block && written_bytes == bytes && after == latest && one_in(2) && !happened_before(writer, self)) {
    return before;
  }
  unread().erase(found);
  return latest;
}

void settle_write(const volatile void* address) { unread().erase(offset_of(address)); }

void settle_all_writes() {
  if (!unread().empty()) unread() = std::unordered_map<std::size_t, unread_write>();
}

}  // namespace lockstep::detail::engine
