#include "cli/simulate.hpp"

#include <fmt/core.h>
#include <regex.h>
#include <unistd.h>

#include <stdexcept>

#include "cli/commands.hpp"
#include "simulator/command/programs.hpp"
#include "simulator/command/runs.hpp"
#include "simulator/command/summary.hpp"
#include "simulator/interpreter/finding_kinds.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace lockstep::detail {
namespace {

// A kind may also be given as the report's title has it.
std::string acceptance_of(const std::string& given) {
  const std::size_t colon = given.rfind(':');
  if (colon != std::string::npos && colon != 0 && colon + 1 < given.size() &&
      given.find_first_not_of("0123456789", colon + 1) == std::string::npos) {
    const std::filesystem::path file = given.substr(0, colon);
    const bool leaves_folder = file.string().starts_with("..");
    return (leaves_folder ? std::filesystem::absolute(file) : file).lexically_normal().string() + given.substr(colon);
  }
  std::string kind = ptx::kind_of_title(given);
  std::ranges::replace(kind, '_', '-');
  if (kind == "benign-race") return "benign";
  if (std::ranges::count(ptx::acceptable_kinds, kind) != 0) return kind;
  std::string kinds;
  for (const std::string_view each : ptx::acceptable_kinds) kinds += fmt::format(", {}", each);
  throw std::runtime_error(fmt::format("--accept {}: expected FILE:LINE or a kind: {}", given, kinds.substr(2)));
}

// The optimiser hides some faults and invents some races, so by default a second run has code built with -G.
std::vector<std::string> builds_for(const simulate_arguments& arguments, const std::vector<std::string>& flags) {
  if (!simulation::are_sources(arguments.files)) {
    if (!flags.empty() || arguments.builds != "both")
      throw std::runtime_error("--nvcc and --build are for source files, and not for a program");
    return {"given"};
  }
  if (std::ranges::count(flags, "-G") + std::ranges::count(flags, "--device-debug") != 0) return {"debug"};
  if (arguments.builds == "both") return {"optimised", "debug"};
  return {arguments.builds};
}

std::filesystem::path prepare_program(const simulate_arguments& arguments, const std::vector<std::string>& flags,
                                      const std::string& build, const std::filesystem::path& folder) {
  const std::string& name = arguments.files.front();
  const std::filesystem::path program = build == "given" ? std::filesystem::absolute(name) : folder / build;
  if (build != "given") {
    if (exists(program)) return program;
    if (isatty(STDERR_FILENO) != 0)
      fmt::print(stderr, "lockstep simulate: building {}{}\n", name, build == "debug" ? " with -G" : "");
    simulation::build_program(arguments.files, flags, build == "debug", program);
  }
  simulation::require_simulable(program, name);
  return program;
}

// The program's own exit status counts only in the first build, because with -G its arithmetic rounds differently.
int status_of(const simulation::run& made, bool is_first_build) {
  if (made.has(ptx::finding_record)) return exit_flagged;
  if (made.has(ptx::error_record)) return exit_error;
  return is_first_build && made.exit_status != 0 ? exit_flagged : exit_nothing_to_flag;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> runtime_settings(const simulate_arguments& arguments, bool confirms) {
  std::vector<std::pair<std::string, std::string>> settings;
  std::string accepted;
  for (const std::string& each : arguments.accepted) accepted += acceptance_of(each) + "\n";
  if (!accepted.empty()) settings.emplace_back(ptx::accept_variable, accepted);
  if (!arguments.kernels.empty()) {
    regex_t pattern;
    if (regcomp(&pattern, arguments.kernels.c_str(), REG_EXTENDED) != 0) {
      throw std::runtime_error(fmt::format("--kernel {} is not a regular expression", arguments.kernels));
    }
    regfree(&pattern);
    settings.emplace_back(ptx::kernel_variable, arguments.kernels);
  }
  if (arguments.repeats != 0) settings.emplace_back(ptx::repeats_variable, std::to_string(arguments.repeats));
  if (arguments.launches != 0) settings.emplace_back(ptx::launches_variable, std::to_string(arguments.launches));
  if (arguments.multiprocessors != 0)
    settings.emplace_back(ptx::multiprocessors_variable, std::to_string(arguments.multiprocessors));
  if (arguments.blocks_in_order) settings.emplace_back(ptx::in_order_variable, "1");
  if (arguments.step_limit != 0) settings.emplace_back(ptx::step_limit_variable, std::to_string(arguments.step_limit));
  if (confirms) settings.emplace_back(ptx::confirms_variable, "1");
  return settings;
}

int run_simulate(const simulate_arguments& arguments) {
  using simulation::output;
  const std::vector<std::string> flags = simulation::shell_words(arguments.nvcc_flags),
                                 builds = builds_for(arguments, flags);
  const bool is_json = arguments.format == "json";
  catch_interruptions();
  const temporary_folder folder;
  simulation::runner start(simulation::provide_runtime(folder.path()), runtime_settings(arguments, builds.size() > 1),
                           builds.size() > 1 || arguments.seeds > 1);

  std::vector<simulation::run> runs;
  int status = exit_nothing_to_flag;
  for (int turn = 0; turn < arguments.seeds && status == exit_nothing_to_flag; ++turn) {
    for (const std::string& build : builds) {
      const bool is_first = build == builds.front();
      std::vector<std::string> command = arguments.program_arguments;
      command.insert(command.begin(), prepare_program(arguments, flags, build, folder.path()));
      const output where = !is_first ? output::is_dropped : is_json ? output::to_standard_error : output::passes;
      const simulation::run& made =
          runs.emplace_back(start(command, build, arguments.first_seed + static_cast<std::uint64_t>(turn), where));
      status = std::max(status, status_of(made, is_first));
      if (made.has(ptx::finding_record) || made.has(ptx::error_record)) break;
    }
  }
  if (status == exit_nothing_to_flag && !arguments.kernels.empty() && !runs.front().has(ptx::chosen_record)) {
    throw std::runtime_error(fmt::format("no kernel that the program launches matches --kernel {}", arguments.kernels));
  }
  if (is_json) {
    print_output(simulation::summary_json(runs, status));
  } else {
    fmt::print(stderr, "{}", simulation::summary_text(runs, status));
  }
  return status;
}

}  // namespace lockstep::detail
