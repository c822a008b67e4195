// The published table of CUB's sums with a count on the device, measured again, with lockstep beside it.
#include <lockstep/harness/study.hpp>

#include <sstream>

#include "common/peer.hpp"
#include "common/sums/sums.hpp"

namespace lockstep::experiments::deferred_reduce_study {
namespace {

constexpr const char* published_tables =
#include "deferred-reduce/published-h200.md.inc"
    ;

const std::string cub = "CUB";
const std::string cub_deferred = "CUB deferred";
const std::string ours = "lockstep";
const std::string ours_deferred = "lockstep deferred";

const harness::variant_list<sum_problem> variants{{cub, cub_sum, count_on::host},
                                                  {cub_deferred, cub_sum, count_on::device},
                                                  {ours, lockstep_sum, count_on::host},
                                                  {ours_deferred, lockstep_sum, count_on::device}};

using sum_study = harness::study_of<sum_problem>;

// Reads a cell such as "3.820 us |".
double read_microseconds(std::istream& cells) {
  double time = 0;
  std::string unit;
  std::string bar;
  cells >> time >> unit >> bar;
  return unit == "ms" ? time * 1000 : time;
}

// Reads a line such as "| I8 | I32 | 2^4 | 3.820 us | 2.85% | 9.532 us | ...".
sum_study::row read_row(const std::string& level, const std::string& line) {
  std::istringstream cells(line);
  std::string type;
  std::string count_type;
  std::string size;
  std::string ignored;
  cells >> ignored >> type >> ignored >> count_type >> ignored >> size >> ignored;
  const double immediate_us = read_microseconds(cells);
  cells >> ignored >> ignored;
  const double deferred_us = read_microseconds(cells);

  const sum_problem problem{
      .type = type,
      .items = std::int64_t{1} << std::stoi(size.substr(2)),
      .wide_count = count_type == "I64",
      .level = level == "run_to_run" ? determinism_level::run_to_run : determinism_level::not_guaranteed};
  return {.values = {level, type, count_type, size},
          .work = problem.work(),
          .problem = problem,
          .quick = is_always_built(type),
          .published_us = {{cub, immediate_us}, {cub_deferred, deferred_us}}};
}

std::vector<sum_study::row> published_rows() {
  std::vector<sum_study::row> rows;
  std::istringstream text(published_tables);
  std::string heading;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("# ")) heading = line.substr(2);
    if (line.starts_with('|') && line.find("2^") != std::string::npos) rows.push_back(read_row(heading, line));
  }
  return rows;
}

std::vector<harness::target> targets() {
  const harness::selection run_to_run{{"Determinism", {"run_to_run"}}};
  const harness::selection not_guaranteed{{"Determinism", {"not_guaranteed"}}};
  const harness::selection up_to_2_24{{"Items", {"2^4", "2^8", "2^12", "2^16", "2^20", "2^24"}}};
  return {
      {.name = "run_to_run, deferred",
       .baseline = cub_deferred,
       .contender = ours_deferred,
       .where = run_to_run,
       .mean = 1.5,
       .floor = 1.0},
      {.name = "run_to_run, immediate",
       .baseline = cub,
       .contender = ours,
       .where = run_to_run,
       .mean = 1.1,
       .floor = 0.99},
      {.name = "not_guaranteed, deferred",
       .baseline = cub_deferred,
       .contender = ours_deferred,
       .where = not_guaranteed,
       .mean = 1.25,
       .floor = 0.99},
      {.name = "our deferred minus our immediate, up to 2^24",
       .baseline = ours,
       .contender = ours_deferred,
       .where = up_to_2_24,
       .extra_us = 0.8},
  };
}

harness::study make_study() {
  const harness::study_description description{
      .name = "deferred-reduce",
      .question = "What does it cost a sum to read its item count from device memory, in CUB and in lockstep?",
      .notes = {"The published times are CUB's on an H200, from NVIDIA/cccl pull request 9722 (July 2026). "
                "The targets were set for that GPU too."},
      .axes = {"Determinism", "Type", "Count", "Items"},
      .comparisons = {{"immediate speed-up", cub, ours}, {"deferred speed-up", cub_deferred, ours_deferred}},
      .answer_by = "Determinism",
      .targets = targets(),
      .figures = {{.title = "Speed-up over CUB, one line for each item type and count type",
                   .shows = harness::quantity::ratio,
                   .panels = {"Determinism"}},
                  {.title = "Time of a run_to_run sum with a 64-bit count",
                   .where = {{"Determinism", {"run_to_run"}}, {"Count", {"I64"}}},
                   .panels = {"Type"}},
                  {.title = "Time of a not_guaranteed sum with a 64-bit count",
                   .where = {{"Determinism", {"not_guaranteed"}}, {"Count", {"I64"}}},
                   .panels = {"Type"}}}};
  return sum_study{.description = description,
                   .variants = variants,
                   .set_up = set_up_sum,
                   .rows = published_rows(),
                   .libraries = {{"CUB", cub_version()}}};
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::deferred_reduce_study
