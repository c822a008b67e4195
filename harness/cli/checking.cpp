#include "cli/checking.hpp"

#include <lockstep/harness/benchmark.hpp>

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "cli/commands.hpp"
#include "report/listing.hpp"
#include "simulator/command/programs.hpp"
#include "simulator/command/summary.hpp"
#include "simulator/interpreter/finding_kinds.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/device.hpp"
#include "timing/loading.hpp"
#include "timing/registry.hpp"
#include "timing/simulated_case.hpp"

namespace lockstep::detail {
namespace {

constexpr unsigned usual_case_limit_seconds = 60;

// In the order of counter_names.
constexpr std::array counter_headings{"Launches",        "Loads",           "Stores",          "Sectors read",
                                      "Sectors written", "Shared requests", "Bank conflicts",  "Global atomics",
                                      "Shared atomics",  "Barriers",        "Warp collectives"};
static_assert(counter_headings.size() == counter_names.size());

// Estimates a row's size, roughly in threads. If the row states no work, it multiplies all its numeric axes, since any
// of them could be a size.
double size_of(const harness::study& study, const harness::row_description& row) {
  double product = 1;
  if (!study.description.states_work && row.bytes == 0 && row.flops == 0) {
    for (const std::string& value : row.values) product *= std::max<double>(axis_number(value).value_or(1), 1);
  }
  return std::max({product, static_cast<double>(row.items), static_cast<double>(row.bytes) / 16, row.flops / 16});
}

// The rows up to the size limit, and the smallest row even if it is above that.
std::vector<const harness::row*> rows_to_simulate(const harness::study& study, double largest) {
  const auto size = [&](const harness::row& row) { return size_of(study, row.description); };
  const harness::row* smallest = &*std::ranges::min_element(study.rows, {}, size);
  std::vector<const harness::row*> chosen;
  for (const harness::row& row : study.rows) {
    if (size(row) <= largest || &row == smallest) chosen.push_back(&row);
  }
  return chosen;
}

struct checked_case {
  std::string said;  // one of the words below
  std::string why;
  std::optional<simulated_outcome> counted;
  bool has_crashed = false;
};

const std::string right_case = "right", wrong_case = "WRONG", failed_case = "failed", unchecked_case = "not checked";

class case_checker {
 public:
  case_checker(const checking_arguments& arguments, bool has_candidates)
      : arguments_(arguments),
        has_candidates_(has_candidates),
        runtime_(simulation::provide_runtime(folder_.path())),
        start_(runtime_, runtime_settings(arguments.simulator, false), false) {
    shown_.fields = {"benchmark", "candidate", "axes", "variant", "outcome", "why"};
    shown_.fields.insert(shown_.fields.end(), counter_names.begin(), counter_names.end());
    if (!has_candidates) simulation::require_simulable(this_program(), "this program");
  }

  void check(const harness::study& study, const harness::row& row, const std::string& variant,
             const build_to_check& build) {
    const checked_case found = run(study, row, variant, build);
    // A candidate whose launch the GPU would refuse is not flagged, just as when `tune` has a GPU.
    shown_.flagged |= found.said == wrong_case || found.has_crashed || (found.said == failed_case && !has_candidates_);
    has_right_ |= found.said == right_case;
    shown_.count(found.said);

    const axis_values axes = axes_of(study.description, row.description);
    std::vector<cell>& record = shown_.records.emplace_back(
        std::vector<cell>{study.description.name, build.candidate, axes, variant, found.said, found.why});
    axis_values figures{{"Variant", variant}, {"Output", found.said}};
    if (has_candidates_) figures.insert(figures.begin() + 1, {"Candidate", build.candidate});
    for (std::size_t i = 0; i < counter_names.size(); ++i) {
      record.emplace_back(found.counted ? std::optional<double>(found.counted->counters[i]) : std::nullopt);
      figures.push_back({counter_headings[i], found.counted ? std::to_string(found.counted->counters[i]) : "-"});
    }
    shown_.add_line(study.description.name + " in the simulator", axes, figures);
    if (found.said != right_case) {
      note(fmt::format("{}{}{} at {}, {}: {}.", variant, has_candidates_ ? " with " : "", build.candidate,
                       axes_text(axes), found.said, found.why));
    }
  }

  void note(const std::string& sentence) { shown_.notes.push_back(sentence); }

  int finish(const std::string& format) {
    if (!reported_.empty()) fmt::print(stderr, "{}", simulation::summary_text(reported_, exit_flagged));
    print_output(to_text(shown_, format));
    if (shown_.flagged) return exit_flagged;
    if (has_met_unsupported_) throw std::runtime_error("the simulator lacks something that a variant uses");
    if (!has_right_) throw std::runtime_error("no variant could be checked; --axis NAME=VALUE gives other rows");
    return exit_nothing_to_flag;
  }

 private:
  [[nodiscard]] unsigned limit_seconds() const {
    return arguments_.launch_limit > 0 ? arguments_.launch_limit : usual_case_limit_seconds;
  }

  checked_case run(const harness::study& study, const harness::row& row, const std::string& variant,
                   const build_to_check& build) {
    const std::filesystem::path outcome_file = folder_.path() / "outcome";
    std::filesystem::remove(outcome_file);
    // The simulator cannot replace the static runtime in the lockstep program. So candidates run in benchmark-host,
    // which links the shared one and lies beside the simulator's library.
    const auto program = has_candidates_ ? read_symlink(runtime_).replace_filename("benchmark-host") : this_program();
    std::vector<std::string> command{program, "simulated-case", "--outcome=" + outcome_file.string(),
                                     fmt::format("--limit={}", limit_seconds())};
    if (has_candidates_) command.push_back("--library=" + build.library.string());
    command.insert(command.end(), {"--", study.description.name, variant});
    command.insert(command.end(), row.description.values.begin(), row.description.values.end());
    return judge(start_(command, "given", arguments_.simulator.first_seed, simulation::output::to_standard_error),
                 outcome_file);
  }

  checked_case judge(const simulation::run& made, const std::filesystem::path& outcome_file) {
    if (made.has(ptx::finding_record) || made.has(ptx::error_record) || made.has(ptx::accepted_record))
      reported_.push_back(made);
    for (const simulation::record& found : made.records) {
      if (found.type == ptx::finding_record)
        return {found.title == "invalid launch" ? failed_case : wrong_case, "the simulator reports: " + found.title};
      if (found.type != ptx::error_record) continue;
      has_met_unsupported_ = true;
      return {unchecked_case, found.title};
    }
    if (const std::optional<simulated_outcome> ended = read_outcome(outcome_file)) {
      if (ended->result == outcome::unavailable) return {unchecked_case, ended->reason};
      if (ended->result == outcome::failed) return {failed_case, ended->reason};
      return {ended->result == outcome::wrong ? wrong_case : right_case, ended->reason, ended};
    }
    if (made.ending.starts_with(fmt::format("signal {} ", SIGALRM)))
      return {unchecked_case, fmt::format("it took over {} s, which is the --launch-limit", limit_seconds())};
    if (made.exit_status == exit_error) throw std::runtime_error("the simulated process stopped, for the reason above");
    return {failed_case, made.ending.empty() ? "it ended the process" : made.ending, std::nullopt, true};
  }

  const checking_arguments& arguments_;
  bool has_candidates_;
  temporary_folder folder_;
  std::filesystem::path runtime_;
  simulation::runner start_;
  listing shown_{.format = "lockstep-simulated-benchmark"};
  std::vector<simulation::run> reported_;
  bool has_right_ = false;
  bool has_met_unsupported_ = false;
};

}  // namespace

std::string reason_to_simulate(const checking_arguments& arguments) {
  if (arguments.simulates) return "--simulate was given";
  const std::string cause = why_no_device();
  return cause.empty() ? "" : "CUDA finds no GPU (" + cause + ")";
}

int check_in_simulator(const std::vector<harness::study>& studies, const std::vector<build_to_check>& builds,
                       const checking_arguments& arguments, const std::string& why, const std::string& format) {
  const std::optional<std::int64_t> largest = axis_number(arguments.largest);
  if (!largest)
    throw std::runtime_error("--simulate-up-to " + arguments.largest + ": write a size such as 50000 or 2^24");
  const bool has_candidates = !builds.at(0).library.empty();
  print_note(why + ", so nothing is timed, and the outputs are checked in the simulator.");
  case_checker checker(arguments, has_candidates);
  checker.note(fmt::format("Nothing was timed{}: {}.", has_candidates ? ", so there is no winner" : "", why));

  std::vector<build_to_check> built;
  for (const build_to_check& build : builds) {
    if (build.why_unbuilt.empty())
      built.push_back(build);
    else
      checker.note(build.candidate + " was dropped: " + build.why_unbuilt);
  }
  {
    progress all_studies("Simulating", static_cast<double>(studies.size()));
    for (const harness::study& study : studies) {
      const std::vector<const harness::row*> rows = rows_to_simulate(study, static_cast<double>(*largest));
      if (rows.size() < study.rows.size()) {
        checker.note(fmt::format("{} of {} left out as too large; --simulate-up-to raises the limit of {}.",
                                 rows_text(study.rows.size() - rows.size()), study.description.name,
                                 arguments.largest));
      }
      all_studies.begin_part();
      progress bar("", static_cast<double>(rows.size() * study.description.variants.size() * built.size()));
      for (const harness::row* row : rows) {
        for (const std::string& variant : study.description.variants) {
          for (const build_to_check& build : built) {
            checker.check(study, *row, variant, build);
            bar.advance();
          }
        }
      }
    }
  }
  return checker.finish(format);
}

int run_case(const case_arguments& arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(arguments.limit_seconds);
  const std::vector<harness::study> studies =
      arguments.library.empty() ? registered_studies() : load_benchmarks(arguments.library);
  simulate_case(row_with(study_named(studies, arguments.benchmark), arguments.values), arguments.variant,
                arguments.outcome_file);
  return exit_nothing_to_flag;
}

}  // namespace lockstep::detail
