// DeviceRadixSort's pairs with built-in keys.
#include "drop_in/sorts.cuh"

namespace lockstep::testing {
namespace {

PROPERTY(DeviceRadixSort, SortPairs) { check_cub_sorts<true>(draw_items<int>(draw_cub_size()), true); }

CASE(DeviceRadixSort, an_empty_bit_range_keeps_the_order) {
  through_each(0, [&]<class Cub>(Cub, const cub_form& form) {
    check_cub_sort<true, true, Cub>(form, std::vector{3, 1, 2}, {false, {{32, 32}}}, host::whole_key{}, 32, 32);
  });
}

CASE(DeviceRadixSort, a_refusal_leaves_the_selectors_alone) {
  sort_column<ours, int> keys({3, 1, 2}, true), values({0, 1, 2}, false);
  REQUIRE(lockstep_cub::DeviceRadixSort::SortPairs<int, int>(keys.halves, values.halves, 3, 0, 33, 0) ==
          cudaErrorInvalidValue);
  keys.require_in_current({3, 1, 2});
  values.require_in_current({0, 1, 2});
}

CASE(DeviceRadixSort, gives_its_size_before_the_arrays_exist) {
  through_each(3, [&]<class Cub>(Cub, const cub_form& /*form*/) {
    std::size_t bytes = 0;
    check(Cub::DeviceRadixSort::template SortPairs<int, int>(nullptr, bytes, nullptr, nullptr, nullptr, nullptr, 3));
    const buffer<std::uint8_t> storage(static_cast<std::int64_t>(bytes));
    sort_column<Cub, int> keys({3, 1, 2}, false), values({0, 1, 2}, false);
    check(Cub::DeviceRadixSort::SortPairs(storage.data(), bytes, keys.input.data(), keys.output.data(),
                                          values.input.data(), values.output.data(), 3));
    values.require_in_output({1, 2, 0});
  });
}

#ifdef LOCKSTEP_BESIDE_CUB
CASE(DeviceRadixSort, takes_the_DoubleBuffer_of_cub) {
  sort_column<theirs, int> keys({3, 1, 2}, true), values({0, 1, 2}, false);
  check(lockstep_cub::DeviceRadixSort::SortPairs(keys.halves, values.halves, 3));
  keys.require_in_current({1, 2, 3});
  values.require_in_current({1, 2, 0});
}
#endif

}  // namespace
}  // namespace lockstep::testing
