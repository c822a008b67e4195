// NVBench's JSON and its sample files. Fields came and went within version 1, so each is looked for by itself.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "compare/formats.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

class nvbench_state {
 public:
  explicit nvbench_state(const json_node& state) {
    for (const json_node& summary : state.list("summaries")) summaries_.emplace(summary.at("tag").text(), summary);
  }

  [[nodiscard]] std::optional<json_node> datum(const std::string& tag, const char* name = "value") const {
    const auto summary = summaries_.find(tag);
    if (summary == summaries_.end()) return std::nullopt;
    for (const json_node& entry : summary->second.list("data")) {
      if (entry.at("name").text() == name) return entry.find("value");
    }
    summary->second.refuse(fmt::format("has no data named \"{}\"", name));
  }

  [[nodiscard]] std::optional<double> positive(const std::string& tag, double factor) const {
    const std::optional<json_node> found = datum(tag);
    return found && is_a_time(found->number() * factor) ? std::optional(found->number() * factor) : std::nullopt;
  }

 private:
  std::map<std::string, json_node> summaries_;
};

// Empty when the file is not there. The recorded name may be relative to the JSON file's folder or its parent, or be
// left from before the files were moved or renamed.
std::vector<double> read_sample_file(const nvbench_state& state, const char* tag, const fs::path& json_file,
                                     const char* suffix, double factor) {
  const std::optional<json_node> name = state.datum(tag, "filename");
  const std::optional<json_node> size = state.datum(tag, "size");
  if (!name || !size) return {};
  const fs::path recorded = name->text();
  const fs::path folder = fs::absolute(json_file).parent_path();
  for (const fs::path& file :
       {fs::path(json_file.string() + suffix) / recorded.filename(), folder / recorded, folder.parent_path() / recorded,
        folder / recorded.parent_path().filename() / recorded.filename()}) {
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) continue;
    const std::string bytes = read_file(file);
    if (bytes.size() != count_in(*size) * sizeof(float)) {
      throw std::invalid_argument(fmt::format("its sample file {} has {} bytes, and should have {} for {} samples",
                                              file.string(), bytes.size(), count_in(*size) * sizeof(float),
                                              size->text()));
    }
    static_assert(std::endian::native == std::endian::little);
    std::vector<double> values;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
      float value = 0;
      std::memcpy(&value, &bytes[at], sizeof value);
      if (!is_a_time(values.emplace_back(value * factor))) {
        throw std::invalid_argument(fmt::format("its sample file {} holds the value {}", file.string(), value));
      }
    }
    return values;
  }
  return {};
}

void read_nvbench_times(const nvbench_state& state, timed_row& row) {
  const bool on_host = !state.datum("nv/cold/time/gpu/mean") && state.datum("nv/cpu_only/time/cpu/mean");
  const std::string prefix = on_host ? "nv/cpu_only/time/cpu/" : "nv/cold/time/gpu/";
  const auto time = [&](const char* name) { return state.positive(prefix + name, 1e6); };
  row.where = on_host ? timed_on::host : timed_on::gpu;
  row.no_time = "has no cold time";
  if (!time("mean")) return;

  run_summary& run = row.summary;
  run = {.mean = *time("mean"), .least = time("min"), .most = time("max")};
  run.clock = state.positive("nv/cold/sm_clock_rate/mean", 1);
  if (const auto noise = state.datum(prefix + "stdev/relative"); noise && noise->number() >= 0)
    run.noise = noise->number();
  if (const auto count = state.datum(on_host ? "nv/cpu_only/sample_size" : "nv/cold/sample_size")) {
    run.count = count_in(*count);
  }
  if (run.least && time("q1") && time("median") && time("q3")) {
    run.spread = {*run.least, *time("q1"), *time("median"), *time("q3")};
  }
  row.runs = {estimate_of(run)};

  const double bandwidth = state.positive("nv/cold/bw/global/bytes_per_second", 1e-6).value_or(0);
  const std::optional<double> share = state.positive("nv/cold/bw/global/utilization", 1);
  row.work = {state.positive("nv/cold/bw/item_rate", 1e-6).value_or(0) * run.mean, bandwidth * run.mean,
              share ? 1e6 * bandwidth / *share : 0};
}

// NVBench also records a state that threw, or that it never reached after one did, as skipped.
void read_skip(const json_node& state, timed_row& row) {
  const std::string reason = state.text_or("skip_reason", "no reason given");
  row.faulty = reason.starts_with("Unexpected error") || reason.starts_with("Skipped because a previous state");
  row.skipped = !row.faulty;
  row.no_time = (row.faulty ? "failed: " : "skipped: ") + reason;
}

axis_values nvbench_axes(const json_node& state, const std::set<std::string>& in_powers) {
  axis_values axes;
  for (const json_node& axis : state.list("axis_values")) {
    axis_value& added = axes.emplace_back(axis.at("name").text(), axis.at("value").text());
    if (int exponent = 0; in_powers.contains(added.name) && std::frexp(axis.at("value").number(), &exponent) == 0.5) {
      added.text = fmt::format("2^{}", exponent - 1);
    } else if (axis.text_or("type", "") == "float64") {
      added.text = plain_value(added.text);
    }
  }
  return axes;
}

}  // namespace

timings read_nvbench(const json_node& root, const fs::path& file, bool wants_samples) {
  if (const auto versions = root.at("meta").find("version"))
    require_version_1(versions->at("json").find("major"), "NVBench's");
  std::map<std::string, std::string> gpus;
  for (const json_node& device : root.list("devices"))
    gpus.try_emplace(device.at("id").text(), device.at("name").text());

  timings found{.program = written_by::nvbench};
  std::size_t without_samples = 0;
  for (const json_node& benchmark : root.list("benchmarks")) {
    std::set<std::string> in_powers;
    for (const json_node& axis : benchmark.list("axes")) {
      if (axis.text_or("flags", "") == "pow2") in_powers.insert(axis.at("name").text());
    }
    for (const json_node& state : benchmark.list("states")) {
      timed_row& row = found.rows.emplace_back();
      row.benchmark = benchmark.at("name").text();
      row.axes = nvbench_axes(state, in_powers);
      row.device = state.text_or("device", "");
      row.gpu = gpus[row.device];
      if (state.is_set("is_skipped")) {
        read_skip(state, row);
        continue;
      }
      const nvbench_state summaries(state);
      read_nvbench_times(summaries, row);
      if (!wants_samples || row.runs.empty()) continue;

      constexpr const char* times_tag = "nv/json/bin:nv/cold/sample_times";
      run_summary& run = row.summary;
      run.samples = read_sample_file(summaries, times_tag, file, "-bin", 1e6);
      run.clocks = read_sample_file(summaries, "nv/json/freqs-bin:nv/cold/sample_freqs", file, "-freqs-bin", 1);
      if (run.clocks.size() != run.samples.size()) run.clocks.clear();
      if (run.samples.empty() && summaries.datum(times_tag, "filename")) ++without_samples;
    }
  }
  if (without_samples > 0) {
    found.notes.push_back(
        fmt::format("{} names sample files that are not there, so the rule has only the summaries of {}.",
                    file.string(), rows_text(without_samples)));
  }
  return found;
}

}  // namespace lockstep::detail
