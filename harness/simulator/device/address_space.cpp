#include "device/address_space.hpp"

#include <sys/mman.h>

#include "device/report.hpp"

namespace lockstep::detail::engine {

void* reserve(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    fail("cannot reserve address space", "  The simulator needs `ulimit -v unlimited`, and overcommit mode 0 or 1.\n");
  }
  madvise(start, bytes, MADV_DONTDUMP);
  madvise(start, bytes, MADV_NOHUGEPAGE);  // each shadow would take 2 MiB at its first touch
  return start;
}

void reserve_address_space() {
  space.words = static_cast<shadow_cell*>(reserve(checked_span / 4 * sizeof(shadow_cell)));
  space.bytes = static_cast<shadow_cell*>(reserve(checked_span * sizeof(shadow_cell)));
  space.pages = static_cast<allocation_state**>(reserve(checked_span / page_bytes * sizeof(void*)));
  space.states = static_cast<byte_state*>(reserve(checked_span));
  space.checked = number_of(reserve(checked_span));
}

void release_pages(std::size_t offset, std::size_t bytes) {
  madvise(pointer_to(space.checked + offset), bytes, MADV_DONTNEED);
  madvise(space.words + offset / 4, bytes / 4 * sizeof(shadow_cell), MADV_DONTNEED);
  madvise(space.states + offset, bytes, MADV_DONTNEED);
  madvise(space.bytes + offset, bytes * sizeof(shadow_cell), MADV_DONTNEED);
}

}  // namespace lockstep::detail::engine
