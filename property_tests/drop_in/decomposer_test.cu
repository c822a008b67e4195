// DeviceRadixSort's overloads with a decomposer.
#include "drop_in/sorts.cuh"

namespace lockstep::testing {

struct record {
  std::int16_t major;
  std::uint8_t unlisted, minor;
};

struct major_then_minor {
  __host__ __device__ cuda::std::tuple<std::int16_t&, std::uint8_t&> operator()(record& key) const {
    return {key.major, key.minor};
  }
};

namespace {

template <bool Pairs>
void check_decomposed() {
  const auto items = draw_items<record>(draw_cub_size());
  const bool descends = draw_bool("descending"), takes_bits = draw_bool("a bit range");
  const reference::bit_range bits = draw_bits(24);
  through_each(std::ssize(items), [&]<class Cub>(Cub, const cub_form& form) {
    const major_then_minor fields;
    if (takes_bits) {
      check_cub_sort<Pairs, true, Cub>(form, items, {descends, bits}, fields, fields, bits.begin, bits.end);
    } else {
      check_cub_sort<Pairs, true, Cub>(form, items, {descends}, fields, fields);
    }
  });
}

PROPERTY(DeviceRadixSort, SortKeys_by_fields) { check_decomposed<false>(); }
PROPERTY(DeviceRadixSort, SortPairs_by_fields) { check_decomposed<true>(); }

}  // namespace
}  // namespace lockstep::testing
