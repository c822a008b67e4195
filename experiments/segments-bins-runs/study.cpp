// Segmented sums and scans, histograms, and the calls on runs of equal keys, against CUB's and against reading as many
// bytes.
#include <lockstep/harness/study.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "common/peer.hpp"
#include "common/rows.hpp"
#include "segments-bins-runs/problem.hpp"

namespace lockstep::experiments::segments_study {
namespace {

const std::string cub = "CUB", ours = "lockstep", one_reading = "reading";
const harness::variant_list<problem> variants{{cub, cub_call}, {ours, lockstep_call}, {one_reading, read_baseline}};

const std::string sum = "segmented sum", scan = "segmented scan", histogram = "histogram";
const std::vector<std::string> on_runs{"run lengths", "scan by key", "unique by key"};

// The mean length of the power law's segments, which tells about how many offsets are read.
constexpr double mean_of_power_law = 14.4;

std::vector<std::int32_t> draw_offsets(const problem& row) {
  if (row.what != operation::segmented_sum && row.what != operation::segmented_scan) return {};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): every process needs the same rows
  std::vector<std::int32_t> offsets{0};
  while (offsets.back() < row.items) {
    const double share = static_cast<double>((random() >> 11) + 1) * 0x1p-53;
    const double length = row.lengths == length_rule::equal   ? row.length
                          : row.lengths == length_rule::up_to ? share * row.length
                                                              : std::min<double>(1 / share, row.length);
    offsets.push_back(std::min(offsets.back() + static_cast<std::int32_t>(length), row.items));
  }
  return offsets;
}

harness::trial set_up(harness::workspace& memory, problem& row) {
  harness::trial trial = set_up_buffers(memory, row, draw_offsets(row));
  trial.rounds = few_rounds_for(row.items);
  return trial;
}

using study_row = harness::study_of<problem>::row;

void add_row(std::vector<study_row>& rows, const std::string& name, const std::string& data, problem row, int power,
             double words_for_each_item) {
  row.items = 1 << power;
  row.traffic_bytes = 4 * (static_cast<std::int64_t>(row.items * words_for_each_item) + row.bins);
  rows.push_back({.values = {name, data, power_of_two(power)},
                  .work = {.items = row.items, .bytes = row.traffic_bytes},
                  .problem = row,
                  .quick = power != 28 && (name == sum || name == histogram)});
}

void add_segment_rows(std::vector<study_row>& rows) {
  using enum length_rule;
  for (const auto& [rule, length] : {std::pair{equal, 8},
                                     {up_to, 64},
                                     {equal, 256},
                                     {up_to, 4096},
                                     {equal, 32768},
                                     {equal, 1 << 20},
                                     {power_law, 1 << 20}}) {
    const std::string data =
        rule == power_law ? "power law" : fmt::format("length {}{}", rule == up_to ? "up to " : "", length);
    const double mean = rule == equal ? length : rule == up_to ? length / 2.0 : mean_of_power_law;
    add_row(rows, sum, data, {.what = operation::segmented_sum, .length = length, .lengths = rule}, 26, 1 + 2 / mean);
    add_row(rows, scan, data, {.what = operation::segmented_scan, .length = length, .lengths = rule}, 26, 2 + 1 / mean);
  }
}

// Returns the Data values of the rows whose bins fit shared memory.
std::vector<std::string> add_histogram_rows(std::vector<study_row>& rows) {
  std::vector<std::string> with_few_bins;
  for (const auto& [data, name] :
       {std::pair{bin_data::even, "even"}, {bin_data::normal, "normal"}, {bin_data::one_bin, "all in one"}}) {
    for (const int bins : {256, 2048, 32768, 1 << 20}) {
      const std::string label = fmt::format("{}, {} bins", name, bins);
      if (bins <= 32768) with_few_bins.push_back(label);
      for (const int power : {17, 20, 24, 28})
        add_row(rows, histogram, label, {.what = operation::histogram, .bins = bins, .data = data}, power, 1);
    }
  }
  return with_few_bins;
}

void add_run_rows(std::vector<study_row>& rows) {
  for (const int length : {2, 9, 1000}) {
    const std::string data = fmt::format("mean run {}", length);
    for (const int power : {17, 20, 24, 28}) {
      add_row(rows, on_runs[0], data, {.what = operation::run_lengths, .length = length}, power, 1 + 2.0 / length);
      add_row(rows, on_runs[1], data, {.what = operation::scan_by_key, .length = length}, power, 3);
      add_row(rows, on_runs[2], data, {.what = operation::unique_by_key, .length = length}, power, 2 + 2.0 / length);
      add_row(rows, "reduce by key", data, {.what = operation::reduce_by_key, .length = length}, power,
              2 + 2.0 / length);
    }
  }
}

harness::study make_study() {
  harness::study_of<problem> study{.variants = variants, .set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  add_segment_rows(study.rows);
  const std::vector<std::string> with_few_bins = add_histogram_rows(study.rows);
  add_run_rows(study.rows);
  const auto over_cub = [](const std::string& name, const std::vector<std::string>& operations,
                           std::optional<double> mean) {
    return harness::target{.name = name,
                           .baseline = cub,
                           .contender = ours,
                           .where = {{"Operation", operations}},
                           .mean = mean,
                           .floor = 0.97};
  };
  const auto beside_reading = [](const std::string& name, const harness::selection& where) {
    return harness::target{.name = name + ", against reading",
                           .baseline = one_reading,
                           .contender = ours,
                           .where = where,
                           .mean = 1 / 1.5};
  };
  study.description = {
      .name = "segments-bins-runs",
      .question =
          "Are lockstep's segmented sums and scans, histograms and by-key calls faster than CUB's, and how close do "
          "they come "
          "to the speed of a plain read?",
      .notes =
          {"Sums and histograms are of F32, and the rest of I32. `reading` is a plain sum of as many bytes as the row "
           "reads and writes. The targets were set for an H200.",
           "Beside the segmented scan, CUB's time is that of its scan by key, with each item's segment as its key."},
      .axes = {"Operation", "Data", "Items"},
      .comparisons = {{"speed-up", cub, ours}, {"share of reading", one_reading, ours}},
      .answer_by = "Operation",
      .targets = {over_cub(sum, {sum}, std::nullopt), beside_reading(sum, {{"Operation", {sum}}}),
                  over_cub(histogram, {histogram}, 3),
                  beside_reading(histogram,
                                 {{"Operation", {histogram}}, {"Data", with_few_bins}, {"Items", {"2^24", "2^28"}}}),
                  over_cub("runs", on_runs, 1.25)},
      .figures = {{.title = "Time of histograms", .where = {{"Operation", {histogram}}}, .panels = {"Data"}},
                  {.title = "Time on runs", .where = {{"Operation", on_runs}}, .panels = {"Operation", "Data"}}}};
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::segments_study
