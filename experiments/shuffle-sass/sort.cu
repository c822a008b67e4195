// lockstep's sort of keys. The study defines FIRST_KEY and LAST_KEY, prepends shuffles.cuh, and compiles it as it runs.
#include <lockstep/sort.cuh>

#include <stdexcept>

// A two-phase call: without scratch, it only says how much it needs.
template <class Key>
cudaError_t sort(const void* keys, void* sorted, std::int32_t n, void* scratch, std::size_t& bytes,
                 cudaStream_t stream) {
  const auto call = [&](auto... options) {
    return lockstep::sort_keys(static_cast<const Key*>(keys), static_cast<Key*>(sorted), n, options...);
  };
  const lockstep::status done =
      scratch == nullptr ? call(lockstep::query_scratch{&bytes}) : call(stream, lockstep::scratch{scratch, bytes});
  if (!done.ok()) throw std::runtime_error(done.message());
  return cudaSuccess;
}

extern "C" auto* lockstep_first_sort() { return &sort<FIRST_KEY>; }
extern "C" auto* lockstep_last_sort() { return &sort<LAST_KEY>; }
