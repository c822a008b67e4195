// lockstep study. The command itself never touches the GPU: it starts a fresh process for each pass over each study.
#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/process.hpp"
#include "results/files.hpp"
#include "results/text.hpp"
#include "statistics/targets.hpp"
#include "timing/pass.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

using seconds = std::chrono::duration<double>;

// How a pass tells the command that it wrote to the result file. Not 0, with which Google Benchmark exits at a bad
// flag.
constexpr int exit_measured = 10;

std::vector<harness::study> choose_studies(const std::vector<std::string>& names) {
  std::vector<harness::study> studies = registered_studies();
  const auto name_of_study = [](const harness::study& study) { return study.description.name; };
  for (const std::string& name : names) {
    if (std::ranges::count(studies, name, name_of_study) == 0) {
      throw std::runtime_error(fmt::format("there is no study \"{}\"; `lockstep study --list` names them", name));
    }
  }
  if (!names.empty())
    std::erase_if(studies, [&](auto& study) { return !std::ranges::count(names, name_of_study(study)); });
  return studies;
}

std::vector<std::size_t> choose_rows(const harness::study& study, const study_arguments& arguments) {
  regex_t filter;
  if (const int error = regcomp(&filter, arguments.filter.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 200> cause{};
    regerror(error, &filter, cause.data(), cause.size());
    throw std::runtime_error(fmt::format("--filter {}: {}", arguments.filter, cause.data()));
  }
  const std::unique_ptr<regex_t, void (*)(regex_t*)> release(&filter, regfree);

  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < study.rows.size(); ++i) {
    const std::string name = row_name(study.description, study.rows[i].description);
    const bool matches = regexec(&filter, name.c_str(), 0, nullptr, 0) == 0;
    if (matches && (study.rows[i].quick || !arguments.quick)) chosen.push_back(i);
  }
  return chosen;
}

void list(const std::vector<harness::study>& studies, const study_arguments& arguments) {
  if (arguments.names.empty() && arguments.filter.empty() && !arguments.quick) {
    table overview{.header = {"Study", "Rows", "Question"}};
    for (const harness::study& study : studies) {
      overview.lines.push_back({study.description.name, std::to_string(study.rows.size()), study.description.question});
    }
    return fmt::print("{}", to_markdown(overview));
  }
  for (const harness::study& study : studies) {
    for (const std::size_t row : choose_rows(study, arguments)) {
      fmt::print("{}\n", row_name(study.description, study.rows[row].description));
    }
  }
}

int be_a_pass(const harness::study& study, const study_arguments& arguments) {
  const pass_settings settings{.number = arguments.pass,
                               .resume = arguments.resume,
                               .file = result_path(arguments.out, study.description.name),
                               .rows = choose_rows(study, arguments),
                               .seed = arguments.seed,
                               .budget = {.per_row = seconds(arguments.seconds_per_row)},
                               .time_left = seconds(arguments.time_limit),
                               .benchmark_flags = arguments.benchmark_flags};
  return run_pass(study, settings) ? exit_measured : exit_nothing_to_flag;
}

// Returns whether the pass measured any row.
bool start_pass(const std::string& study, std::size_t pass, seconds time_left, const study_arguments& arguments) {
  std::vector<std::string> command{this_program(), "study", study};
  const auto add = [&](const char* option, const auto& value) {
    command.insert(command.end(), {option, fmt::format("{}", value)});
  };
  add("--pass", pass);
  add("--out", arguments.out);
  add("--seed", static_cast<std::uint32_t>(arguments.seed + pass - 1));
  add("--seconds-per-row", arguments.seconds_per_row);
  add("--time-limit", time_left.count());
  if (!arguments.filter.empty()) add("--filter", arguments.filter);
  if (arguments.quick) command.emplace_back("--quick");
  if (arguments.resume) command.emplace_back("--resume");
  command.insert(command.end(), arguments.benchmark_flags.begin(), arguments.benchmark_flags.end());

  const int status = run_process(command);
  if (status != exit_measured && status != exit_nothing_to_flag) {
    throw std::runtime_error(fmt::format("{} stopped in process {}", study, pass));
  }
  return status == exit_measured;
}

std::vector<result> measure(const std::vector<harness::study>& studies, const study_arguments& arguments) {
  const std::size_t usual_processes = arguments.quick ? 1 : processes_for_a_verdict;
  const std::size_t processes = arguments.processes > 0 ? arguments.processes : usual_processes;
  const auto deadline = std::chrono::steady_clock::now() + seconds(arguments.time_limit);
  const auto time_left = [&] { return seconds(deadline - std::chrono::steady_clock::now()); };
  const auto has_time = [&] { return time_left() > seconds(0.01); };

  std::vector<result> results;
  for (const harness::study& study : studies) {
    const std::filesystem::path file = result_path(arguments.out, study.description.name);
    // A file left by an earlier command counts only when resuming.
    bool has_result = arguments.resume && std::filesystem::exists(file);
    for (std::size_t pass = 1; pass <= processes && has_time() && (pass == 1 || has_result); ++pass) {
      has_result |= start_pass(study.description.name, pass, std::max(time_left(), seconds(0.01)), arguments);
    }
    if (has_result) results.push_back(read_result(file));
  }
  if (!has_time()) fmt::print(stderr, "The time limit is up. Add --resume to go on from here.\n");
  return results;
}

}  // namespace

int run_study(const study_arguments& arguments) {
  for (const std::string& flag : arguments.benchmark_flags) {
    if (!flag.starts_with("--benchmark_")) throw std::runtime_error("study has no option " + flag);
  }
  std::vector<harness::study> studies = choose_studies(arguments.names);
  std::erase_if(studies, [&](const harness::study& study) { return choose_rows(study, arguments).empty(); });
  if (studies.empty()) throw std::runtime_error("no row matches; `lockstep study NAME --list` names the rows");

  if (arguments.list) {
    list(studies, arguments);
    return exit_nothing_to_flag;
  }
  if (arguments.pass > 0) return be_a_pass(studies.front(), arguments);

  // Finds out now, and not after the first rows, that the folder cannot be made.
  std::filesystem::create_directories(arguments.out);
  const std::vector<result> results = measure(studies, arguments);
  if (results.empty()) throw std::runtime_error("no row was measured");
  return present(results, arguments.format, std::filesystem::path(arguments.out) / "report.html");
}

}  // namespace lockstep::detail
