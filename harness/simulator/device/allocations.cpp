#include "device/allocations.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>

#include "device/interpreter_calls.hpp"
#include "device/streams.hpp"

namespace lockstep::detail::engine {
namespace {

// Runs are powers of two in pages. Reusing them keeps their shadows in memory, which is much faster than fresh pages.
struct heap {
  std::size_t next_page = shared_span / page_bytes;
  std::array<std::deque<allocation_state*>, 64> unused;
};

heap& runs() {
  static auto* const one = new heap;
  return *one;
}

std::deque<allocation_state*>& unused_runs(std::size_t pages) {
  return runs().unused[static_cast<std::size_t>(std::countr_zero(pages))];
}

allocation_state* take_run(std::size_t pages) {
  // The runs freed last stay out of use, so that a late access to them is still seen as one.
  const std::size_t quarantined = std::clamp<std::size_t>(256 / pages, 1, 32);
  const bool exhausted = runs().next_page + pages > checked_span / page_bytes;
  if (auto& unused = unused_runs(pages); unused.size() > (exhausted ? 0 : quarantined)) {
    allocation_state* oldest = unused.front();
    unused.pop_front();
    return oldest;
  }
  if (exhausted) return nullptr;
  // While addresses are plentiful runs lie far apart, so that an index which is far out does not land in a neighbour.
  const std::size_t gap = runs().next_page + pages < (shared_span + global_span / 16) / page_bytes ? 1021 : 0;
  auto* made = new allocation_state{.first_page = runs().next_page + gap, .pages = pages};
  std::fill_n(space.pages + runs().next_page, pages + 2 * gap, made);
  runs().next_page += pages + 2 * gap;
  return made;
}

void retire_run(allocation_state* run) {
  run->live_bytes = 0;
  run->freed = true;
  if (run->bytes > std::size_t{16} << 20) release_pages(run->first_page * page_bytes, run->pages * page_bytes);
  unused_runs(run->pages).push_back(run);
}

}  // namespace

allocation reserve_allocation(std::size_t bytes, cudaMemoryType kind, const void* site, std::size_t within_page) {
  const std::size_t margin = page_bytes + within_page;
  if (bytes > most_memory_bytes) return nullptr;
  allocation_state* run = take_run(std::bit_ceil((bytes + 2 * margin) / page_bytes + 1));
  if (run == nullptr) return nullptr;
  *run = {.offset = run->first_page * page_bytes + margin,
          .kind = kind,
          .bytes = bytes,
          .allocated_at = site,
          .first_page = run->first_page,
          .pages = run->pages};
  run->first_actor = next_actor();
  return {run, retire_run};
}

void begin_life(allocation_state& memory) {
  ptx::before_allocation(memory);
  memory.live_bytes = memory.bytes;
  memory.freed = false;
  std::memset(memory.address(), poison, memory.bytes);
}

void end_life(allocation_state& memory, const void* site) {
  memory.live_bytes = 0;
  memory.freed = true;
  memory.freed_at = site;
}

}  // namespace lockstep::detail::engine
