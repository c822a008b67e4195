// lockstep study: which studies and rows to run, and how. It is also the entry of the processes that measure them.
#include <fmt/core.h>
#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <memory>
#include <stdexcept>

#include "ab/pairing.hpp"
#include "cli/checking.hpp"
#include "cli/sass_study.hpp"
#include "cli/study_runner.hpp"
#include "report/listing.hpp"
#include "storage/overwriting.hpp"
#include "storage/result_files.hpp"
#include "support/name_filter.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/measuring_process.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

using seconds = std::chrono::duration<double>;

moment in_seconds(double count) { return std::chrono::steady_clock::now() + seconds(count); }

std::vector<harness::study> choose_studies(const study_arguments& arguments) {
  const std::vector<std::string>& names = arguments.names;
  std::vector<harness::study> studies =
      arguments.sides.empty() ? registered_studies() : ab::paired_studies(arguments.sides);
  const auto name_of_study = [](const harness::study& study) { return study.description.name; };
  for (const std::string& name : names) {
    if (std::ranges::count(studies, name, name_of_study) == 0) {
      throw std::runtime_error(fmt::format("there is no study \"{}\"; `lockstep study --list` names them", name));
    }
  }
  if (!names.empty())
    std::erase_if(studies, [&](auto& study) { return !std::ranges::count(names, name_of_study(study)); });
  set_axes(studies, arguments.checking.axes);
  return studies;
}

std::vector<std::size_t> choose_rows(const harness::study& study, const study_arguments& arguments) {
  const name_filter filter(arguments.filter);
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < study.rows.size(); ++i) {
    const bool matches = filter.matches(row_name(study.description, study.rows[i].description));
    if (matches && (study.rows[i].quick || !arguments.quick)) chosen.push_back(i);
  }
  return chosen;
}

std::vector<harness::study> studies_with_rows(const study_arguments& arguments) {
  std::vector<harness::study> studies = choose_studies(arguments);
  std::erase_if(studies, [&](const harness::study& study) { return choose_rows(study, arguments).empty(); });
  if (studies.empty()) throw std::runtime_error("no row matches; `lockstep study NAME --list` names the rows");
  return studies;
}

void list(const std::vector<harness::study>& studies, const study_arguments& arguments) {
  if (arguments.names.empty() && arguments.filter.empty() && !arguments.quick) {
    table overview{.header = {"Study", "Rows", "Question"}};
    for (const harness::study& study : studies) {
      overview.lines.push_back({study.description.name, std::to_string(study.rows.size()), study.description.question});
    }
    return print_output(to_text(overview, arguments.format));
  }
  for (const harness::study& study : studies) {
    for (const std::size_t row : choose_rows(study, arguments)) {
      fmt::print("{}\n", row_name(study.description, study.rows[row].description));
    }
  }
}

void apply_options(const study_arguments& arguments, harness::study& study) {
  harness::sampling& plan = study.sampling;
  if (arguments.quick) {
    plan.processes = plan.most_processes = plan.repeats = 1;
    plan.runs_alone = 0;
  }
  if (!arguments.caches.empty()) {
    plan.caches.clear();
    for (const flush mode : every_flush) {
      if (std::ranges::count(arguments.caches, name_of(mode)) > 0) plan.caches.push_back(mode);
    }
  }
  if (const auto stop = std::ranges::find(stopping_names, arguments.stop); stop != stopping_names.end()) {
    plan.stop = static_cast<harness::stopping>(stop - stopping_names.begin());
  }
  if (arguments.samples > 0 && plan.stop != harness::stopping::count && arguments.process_number == 0) {
    throw std::runtime_error("--samples goes with --stop count");
  }
  if (arguments.processes > 0) plan.processes = plan.most_processes = arguments.processes;
  if (arguments.most_processes > 0) plan.most_processes = arguments.most_processes;
  if (arguments.samples > 0) plan.samples = arguments.samples;
  if (arguments.allocations > 0) plan.allocations = arguments.allocations;
  if (arguments.repeats > 0) plan.repeats = arguments.repeats;
  if (arguments.runs_alone >= 0) plan.runs_alone = arguments.runs_alone;
  if (arguments.seconds_per_row >= 0) plan.seconds_per_row = arguments.seconds_per_row;
  if (arguments.margin_percent >= 0) study.description.margin.share = arguments.margin_percent / 100;
  if (arguments.margin_us >= 0) study.description.margin.us = arguments.margin_us;
  plan.audit |= arguments.audit;
  if (plan.caches.empty() || std::min({plan.processes, plan.samples, plan.allocations, plan.repeats}) < 1) {
    throw std::runtime_error(study.description.name + ": its sampling needs a cache mode, and counts of at least 1");
  }
}

void measure_in_this_process(const harness::study& study, const study_arguments& arguments) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const std::string& name = study.description.name;
  const moment deadline = in_seconds(arguments.time_limit);
  run_measuring_process(study, {.number = arguments.process_number,
                                .file = part_path(arguments.out, name),
                                .must_match = arguments.resume ? result_path(arguments.out, name) : "",
                                .rows = arguments.rows,
                                .seed = arguments.seed,
                                .repeat = arguments.repeat,
                                .audits = arguments.audit,
                                .alone = arguments.alone,
                                .must_stop = [deadline] { return was_interrupted() || in_seconds(0) > deadline; },
                                .benchmark_flags = arguments.benchmark_flags});
}

std::vector<result> measure(std::vector<harness::study> studies, const study_arguments& arguments) {
  const auto only_times = [&](const harness::study& study) { return !arguments.sides.empty() || !study.read_sass; };
  // SASS studies go last, so that a machine without nvcc still gets the times of the others.
  std::ranges::stable_partition(studies, only_times);
  const moment deadline = in_seconds(arguments.time_limit);
  std::vector<result> results;
  const auto work_of = [&](const harness::study& study) {
    const harness::sampling& plan = study.sampling;
    return static_cast<double>(choose_rows(study, arguments).size()) * plan.processes * plan.repeats;
  };
  double work = 0;
  for (const harness::study& study : studies) work += work_of(study);
  progress bar(
      "Running " + (studies.size() == 1 ? studies[0].description.name : count_of(studies.size(), "study", "studies")),
      work);
  for (const harness::study& study : studies) {
    bar.begin_part(work_of(study));
    const write_lock lock(result_path(arguments.out, study.description.name));
    const auto run = only_times(study) ? time_study : run_sass_study;
    if (auto measured = run(study, choose_rows(study, arguments), arguments, deadline))
      results.push_back(*std::move(measured));
    if (was_interrupted() && !arguments.sides.empty()) throw std::runtime_error("interrupted");
    if (was_interrupted()) {
      throw std::runtime_error(
          fmt::format("interrupted. The finished rows are in {}; add --resume to go on from here", arguments.out));
    }
  }
  if (in_seconds(0) >= deadline) print_note("The time limit is up. Add --resume to go on from here.");
  return results;
}

int simulate_studies(std::vector<harness::study> studies, const study_arguments& arguments, const std::string& why) {
  for (harness::study& study : studies) {
    std::vector<harness::row> chosen;
    for (const std::size_t row : choose_rows(study, arguments)) chosen.push_back(study.rows[row]);
    study.rows = std::move(chosen);
  }
  return check_in_simulator(studies, {build_to_check{}}, arguments.checking, why, arguments.format);
}

}  // namespace

std::vector<result> measure_studies(const study_arguments& arguments) {
  std::vector<harness::study> studies = studies_with_rows(arguments);
  for (harness::study& study : studies) apply_options(arguments, study);
  return measure(studies, arguments);
}

int run_study(const study_arguments& arguments) {
  for (const std::string& flag : arguments.benchmark_flags) {
    if (!flag.starts_with("--benchmark_")) throw std::runtime_error("study has no option " + flag);
  }
  std::vector<harness::study> studies = studies_with_rows(arguments);
  if (arguments.list) {
    list(studies, arguments);
    return exit_nothing_to_flag;
  }
  for (harness::study& study : studies) apply_options(arguments, study);
  catch_interruptions();
  if (arguments.process_number > 0) {
    measure_in_this_process(studies.front(), arguments);
    return exit_nothing_to_flag;
  }

  if (arguments.format == "brief") mention_earlier_files_once();
  if (has_benchmarks() || arguments.checking.simulates) {
    if (const std::string why = reason_to_simulate(arguments.checking); !why.empty())
      return simulate_studies(studies, arguments, why);
  }
  const std::vector<result> results = measure(studies, arguments);
  if (results.empty()) throw std::runtime_error("no row was measured");
  const auto page = arguments.no_report ? "" : std::filesystem::path(arguments.out) / "report.html";
  return present(results, arguments.format, arguments.shown, page, without_page::go_on);
}

}  // namespace lockstep::detail
