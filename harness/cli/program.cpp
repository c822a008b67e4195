#include "cli/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <string_view>
#include <vector>

#include "cli/options/options.hpp"
#include "support/configuration.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"
#include "timing/provenance.hpp"
#include "timing/registry.hpp"

namespace lockstep::detail {
namespace {

int run_command(int count, char** words) {
  CLI::App program("Measures GPU primitives against their peers.", program_invocation_short_name);
  program.set_version_flag("--version",
                           fmt::format("lockstep {}, commit {}", configuration.version, this_build.commit));
  program.require_subcommand(1);
  program.footer(
      "Exit status: 0 nothing to flag, 1 a SLOW row, a wrong output or a target missed with --judge-targets, 2 an "
      "error.");

  study_arguments study;
  report_arguments report;
  merge_arguments merge;
  const CLI::App* study_command = add_study(program, study);
  const CLI::App* report_command = add_report(program, report);
  add_merge(program, merge);
  plot_arguments plot;
  const CLI::App* plot_command = add_plot(program, plot);
  tune_arguments tune;
  const CLI::App* tune_command = add_tune(program, tune);
  sass_arguments sass;
  const CLI::App* sass_command = add_sass(program, sass);
  ab_arguments ab;
  const CLI::App* ab_command = add_ab(program, ab);
  compare_arguments compare;
  table_arguments table;
  const CLI::App* compare_command = add_compare(program, compare);
  const CLI::App* table_command = add_table(program, table);
  reproduce_arguments reproduce;
  const CLI::App* reproduce_command = add_reproduce(program, reproduce);
  case_arguments simulated_case;
  const CLI::App* case_command = add_case(program, simulated_case);
  simulate_arguments simulate;
  const CLI::App* simulate_command = add_simulate(program, simulate);

  // A program of benchmarks runs them when it is given no command.
  std::vector<const char*> line(words, words + count);
  const auto is_first = [&](const CLI::App* command) { return count > 1 && command->check_name(words[1]); };
  const bool asks_version = count > 1 && std::string_view(words[1]) == "--version";
  if (has_benchmarks() && !asks_version && program.get_subcommands(is_first).empty())
    line.insert(line.begin() + 1, "study");
  if (const auto dashes = std::ranges::find(line, std::string_view("--"));
      is_first(simulate_command) && dashes != line.end()) {
    simulate.program_arguments.assign(dashes + 1, line.end());
    line.erase(dashes, line.end());
  }
  try {
    program.parse(static_cast<int>(line.size()), line.data());
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? exit_nothing_to_flag : exit_error;
  }

  if (simulate_command->parsed()) return run_simulate(simulate);
  if (plot_command->parsed()) return run_plot(plot);
  if (case_command->parsed()) return run_case(simulated_case);
  if (sass_command->parsed()) return run_sass(sass);
  if (ab_command->parsed()) return run_ab(ab);
  if (compare_command->parsed()) return run_compare(compare);
  if (table_command->parsed()) return run_table(table);
  if (reproduce_command->parsed()) return run_reproduce(reproduce);
  if (tune_command->parsed()) return run_tune(tune);
  if (study_command->parsed()) {
    study.benchmark_flags = study_command->remaining();
    return run_study(study);
  }
  return report_command->parsed() ? run_report(report) : run_merge(merge);
}

}  // namespace

int run_program(int count, char** words) {
  try {
    return run_command(count, words);
  } catch (const std::exception& error) {
    print_note("lockstep: " + printable(error.what()));
    return exit_error;
  }
}

}  // namespace lockstep::detail
