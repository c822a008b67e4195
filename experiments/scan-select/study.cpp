// Scan and select against CUB's, and against a copy.
#include <lockstep/harness/study.hpp>

#include <utility>

#include "common/copy_baseline.hpp"
#include "common/peer.hpp"
#include "common/rows.hpp"
#include "scan-select/problem.hpp"

namespace lockstep::experiments::scan_select_study {
namespace {

const std::string cub = "CUB", ours = "lockstep", copy = "copy";
const std::string scan = "exclusive sum";
const std::pair<std::string, double> selections[] = {{"select 0.1%", 0.001}, {"select 50%", 0.5}, {"select 99%", 0.99}};

std::int64_t traffic_bytes(const scan_problem& problem) {
  const auto read = static_cast<double>(problem.items * bytes_of_type(problem.type));
  return static_cast<std::int64_t>(read * (1 + problem.share_kept.value_or(1)));
}

harness::variant same_traffic(const std::string& name, const scan_problem& problem, harness::workspace& memory) {
  return copy_baseline(name, memory, traffic_bytes(problem));
}

const harness::variant_list<scan_problem> variants{{cub, cub_scan},
                                                   {ours, lockstep_scan, count_on::host},
                                                   {"lockstep deferred", lockstep_scan, count_on::device},
                                                   {copy, same_traffic}};

harness::trial set_up(harness::workspace& memory, scan_problem& problem) {
  harness::trial trial = set_up_scan(memory, problem);
  if (problem.items > 1 << 24) trial.rounds = few_rounds_for(problem.items);
  return trial;
}

using scan_study = harness::study_of<scan_problem>;

void add_rows(std::vector<scan_study::row>& rows, const std::string& operation, std::optional<double> share_kept) {
  for (const std::string type : {"I8", "I32", "I64", "F32"}) {
    for (int power = 12; power <= 28; power += 4) {
      const scan_problem problem{type, share_kept, 1 << power};
      rows.push_back({.values = {operation, type, power_of_two(power)},
                      .work = {.items = problem.items, .bytes = traffic_bytes(problem)},
                      .problem = problem,
                      .quick = type == "I32"});
    }
  }
}

harness::study make_study() {
  scan_study study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  add_rows(study.rows, scan, std::nullopt);
  std::vector<std::string> selects;
  for (const auto& [name, share] : selections) {
    add_rows(study.rows, name, share);
    selects.push_back(name);
  }
  study.description = {
      .name = "scan-select",
      .question = "Are lockstep's scan and select faster than CUB's, and how close do they come to a copy?",
      .notes = {"A selection keeps the negative items, which are at random positions. The copy moves as many bytes as "
                "the row. "
                "The targets were set for an H200.",
                "lockstep's float sums are the same from run to run. CUB's are called without that promise."},
      .axes = {"Operation", "Type", "Items"},
      .comparisons = {{"speed-up", cub, ours}, {"share of copy", copy, ours}},
      .answer_by = "Operation",
      .targets = {{.name = "scan",
                   .baseline = cub,
                   .contender = ours,
                   .where = {{"Operation", {scan}}},
                   .mean = 1.15,
                   .floor = 0.98},
                  {.name = "select",
                   .baseline = cub,
                   .contender = ours,
                   .where = {{"Operation", selects}},
                   .mean = 1.15,
                   .floor = 0.98},
                  {.name = "I32 scan at 2^28, against a copy",
                   .baseline = copy,
                   .contender = ours,
                   .where = {{"Operation", {scan}}, {"Type", {"I32"}}, {"Items", {"2^28"}}},
                   .mean = 1 / 1.2}},
      .figures = {{.title = "Speed-up over CUB, and share of copy bandwidth",
                   .shows = harness::quantity::ratio,
                   .panels = {"Operation", "Type"}},
                  {.title = "Time", .panels = {"Operation", "Type"}}}};
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::scan_select_study
