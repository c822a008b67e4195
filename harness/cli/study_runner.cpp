#include "cli/study_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "statistics/accuracy.hpp"
#include "storage/overwriting.hpp"
#include "storage/result_files.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/measuring_process.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;
using seconds = std::chrono::duration<double>;
using words = std::vector<std::string>;

// A result file can have megabytes, so it is not rewritten after every short process.
constexpr seconds between_saves{5};

moment now() { return std::chrono::steady_clock::now(); }

class study_runner {
 public:
  study_runner(const harness::study& study, const row_indices& rows, const study_arguments& arguments, moment deadline)
      : study_(study),
        rows_(rows),
        arguments_(arguments),
        deadline_(deadline),
        file_(result_path(arguments.out, study.description.name)),
        part_(part_path(arguments.out, study.description.name)),
        held_(blank_result(study)) {}

  std::optional<result> run() {
    if (arguments_.resume) resume();
    keep_earlier(part_);  // left by a command that was killed, and is not being resumed
    try {
      measure();
    } catch (const std::exception&) {
      save();
      throw;
    }
    save();
    return has_result_ ? std::optional(std::move(held_)) : std::nullopt;
  }

 private:
  void resume() {
    if (fs::exists(file_)) add(read_result(file_), file_);
    is_unsaved_ = false;
    if (fs::exists(part_)) add(read_result(part_), part_);  // left by a command that was killed
    if (!has_result_) return;
    result expected = blank_result(study_);
    expected.measured_on = held_.measured_on;
    require_resumable(file_, [&] { require_compatible(held_, expected); });
    forget_skips(held_, rows_);
    save();
    fs::remove(part_);
    must_match_ = true;
  }

  // The work left, for the progress bar. A row counts once for each process that must still measure it. The extra
  // processes for inconclusive rows are not known yet.
  [[nodiscard]] double rows_to_visit() const {
    const harness::sampling& plan = study_.sampling;
    std::size_t visits = plan.audit ? rows_to_audit(held_, rows_).size() : 0;
    for (int repeat = 0; repeat < plan.repeats; ++repeat) {
      for (int process = 1; process <= plan.processes; ++process)
        visits += rows_to_time(held_, rows_, plan, repeat, process).size();
    }
    for (int run = 1; run <= plan.runs_alone; ++run) {
      for (const std::string& variant : study_.description.variants)
        visits += rows_to_time_alone(held_, rows_, variant, run).size();
    }
    return static_cast<double>(visits);
  }

  void measure() {
    const harness::sampling& plan = study_.sampling;
    bar_.emplace("Measuring " + study_.description.name, rows_to_visit());
    // The audit has its own process, so that it sees each variant's real first call, and CUPTI slows no timed launch.
    if (plan.audit && !start(rows_to_audit(held_, rows_), {"--audit"})) return;

    const int most =
        plan.stop == harness::stopping::precision ? std::max(plan.processes, plan.most_processes) : plan.processes;
    for (int repeat = 0; repeat < plan.repeats; ++repeat) {
      const words job{"--repeat", std::to_string(repeat)};
      for (int process = 1; process <= most; ++process) {
        if (!start(rows_to_time(held_, rows_, plan, repeat, process), job)) return;
      }
      // A verdict also depends on the other rows, so a row can become inconclusive after some of its extra processes
      // were skipped. Give it those now.
      while (most > plan.processes) {
        const row_indices late = rows_to_time(held_, rows_, plan, repeat, most);
        if (late.empty()) break;
        if (!start(late, job)) return;
      }
    }
    // A comparison takes two of these single-variant runs, so each gets half the time that a paired run took.
    const double per_row = seconds_per_row(held_).value_or(0) / 2;
    for (int run = 1; run <= plan.runs_alone; ++run) {
      for (const std::string& variant : study_.description.variants) {
        if (!start(rows_to_time_alone(held_, rows_, variant, run),
                   {"--alone", variant, "--seconds-per-row", fmt::format("{}", per_row)}))
          return;
      }
    }
  }

  [[nodiscard]] words command_for(const row_indices& rows, const words& job) const {
    words command{this_program(), "study", study_.description.name};
    const auto add = [&](const char* option, const auto& value) {
      command.push_back(fmt::format("{}={}", option, value));
    };
    add("--process-number", held_.runs.size() + 1);
    add("--out", arguments_.out);
    add("--seed", static_cast<std::uint32_t>(arguments_.seed + held_.runs.size()));
    add("--time-limit", std::max((deadline_ - now()).count(), 0.001));
    add("--samples", study_.sampling.samples);
    add("--allocations", study_.sampling.allocations);
    if (!arguments_.stop.empty()) add("--stop", arguments_.stop);
    if (arguments_.seconds_per_row >= 0 && job[0] != "--alone") add("--seconds-per-row", arguments_.seconds_per_row);
    if (arguments_.margin_percent >= 0) add("--margin", arguments_.margin_percent);
    if (arguments_.margin_us >= 0) add("--margin-us", arguments_.margin_us);
    for (const std::string& mode : arguments_.caches) add("--cache", mode);
    for (const std::string& axis : arguments_.checking.axes) {
      if (study_.row_at && std::ranges::count(study_.description.axes, name_and_value(axis, "--axis").first) > 0)
        add("--axis", axis);
    }
    for (const std::size_t row : rows) add("--row", row);
    if (!arguments_.sides.empty()) add("--sides", arguments_.sides);
    if (must_match_) command.emplace_back("--resume");
    command.insert(command.end(), job.begin(), job.end());
    command.insert(command.end(), arguments_.benchmark_flags.begin(), arguments_.benchmark_flags.end());
    return command;
  }

  // Runs one measuring process and merges its rows. Returns whether to start more.
  bool start(const row_indices& rows, const words& job) {
    if (now() >= deadline_ || was_interrupted()) return false;
    if (rows.empty()) return true;

    const std::size_t number = held_.runs.size() + 1;
    for (const std::string& flag : arguments_.benchmark_flags) {
      if (const auto file = benchmark_output(flag, study_.description.name, number)) keep_earlier(*file);
    }
    bar_->begin_part(static_cast<double>(rows.size()));
    const moment started = now();
    std::string failure;
    try {
      if (run_process(command_for(rows, job)) != 0) failure = "it met an error";
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    const bool has_measured = fs::exists(part_);
    if (has_measured) {
      const double lifetime = (now() - started).count();
      result part = read_result(part_);
      for (detail::run& process : part.runs) process.seconds = lifetime;
      add(part, part_);
      must_match_ = false;
      if (now() - saved_ > between_saves) save();
      fs::remove(part_);
    }
    if (!failure.empty() && !was_interrupted()) {
      throw std::runtime_error(fmt::format("{} stopped in process {}: {}", study_.description.name, number, failure));
    }
    return has_measured;
  }

  void add(const result& part, const fs::path& source) {
    if (has_result_) {
      require_resumable(source, [&] { merge_into(held_, part); });
    } else {
      held_ = part;
    }
    has_result_ = is_unsaved_ = true;
  }

  void save() {
    if (is_unsaved_) {
      if (!std::exchange(holds_file_, true)) keep_earlier(file_);
      write_result(file_, held_);
    }
    is_unsaved_ = false;
    saved_ = now();
  }

  const harness::study& study_;
  const row_indices& rows_;
  const study_arguments& arguments_;
  moment deadline_;
  moment saved_{};
  fs::path file_;
  fs::path part_;
  result held_;
  std::optional<progress> bar_;
  bool has_result_ = false;              // a file left by an earlier command counts only when resuming
  bool holds_file_ = arguments_.resume;  // whether `held_` has all that is in the file
  bool is_unsaved_ = false;
  bool must_match_ = false;  // a resumed file is not yet known to be from this GPU and build
};

}  // namespace

fs::path part_path(const fs::path& folder, const std::string& study) { return folder / (study + ".part.json"); }

std::optional<result> time_study(const harness::study& study, const row_indices& rows, const study_arguments& arguments,
                                 moment deadline) {
  if (studies_are_unoptimised && arguments.sides.empty()) {
    throw std::runtime_error(
        "timing needs a GPU and an optimised build, and this program was built with "
        "LOCKSTEP_UNOPTIMISED_STUDIES. Build it again with ./run");
  }
  return study_runner(study, rows, arguments, deadline).run();
}

}  // namespace lockstep::detail
