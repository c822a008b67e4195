// The segmented sort against CUB's two, on many mixes of lengths.
#include <lockstep/harness/study.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "common/peer.hpp"
#include "common/rows.hpp"
#include "segmented-sort/problem.hpp"

namespace lockstep::experiments::segmented_sort_study {
namespace {

enum class lengths : std::uint8_t { equal, up_to, power_law, rows };

// How a row's items are cut into segments.
struct mix {
  std::string name;
  lengths kind;
  std::int32_t length, items = 1 << 26;
};

std::vector<std::int32_t> offsets_for(const mix& given) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every process times the same segments
  const auto next = [&]() -> std::int64_t {
    const double share = (static_cast<double>(random()) + 1) * 0x1p-32;
    if (given.kind == lengths::up_to) return std::llround(share * given.length);
    if (given.kind == lengths::power_law) return std::llround(std::min<double>(std::pow(share, -1.25), given.length));
    return given.length;
  };
  std::vector<std::int32_t> offsets{0};
  while (offsets.back() < given.items)
    offsets.push_back(static_cast<std::int32_t>(std::min<std::int64_t>(offsets.back() + next(), given.items)));
  return offsets;
}

struct row_problem : problem {
  mix segments;
};

harness::trial set_up(harness::workspace& memory, row_problem& row) {
  row.row_length = row.segments.kind == lengths::rows ? row.segments.length : 0;
  harness::trial trial = set_up_buffers(memory, row, offsets_for(row.segments));
  // From this count on, DeviceSegmentedSort waits for the GPU.
  trial.timed_from_host = row.count >= 500;
  trial.rounds = few_rounds_for(1 << 28);
  return trial;
}

harness::variant radix_sort_unless_slow(const std::string& name, const problem& row) {
  if (row.count > 1'000'000)
    return {.name = name, .unavailable = "it takes half a second or more for so many segments"};
  return harness::two_phase(name, std::bind_front(cub_radix_sort, row));
}

const std::string cub = "CUB", cub_radix = "CUB radix", ours = "lockstep";
const harness::variant_list<row_problem> variants{
    {cub, cub_sort}, {cub_radix, radix_sort_unless_slow}, {ours, lockstep_sort}};

harness::study make_study() {
  using enum lengths;
  std::vector<mix> mixes{{"8", equal, 8},
                         {"up to 64", up_to, 64},
                         {"256", equal, 256},
                         {"up to 4,096", up_to, 4096},
                         {"32,768", equal, 32'768},
                         {"2^20", equal, 1 << 20},
                         {"power law", power_law, 1 << 20}};
  for (const auto& [count, length] :
       {std::pair{1, 1 << 17}, {32, 1 << 17}, {256, 1 << 17}, {64, 1 << 20}, {16'384, 256}, {4096, 8192}})
    mixes.push_back({fmt::format("{} x {}", count, length), rows, length, count * length});

  harness::study_of<row_problem> study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  for (const mix& each : mixes) {
    study.rows.push_back({.values = {each.kind == rows ? "rows" : "offsets", each.name},
                          .work = {.items = each.items, .bytes = 16 * std::int64_t{each.items}},
                          .problem = {{}, each},
                          .quick = each.kind == up_to || each.items < 1 << 24});
  }
  study.description = {
      .name = "segmented-sort",
      .question = "How much faster than CUB's two segmented sorts is lockstep's, whatever the segments' lengths?",
      .notes = {"The keys are normal floats and the values have 4 bytes. Segments from offsets have 2^26 items in all. "
                "The targets were set for an H200.",
                "CUB is DeviceSegmentedSort, and CUB radix is DeviceSegmentedRadixSort. The first waits for the GPU "
                "from 500 segments on, so all three are timed by the host's clock there."},
      .axes = {"Form", "Lengths"},
      .comparisons = {{"speed-up", cub, ours}, {"over CUB radix", cub_radix, ours}},
      .answer_by = "Form",
      .targets = {{.name = "over DeviceSegmentedSort", .baseline = cub, .contender = ours, .mean = 3, .floor = 1.2},
                  {.name = "over DeviceSegmentedRadixSort",
                   .baseline = cub_radix,
                   .contender = ours,
                   .where = {{"Form", {"rows"}}},
                   .mean = 3,
                   .floor = 1.2}},
      .figures = {{.title = "Time", .panels = {"Form"}}}};
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::segmented_sort_study
