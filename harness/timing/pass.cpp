#include "timing/pass.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <stdexcept>

#include "results/files.hpp"
#include "statistics/medians.hpp"
#include "timing/cold_stopwatch.hpp"
#include "timing/provenance.hpp"
#include "timing/registry.hpp"
#include "workloads/distributions.hpp"

namespace lockstep::detail {
namespace {

using steady_clock = std::chrono::steady_clock;

// The most work that an interruption can cost.
constexpr std::chrono::seconds between_saves{5};

result starting_point(const harness::study& study, const pass_settings& settings) {
  result blank = blank_result(study);
  blank.measured_on = describe_platform();
  blank.measured_on.libraries = study.libraries;
  if (settings.number == 1 && !(settings.resume && std::filesystem::exists(settings.file))) return blank;

  result earlier = read_result(settings.file);
  try {
    require_compatible(earlier, blank);
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("{}: cannot be resumed, because {}", settings.file.string(), error.what()));
  }
  if (settings.number == 1) {
    // What was skipped then may fit, or be built, now.
    for (const std::size_t row : settings.rows) {
      std::erase_if(earlier.rows[row].measurements, [](const measurement& taken) { return !taken.skipped.empty(); });
    }
  }
  return earlier;
}

// Google Benchmark gets the first variant's time as the row's, and every variant's as a counter.
void report(const harness::study_description& study, const measurement& taken, benchmark::State& state) {
  const row_result alone{.measurements = {taken}};
  std::optional<double> first;
  for (const std::string& variant : study.variants) {
    for (const flush mode : {flush::nvbench, flush::clean}) {
      const std::optional<double> time = median_us(alone, variant, mode);
      if (time) state.counters[fmt::format("{}/{}_us", variant, name_of(mode))] = *time;
      if (!first) first = time;
    }
  }
  if (!first) return state.SkipWithError(why_no_time(alone, study.variants.at(0)).c_str());
  while (state.KeepRunning()) state.SetIterationTime(*first * 1e-6);
}

// The tables come from the result file, once every process is done.
class silent_reporter final : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void initialise_benchmark(const std::string& study, const pass_settings& settings) {
  std::vector<std::string> flags = settings.benchmark_flags;
  std::vector<char*> arguments{program_invocation_name};
  for (std::string& flag : flags) {
    // Each process would overwrite the last one's file.
    if (std::filesystem::path file = flag; flag.starts_with("--benchmark_out=")) {
      flag = file.replace_extension(fmt::format("{}.{}{}", study, settings.number, file.extension().string()));
    }
    arguments.push_back(flag.data());
  }
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count > 1) throw std::runtime_error(fmt::format("Google Benchmark has no flag {}", arguments[1]));
}

class pass {
 public:
  pass(const harness::study& study, const pass_settings& settings)
      : study_(study),
        settings_(settings),
        contents_(starting_point(study, settings)),
        watch_(contents_.measured_on.l2_bytes),
        memory_(watch_.stream()) {
    contents_.runs.push_back(describe_run(settings.seed));
  }

  bool run() {
    for (const std::size_t row : settings_.rows) {
      if (runs_of(contents_.rows[row]) >= settings_.number) continue;
      ++rows_wanted_;
      const std::string name = row_name(study_.description, study_.rows[row].description);
      benchmark::RegisterBenchmark(name.c_str(), [this, row](benchmark::State& state) { visit(row, state); })
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
    silent_reporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter);
    if (rows_done_ > 0) {
      write_result(settings_.file, contents_);
      show_progress('\n');
    }
    if (!fatal_error_.empty()) throw std::runtime_error(fatal_error_);
    return rows_done_ > 0;
  }

 private:
  // No exception may pass through Google Benchmark.
  void visit(std::size_t row, benchmark::State& state) {
    if (!fatal_error_.empty()) return state.SkipWithError("an earlier row ended the process");
    if (steady_clock::now() - started_ > settings_.time_left) return state.SkipWithError("out of time");
    try {
      report(study_.description, measure_and_keep(row), state);
    } catch (const std::exception& error) {
      fatal_error_ = fmt::format("{}: {}", row_name(study_.description, study_.rows[row].description), error.what());
      state.SkipWithError(error.what());
    }
  }

  const measurement& measure_and_keep(std::size_t row) {
    measurement taken{.run = contents_.runs.size() - 1};
    try {
      const harness::trial trial = set_up(study_.rows[row]);
      taken.variants = sample_variants(trial, watch_, settings_.budget, random_word(settings_.seed, row));
    } catch (const harness::skip_row& skip) {
      taken.skipped = skip.what();
    }
    // A kernel's fault spoils the whole process, and the variants that came after it are not to blame.
    harness::throw_on_error(cudaDeviceSynchronize());
    validate({.study = contents_.study, .runs = contents_.runs, .rows = {{study_.rows[row].description, {taken}}}});
    const measurement& kept = contents_.rows[row].measurements.emplace_back(std::move(taken));

    ++rows_done_;
    if (steady_clock::now() - saved_ > between_saves) {
      write_result(settings_.file, contents_);
      saved_ = steady_clock::now();
      if (!on_terminal_) show_progress('\n');
    }
    if (on_terminal_) show_progress('\r');
    return kept;
  }

  // Buffers kept from earlier rows may be all that is in the way, so a row gets a second try without them.
  harness::trial set_up(const harness::row& row) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        harness::trial trial = row.set_up(memory_);
        std::size_t scratch_bytes = 0;
        for (const auto& variant : trial.variants) scratch_bytes = std::max(scratch_bytes, variant.scratch_bytes);
        watch_.use_scratch(memory_.bytes("the harness's scratch", scratch_bytes));
        return trial;
      } catch (const std::bad_alloc&) {
        memory_.release_all();
      }
    }
    throw harness::skip_row("it does not fit in memory");
  }

  void show_progress(char end) const {
    const std::chrono::duration<double> spent = steady_clock::now() - started_;
    fmt::print(stderr, "{}, process {}: {} of {} rows in {:.1f} s{}", study_.description.name, settings_.number,
               rows_done_, rows_wanted_, spent.count(), end);
  }

  const harness::study& study_;
  const pass_settings& settings_;
  steady_clock::time_point started_ = steady_clock::now();
  steady_clock::time_point saved_ = started_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  result contents_;
  cold_stopwatch watch_;
  harness::workspace memory_;
  std::size_t rows_wanted_ = 0;
  std::size_t rows_done_ = 0;
  std::string fatal_error_;
};

}  // namespace

bool run_pass(const harness::study& study, const pass_settings& settings) {
  initialise_benchmark(study.description.name, settings);
  return pass(study, settings).run();
}

}  // namespace lockstep::detail
