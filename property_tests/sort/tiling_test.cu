// How Onesweep splits a pass into tiles, at sizes and on grids that no sort in a test reaches.
#include <lockstep/onesweep/tiling.cuh>
#include <lockstep/testing.hpp>

#include <algorithm>

namespace lockstep::testing {
namespace {

using detail::tiling;

PROPERTY(sort_tiling, covers_the_items_in_order_with_no_more_tiles_than_have_slots) {
  for (int round = 0; round < 20; ++round) {
    const auto any_largest = static_cast<int>(draw("largest tile", 1, 30'000));
    const int largest = any_largest > 256 ? any_largest / 32 * 32 : any_largest, smallest = std::min(largest, 2048);
    const auto grid = static_cast<int>(draw("grid", 1, 1024)), running = static_cast<int>(draw("running", 1, grid));
    const std::int64_t wave = std::int64_t{largest} * running;
    const std::int64_t n = std::max<std::int64_t>(wave * draw("waves", 0, 4) + draw("more", -1, wave), 1);

    const tiling tiles(n, smallest, largest, running);
    std::int64_t next = 0;
    for (int number = 0; number < tiles.count; ++number) {
      const detail::tile_range tile = tiles[number];
      REQUIRE(tile.first == next && tile.size > 0 && tile.size <= tiles.tile && tiles.tile <= largest);
      next += tile.size;
    }
    REQUIRE(next == n);
    REQUIRE(tiles.count <= (n + smallest - 1) / smallest);
    const auto before = static_cast<int>(draw("largest tile before the histogram", smallest, largest));
    REQUIRE(tiles.count <= tiling(n, smallest, before, grid).count + grid);
  }
}

CASE(sort_tiling, the_first_wave_grows_and_the_last_shrinks) {
  const tiling tiles((std::int64_t{1} << 33) + 5, 2048, 17'152, 132);
  for (int number = 1; number < 132; ++number) {
    REQUIRE(tiles[number].size > tiles[number - 1].size);
    REQUIRE(tiles[tiles.count - number].size < tiles[tiles.count - number - 1].size);
  }
  const detail::tile_range last = tiles[tiles.count - 1];
  REQUIRE(tiles[0].size < 2048 && tiles[131].size == 17'152 && last.first + last.size == tiles.items);
}

}  // namespace
}  // namespace lockstep::testing
