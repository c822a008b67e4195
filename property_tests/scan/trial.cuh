// What the properties of scans and selections share: sizes, and one call checked in a drawn form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <lockstep/reference/scan.hpp>
#include <lockstep/reference/select.hpp>
#include <lockstep/scan.cuh>
#include <lockstep/select.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {

// Tiles of 64 items, so that a few thousand fill several groups of tiles.
inline constexpr scan_policy tiny_scan{.threads = 64, .items = 1};
inline constexpr select_policy tiny_select{.threads = 64, .items = 1};

// Around a thread's items, a warp tile, a tile, a wave and a group of tiles. The bytes are as in scan_shape.
template <std::size_t HeldBytes, auto Policy = scan_policy{}>
std::int64_t draw_scan_size() {
  using shape = detail::scan_shape<Policy, HeldBytes>;
  const std::int64_t run = shape::items, tile = run * 32 * shape::one_wave_warps;
  const std::int64_t wave = tile * multiprocessors(), pipelined_tile = run * 32 * shape::pipelined_warps;
  const std::int64_t most = std::max<std::int64_t>(most_bytes() / std::max<std::size_t>(HeldBytes, 4), 3 * tile);
  return draw_size({run, 32 * run, 32 * run, tile, pipelined_tile, wave, wave * shape::one_wave_tiles, 32 * tile},
                   std::min(most, 40 * tile * std::max(multiprocessors(), 3)));
}

// call(input, output, n, options) against expect(items, output). Items of one type may be scanned in place.
template <class Output, class Make, class Call, class Expect>
void check_scan(std::int64_t n, Make make, Call call, Expect expect) {
  const call_form form(n);
  mirrored input(make(form.capacity()));
  mirrored<Output> separate(form.capacity());
  mirrored<Output>* output = &separate;
  if constexpr (std::is_same_v<decltype(input), mirrored<Output>>) {
    if (draw_bool("in place")) output = &input;
  }
  form.run<true>(
      [&](auto count, const auto& options) { return call(input.device(), output->device(), count, options); },
      [&] { input.reset(), separate.reset(); });
  expect(input.host(n), output->host(n));
  input.require_same();
  separate.require_same();
}

// The same for call(input, output, count_output, n, options), where expect() returns the count.
template <class Output, bool MayBeInPlace, class Make, class Call, class Expect>
void check_selection(std::int64_t n, Make make, Call call, Expect expect) {
  const call_form form(n);
  mirrored input(make(form.capacity()));
  mirrored<Output> separate(form.capacity());
  mirrored<Output>* output = &separate;
  if constexpr (MayBeInPlace) {
    if (draw_bool("in place")) output = &input;
  }
  const buffer<std::int32_t> chosen;
  form.run<true>(
      [&](auto count, const auto& options) {
        return call(input.device(), output->device(), chosen.data(), count, options);
      },
      [&] { input.reset(), separate.reset(), chosen.fill(poison); });
  REQUIRE(chosen.value() == static_cast<std::int32_t>(expect(input.host(n), output->host(n))));
  input.require_same();
  separate.require_same();
}

// Runs of equal items: all of length 1, short, longer than a tile, or one for all.
template <class T>
std::vector<T> draw_runs(std::int64_t n) {
  random_bits random = random_bits::drawn();
  const auto length = draw_from<std::uint64_t>("mean run length", {1, 2, 40, 1000, 20'000, UINT32_MAX});
  // A first part without repeats stays where it is, in place.
  std::int64_t distinct = draw_bool("distinct at first") ? draw("how many", 0, n) : 0;
  T item = any_bits<T>(random);
  return make_items(n, [&] {
    if (distinct-- > 0 || random.below(length) == 0) item = any_bits<T>(random);
    return item;
  });
}

// Whole numbers, of which no grouping rounds a sum.
template <class T>
std::vector<T> draw_whole_numbers(std::int64_t n) {
  random_bits random = random_bits::drawn();
  return make_items(n, [&] { return host::converted<T>(static_cast<int>(random.below(4)) - 1); });
}

}  // namespace lockstep::testing
