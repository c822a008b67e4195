#include "timing/measuring_process.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <stdexcept>

#include "statistics/medians.hpp"
#include "storage/result_files.hpp"
#include "support/configuration.hpp"
#include "support/progress.hpp"
#include "timing/call_counter.hpp"
#include "timing/device.hpp"
#include "timing/distributions.hpp"
#include "timing/provenance.hpp"
#include "timing/registry.hpp"
#include "timing/workspace_access.hpp"

namespace lockstep::detail {
namespace {

using steady_clock = std::chrono::steady_clock;

// A process that is killed loses at most this much work.
constexpr std::chrono::seconds between_saves{5};

constexpr int steady_launches = 8;

result starting_point(const harness::study& study, const process_settings& settings, const device& gpu) {
  result blank = blank_result(study);
  blank.measured_on = gpu.describe();
  blank.measured_on.libraries = study.libraries;
  blank.measured_on.libraries["lockstep"] = configuration.version;
  if (!settings.audits) {
    blank.runs = {{.started = utc_now(), .gpu_uuid = gpu.uuid(), .seed = settings.seed, .repeat = settings.repeat}};
  }
  if (!settings.must_match.empty())
    require_resumable(settings.must_match, [&] { require_compatible(read_result(settings.must_match), blank); });
  return blank;
}

sampling_budget budget_of(const harness::study& study) {
  const harness::sampling& plan = study.sampling;
  sampling_budget budget{.caches = plan.caches,
                         .stop = plan.stop,
                         .count = plan.samples,
                         .comparisons = study.description.comparisons,
                         .margin = study.description.margin};
  const double usual_seconds = plan.stop == harness::stopping::entropy ? 5 : budget.per_row.count();
  budget.per_row = std::chrono::duration<double>(plan.seconds_per_row.value_or(usual_seconds));
  return budget;
}

variant_audit audit_variant(const harness::trial& trial, const harness::variant& variant, device& gpu) {
  if (!variant.unavailable.empty()) return {.skipped = variant.unavailable};
  try {
    variant_audit audit{.first = gpu.audit(trial, variant), .steady_launches = steady_launches};
    for (int launch = 0; launch < steady_launches; ++launch) add_calls(audit.steady, gpu.audit(trial, variant));
    return audit;
  } catch (const std::runtime_error& error) {
    return {.skipped = error.what()};
  }
}

// Google Benchmark gets the first variant's time as the row's, and every variant's as a counter.
void report(const harness::study_description& study, const row_result& row, benchmark::State& state) {
  std::optional<double> first;
  for (const std::string& variant : study.variants) {
    for (const flush mode : every_flush) {
      const std::optional<double> time = median_us(row, variant, mode);
      if (time) state.counters[fmt::format("{}/{}_us", variant, name_of(mode))] = *time;
      if (!first) first = time;
    }
  }
  if (!first) return state.SkipWithError(why_no_time(row, study.variants.at(0)).c_str());
  while (state.KeepRunning()) state.SetIterationTime(*first * 1e-6);
}

// The tables come from the result file, once every process is done.
class silent_reporter final : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void initialise_benchmark(const std::string& study, const process_settings& settings) {
  std::vector<std::string> flags = settings.benchmark_flags;
  std::vector<char*> arguments{program_invocation_name};
  for (std::string& flag : flags) {
    if (const auto file = benchmark_output(flag, study, settings.number)) flag = "--benchmark_out=" + file->string();
    arguments.push_back(flag.data());
  }
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count > 1) throw std::runtime_error(fmt::format("Google Benchmark has no flag {}", arguments[1]));
}

class measuring_process {
 public:
  measuring_process(const harness::study& study, const process_settings& settings)
      : study_(study), settings_(settings) {
    gpu_->displace_memory(settings.seed);
  }

  void run() {
    for (const std::size_t row : settings_.rows) {
      const std::string name = row_name(study_.description, study_.rows.at(row).description);
      benchmark::RegisterBenchmark(name.c_str(), [this, row](benchmark::State& state) { visit(row, state); })
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
    silent_reporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter);
    if (rows_done_ > 0) write_result(settings_.file, contents_);
    if (!fatal_error_.empty()) throw std::runtime_error(fatal_error_);
  }

 private:
  // No exception may pass through Google Benchmark.
  void visit(std::size_t row, benchmark::State& state) {
    if (!fatal_error_.empty()) return state.SkipWithError("an earlier row ended the process");
    if (settings_.must_stop()) return state.SkipWithError("stopped");
    bar_.begin_part();
    try {
      const row_result found = settings_.audits ? audit(row) : measure(row);
      keep(row, found);
      report(study_.description, found, state);
    } catch (const std::exception& error) {
      fatal_error_ = fmt::format("{}: {}", row_name(study_.description, study_.rows[row].description), error.what());
      state.SkipWithError(error.what());
    }
  }

  row_result audit(std::size_t row) {
    row_result found;
    try {
      const harness::trial trial = set_up(study_.rows[row], row);
      for (const harness::variant& variant : trial.variants)
        found.audits[variant.name] = audit_variant(trial, variant, *gpu_);
    } catch (const harness::skip_row& skip) {
      for (const std::string& variant : study_.description.variants) found.audits[variant].skipped = skip.what();
    }
    return found;
  }

  row_result measure(std::size_t row) {
    const bool is_alone = !settings_.alone.empty();
    row_result found;
    for (int allocation = 0; allocation < (is_alone ? 1 : study_.sampling.allocations); ++allocation) {
      const std::uint64_t seed = random_word(settings_.seed, row + allocation * study_.rows.size());
      if (allocation > 0) {
        workspace_access::release_all(memory_);
        gpu_->displace_memory(seed);
      }
      measurement& taken = (is_alone ? found.alone : found.measurements).emplace_back();
      try {
        harness::trial trial = set_up(study_.rows[row], seed);
        const sampling_budget budget = is_alone ? isolate(trial) : budget_;
        taken = sample_variants(trial, *gpu_, clock_, budget, seed);
      } catch (const harness::skip_row& skip) {
        taken.skipped = skip.what();
        break;
      }
    }
    return found;
  }

  // Removes all the variants but the one to time alone. Its budget is an equal share of the time that the process has
  // left.
  sampling_budget isolate(harness::trial& trial) const {
    std::erase_if(trial.variants, [&](const harness::variant& variant) { return variant.name != settings_.alone; });
    trial.rounds.reset();
    const auto left = budget_.per_row * settings_.rows.size() - (steady_clock::now() - started_);
    return {.per_row = left / std::max<std::size_t>(settings_.rows.size() - rows_done_, 1),
            .most_rounds = most_rounds_ever,
            .caches = {budget_.caches[0]}};
  }

  void keep(std::size_t row, row_result found) {
    // After a kernel's fault every later variant fails too, so the row is not recorded.
    gpu_->require_healthy();
    found.description = study_.rows[row].description;
    validate({.study = contents_.study, .runs = contents_.runs, .rows = {found}});

    // Google Benchmark's repetitions visit a row again.
    row_result& held = contents_.rows[row];
    if (held.measurements.empty() && held.alone.empty() && held.audits.empty()) ++rows_done_;
    std::ranges::move(found.measurements, std::back_inserter(held.measurements));
    std::ranges::move(found.alone, std::back_inserter(held.alone));
    held.audits.merge(found.audits);

    if (steady_clock::now() - saved_ > between_saves) {
      write_result(settings_.file, contents_);
      saved_ = steady_clock::now();
    }
  }

  // If memory runs out, the buffers that were kept from earlier rows are freed, and the set-up is tried once more.
  harness::trial set_up(const harness::row& row, std::uint64_t seed) {
    workspace_access::shift_all(memory_, seed);
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        harness::trial trial = row.set_up(memory_);
        gpu_->take_scratch(trial, memory_);
        return trial;
      } catch (const std::bad_alloc&) {
        workspace_access::release_all(memory_);
      }
    }
    throw harness::skip_row("it does not fit in memory");
  }

  const harness::study& study_;
  const process_settings& settings_;
  steady_clock::time_point started_ = steady_clock::now();
  steady_clock::time_point saved_ = started_;
  progress bar_{"", static_cast<double>(settings_.rows.size())};
  sampling_budget budget_ = budget_of(study_);
  std::unique_ptr<device> gpu_ = open_device();
  result contents_ = starting_point(study_, settings_, *gpu_);
  harness::workspace memory_{gpu_->stream()};
  clock_guard clock_;
  std::size_t rows_done_ = 0;
  std::string fatal_error_;
};

}  // namespace

std::optional<std::filesystem::path> benchmark_output(const std::string& flag, const std::string& study,
                                                      std::size_t process) {
  if (!flag.starts_with("--benchmark_out=")) return std::nullopt;
  std::filesystem::path file = flag.substr(flag.find('=') + 1);
  return file.replace_extension(fmt::format("{}.{}{}", study, process, file.extension().string()));
}

void run_measuring_process(const harness::study& study, const process_settings& settings) {
  initialise_benchmark(study.description.name, settings);
  measuring_process(study, settings).run();
}

}  // namespace lockstep::detail
