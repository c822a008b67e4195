// What the kernels see of segments and rows, and what the host refuses.
#include <lockstep/call/scratch.cuh>
#include <lockstep/call/segments.cuh>
#include <lockstep/testing.hpp>

#include "segments/layouts.hpp"

namespace lockstep::testing {
namespace {

template <class View>
__global__ void list_segments(View view, reference::segment* listed) {
  const std::int64_t count = view.count.read();
  for (std::int64_t index = threadIdx.x; index < count; index += blockDim.x) {
    const detail::segment each = view[index];
    listed[index].begin = each.begin, listed[index].end = each.end;
  }
}

template <class Layout>
void check_view() {
  const Layout layout(2000, {32}, overlap::allowed);
  mirrored<reference::segment> listed(layout.most_segments());
  layout.run(
      [&](const auto& given, const auto& options) -> status {
        const auto view = detail::make_segments(given);
        const detail::settings call = detail::settings_of(detail::accept_options<>(options));
        LOCKSTEP_DETAIL_TRY(view.check_size());
        if (call.query) return detail::answer_query(*call.query, 0);
        LOCKSTEP_DETAIL_TRY(view.check_addresses({}, {{listed.device(), layout.most_segments()}}));
        return simt::launch(list_segments<std::decay_t<decltype(view)>>, {.block = 32, .stream = call.stream}, view,
                            listed.device());
      },
      [&] { listed.reset(); });
  std::ranges::copy(layout.host(), listed.host(layout.most_segments()).begin());
  listed.require_same();
}

PROPERTY(segments, i32_offsets_are_clamped) { check_view<drawn_segments<std::int32_t>>(); }
PROPERTY(segments, u64_offsets_are_clamped) { check_view<drawn_segments<std::uint64_t>>(); }
PROPERTY(segments, rows_follow_their_stride) { check_view<drawn_rows>(); }

CASE(segments, the_reference_clamps_and_empties) {
  const std::vector<int> offsets{-4, 2, 1, 9};
  REQUIRE(reference::segments(std::span(offsets), 5) == std::vector<reference::segment>{{0, 2}, {2, 2}, {1, 5}});
  REQUIRE(reference::rows(2, 3, 4) == std::vector<reference::segment>{{0, 3}, {4, 7}});
}

CASE(segments, bad_arguments_are_refused_by_cause) {
  using detail::make_segments;
  const buffer<int> offsets(4);
  check_refused(make_segments(segments{offsets.data(), -1, 9}).check_size(), "count of segments or rows is negative");
  check_refused(make_segments(segments{offsets.data(), 3, -9}).check_size(), "capacity of the segments is negative");
  check_refused(make_segments(rows{3, -1}).check_size(), "length of the rows is negative");
  check_refused(make_segments(rows{3, 1, -1}).check_size(), "stride of the rows is negative");
  check_refused(make_segments(rows{1LL << 40, 1LL << 40}).check_size(), "2^63");
  check_refused(detail::check_disjoint(make_segments(rows{3, 2, 1})), "rows overlap");
  const int* null = nullptr;
  check_refused(make_segments(segments{null, 3, 9}).check_addresses({}, {}), "null pointer");
  check(make_segments(segments{null, 0, 9}).check_addresses({}, {}));
  check_refused(make_segments(segments{offsets.data(), 3, 9}).check_addresses({}, {{offsets.data() + 3, 1}}),
                "overlaps the offsets");
}

}  // namespace
}  // namespace lockstep::testing
