// DeviceRadixSort's keys alone. Floats get no bit range, since CUB's order of zeros under one depends on the count.
#include "drop_in/sorts.cuh"

namespace lockstep::testing {
namespace {

PROPERTY(DeviceRadixSort, SortKeys_of_floats) { check_cub_sorts<false>(draw_floats<float>(draw_cub_size()), false); }
PROPERTY(DeviceRadixSort, SortKeys_of_bytes) { check_cub_sorts<false>(draw_items<std::int8_t>(draw_cub_size()), true); }

}  // namespace
}  // namespace lockstep::testing
