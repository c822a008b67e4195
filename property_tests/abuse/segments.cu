// Segments, runs of keys and histograms under abuse.
#include <lockstep/by_key.cuh>
#include <lockstep/histogram.cuh>
#include <lockstep/reduce.cuh>
#include <lockstep/reference/by_key.hpp>
#include <lockstep/reference/histogram.hpp>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/scan.cuh>

#include "abuse/operation.hpp"
#include "segments/maps.cuh"

namespace lockstep::abuse {
namespace {

using testing::compose_maps;

// Offset s is the square of s. With a segment for each item, the first ones grow and the rest are clamped to nothing.
struct squares {
  using value_type = std::int64_t;
  std::int64_t first = 0;

  __host__ __device__ std::int64_t operator[](std::int64_t index) const { return (first + index) * (first + index); }
};

std::vector<reference::segment> between_squares(const arguments& a) {
  std::vector<std::int64_t> offsets;
  for (std::int64_t index = 0; index <= a.n; ++index) offsets.push_back(squares{}[index]);
  return reference::segments(std::span(offsets), a.capacity);
}

std::span<unsigned> all_of(const ranges& side, const arguments& a) {
  return {side.column<unsigned>(), static_cast<std::size_t>(a.capacity)};
}

status add_segments(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto count, const auto& options) {
    return lockstep::sum(a.input.column<unsigned>(), a.output.column<unsigned>(),
                         segments{squares{0}, squares{1}, count, a.capacity}, options);
  });
}

void solve_add_segments(const arguments& a) {
  std::ranges::transform(between_squares(a), a.to<unsigned>().begin(),
                         [&](const auto& each) { return reference::sum(each.of(all_of(a.input, a))); });
}

status compose_segments(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto count, const auto& options) {
    return lockstep::inclusive_scan(a.input.column<unsigned>(), a.output.column<unsigned>(),
                                    segments{squares{0}, squares{1}, count, a.capacity}, compose_maps{}, options);
  });
}

void solve_compose_segments(const arguments& a) {
  for (const auto& each : between_squares(a))
    reference::inclusive_scan(each.of(all_of(a.input, a)), each.of(all_of(a.output, a)), compose_maps{});
}

// In place, the output is the keys.
status compose_runs(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::inclusive_scan_by_key(a.input.column<unsigned>(0), a.input.column<unsigned>(1),
                                           a.output.column<unsigned>(), n, compose_maps{}, options);
  });
}

void solve_compose_runs(const arguments& a) {
  reference::inclusive_scan_by_key(a.from<unsigned>(0), a.from<unsigned>(1), a.to<unsigned>(), compose_maps{});
}

status keep_first_pairs(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::unique_by_key(a.input.column<unsigned>(0), a.output.column<unsigned>(0),
                                   a.input.column<unsigned>(1), a.output.column<unsigned>(1),
                                   a.output.scalar<std::size_t>(), n, options);
  });
}

void solve_keep_first_pairs(const arguments& a) {
  *a.output.scalar<std::size_t>() =
      reference::unique_by_key(a.from<unsigned>(0), a.to<unsigned>(0), a.from<unsigned>(1), a.to<unsigned>(1));
}

status encode(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::run_length_encode(a.input.column<unsigned>(), a.output.column<unsigned>(0),
                                       a.output.column<unsigned>(1), a.output.scalar<std::size_t>(), n, options);
  });
}

void solve_encode(const arguments& a) {
  *a.output.scalar<std::size_t>() =
      reference::run_length_encode(a.from<unsigned>(), a.to<unsigned>(0), a.to<unsigned>(1));
}

// A bin for each item, so that every kind of table has its turn. With no item, the one bin is a scalar.
std::span<unsigned> bins_of(const arguments& a) {
  return a.n > 0 ? a.to<unsigned>() : std::span(a.output.scalar<unsigned>(), 1);
}

status count_bins(const arguments& a, const call_form& form) {
  return call_in(form, a, [&](auto n, const auto& options) {
    return lockstep::histogram(a.input.column<unsigned>(), bins_of(a).data(), n,
                               even_bins{bins_of(a).size(), 0, UINT32_MAX}, options);
  });
}

void solve_count_bins(const arguments& a) { reference::histogram(a.from<unsigned>(), bins_of(a), 0, UINT32_MAX); }

}  // namespace

std::vector<operation> segmented_calls() {
  return {{"sum over segments", 4, 1, 1, false, solve_add_segments, {{"default", add_segments}}},
          {"inclusive_scan over segments", 4, 1, 1, true, solve_compose_segments, {{"default", compose_segments}}},
          {"inclusive_scan_by_key of maps", 4, 2, 2, true, solve_compose_runs, {{"default", compose_runs}}},
          {"unique_by_key of u32", 4, 2, 2, true, solve_keep_first_pairs, {{"default", keep_first_pairs}}},
          {"run_length_encode of u32", 4, 1, 2, false, solve_encode, {{"default", encode}}},
          {"histogram of u32", 4, 1, 1, false, solve_count_bins, {{"default", count_bins}}}};
}

}  // namespace lockstep::abuse
