#include "compare/readers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compare/formats.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"
#include "storage/json.hpp"
#include "support/files.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

// A row for each variant, and a run for each process.
timings read_own(const json_node& root, flush mode) {
  const result contents = result_from(root);
  timings found;
  for (const run& process : contents.runs) {
    found.processes.insert(fmt::format("{} {} {}", process.started, process.gpu_uuid, process.seed));
  }
  for (const row_result& row : contents.rows) {
    if (row.measurements.empty()) continue;
    for (const std::string& variant : contents.study.variants) {
      found.rows.push_back(timed_variant(contents, row, variant, mode));
    }
  }
  return found;
}

timings read_any(const json_node& root, const fs::path& file, const reading_options& options) {
  if (root.find("format")) return read_own(root, options.mode);
  if (root.find("benchmarks") && root.find("meta")) return read_nvbench(root, file, options.wants_samples);
  const std::vector<json_node> entries = root.list("benchmarks");
  if (root.find("benchmarks") && (root.find("context") || (!entries.empty() && entries[0].find("real_time")))) {
    return read_google(root);
  }
  root.refuse("is not a result file of lockstep, NVBench or Google Benchmark");
}

}  // namespace

timed_row timed_variant(const result& contents, const row_result& row, const std::string& variant, flush mode) {
  timed_row made{.benchmark = contents.study.name, .gpu = contents.measured_on.gpu, .faulty = is_faulty(row, variant)};
  made.axes = axes_of(contents.study, row.description);
  made.axes.push_back({"Variant", variant});

  std::map<std::size_t, std::vector<std::int64_t>> by_run;
  std::vector<double> all;
  for (const measurement& taken : row.measurements) {
    const auto* times = made.faulty ? nullptr : samples_of(taken, variant, mode);
    if (times == nullptr) continue;
    by_run[taken.run].insert(by_run[taken.run].end(), times->begin(), times->end());
    for (const std::int64_t ns : *times) all.push_back(static_cast<double>(ns) / 1000);
  }
  for (const auto& [process, times] : by_run) made.runs.push_back(estimate_times(times));
  if (!all.empty()) made.summary = summarise_samples(std::move(all));
  made.no_time = why_no_time(row, variant);
  made.skipped = !made.faulty && !made.no_time.empty();
  if (made.no_time.empty()) made.no_time = fmt::format("has no samples for --cache {}", name_of(mode));
  return made;
}

bool is_a_time(double us) { return us > 1e-12 && us < 1e15; }

std::size_t count_in(const json_node& number) {
  if (!(number.number() >= 0 && number.number() < 1e15)) number.refuse("should be a count");
  return static_cast<std::size_t>(number.number());
}

estimate estimate_of(const run_summary& run) {
  const double noise = run.noise && *run.noise < 1e6 ? *run.noise : 0;
  const std::size_t count = std::max<std::size_t>(run.count, 1);
  return {.value = std::log(run.mean), .variance = noise * noise / static_cast<double>(count), .samples = count};
}

void require_version_1(const std::optional<json_node>& version, const char* whose) {
  if (version && version->number() != 1) {
    throw std::invalid_argument(
        fmt::format("it is version {} of {} format, and this program reads 1", version->text(), whose));
  }
}

timings timings_from_json(std::string_view text, const fs::path& file, const reading_options& options) {
  return timings_from(parse_json(text), file, options);
}

timings timings_from(const json_node& root, const fs::path& file, const reading_options& options) {
  timings found = read_any(root, file, options);
  if (found.rows.empty()) throw std::invalid_argument("it holds no measured row");
  return found;
}

timings read_timings(const fs::path& file, const reading_options& options) {
  return parse_file(file, [&](std::string_view text) { return timings_from_json(text, file, options); });
}

}  // namespace lockstep::detail
