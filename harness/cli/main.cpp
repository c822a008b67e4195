// The command line of the lockstep program.
#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <random>

#include "cli/commands.hpp"
#include "results/text.hpp"
#include "sass/command.hpp"
#include "timing/provenance.hpp"
#include "timing/rounds.hpp"

namespace lockstep::detail {
namespace {

void add_format(CLI::App& command, std::string& format) {
  command.add_option("--format", format, "What to print")
      ->check(CLI::IsMember({"markdown", "json", "csv"}))
      ->capture_default_str();
}

CLI::App* add_study(CLI::App& program, study_arguments& arguments) {
  arguments.seed = std::random_device{}();
  arguments.seconds_per_row = sampling_budget{}.per_row.count();

  CLI::App* command = program.add_subcommand("study", "Run studies on the GPU; write result files and the report");
  command->add_option("NAME", arguments.names, "The studies to run; all by default");
  command->add_flag("--list", arguments.list, "List the studies; with a NAME, --quick or --filter, their rows");
  command->add_flag("--quick", arguments.quick, "Run a few rows, in one process");
  command->add_option("--filter", arguments.filter, "Run the rows whose names match")->type_name("REGEX");
  command->add_option("--out", arguments.out, "Where the files go")->type_name("DIR")->capture_default_str();
  add_format(*command, arguments.format);
  command->add_flag("--resume", arguments.resume, "Keep the results in DIR, and measure what they lack");
  command->add_option("--time-limit", arguments.time_limit, "Start no row after this many seconds")
      ->check(CLI::Range(0.001, 1e9).description(""));
  command->add_option("--processes", arguments.processes, "How many fresh processes measure each row; 3 by default")
      ->check(CLI::Range(1, 1000).description(""));
  command->add_option("--seconds-per-row", arguments.seconds_per_row, "The time for a row's samples in each process")
      ->check(CLI::Range(0.0, 3600.0).description(""))
      ->capture_default_str();
  command->add_option("--seed", arguments.seed, "Fixes the order of the samples; random by default");
  command->add_option("--pass", arguments.pass)->group("");
  command->allow_extras()->footer("Flags that begin with --benchmark_ go to Google Benchmark.");
  return command;
}

CLI::App* add_report(CLI::App& program, report_arguments& arguments) {
  CLI::App* command = program.add_subcommand("report", "Print recorded results, and write them as one HTML page");
  command->add_option("DIR", arguments.places, "Folders of result files, or the files themselves")->required();
  command->add_option("--out", arguments.out, "The page; report.html in the first DIR by default")->type_name("FILE");
  add_format(*command, arguments.format);
  return command;
}

void add_merge(CLI::App& program, merge_arguments& arguments) {
  CLI::App* command = program.add_subcommand("merge", "Join the parts of studies that ran separately");
  command->add_option("PART", arguments.places, "Folders of result files, or the files themselves")->required();
  command->add_option("--out", arguments.out, "Where the joined files go")->type_name("DIR")->required();
}

CLI::App* add_sass(CLI::App& program, sass_arguments& arguments) {
  CLI::App* command = program.add_subcommand("sass", "Compare the machine code of two binaries, kernel by kernel");
  sass::render_options& shown = arguments.shown;
  const auto count = CLI::Range(0, 1'000'000'000).description("");
  command->add_option("REF", arguments.ref, "A cubin, object, library, program or cuobjdump listing")->required();
  command->add_option("CMP", arguments.cmp, "Another")->required();
  command->add_option("--arch", arguments.architectures, "Such as sm_90,sm_120; both must have them. All by default")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_option("--filter", arguments.filter, "Keep the kernels whose names match")->type_name("REGEX");
  add_format(*command, arguments.format);
  command->add_flag("--all", shown.lists_all, "List every kernel, also those that are identical");
  command->add_option("--details", shown.details, "How many kernels get a diff")->check(count)->capture_default_str();
  command->add_option("--diff-lines", shown.diff_lines, "The most lines of each")->check(count)->capture_default_str();
  command->add_option("--block-size", shown.launch.block_size, "For occupancy; the launch bound or 256 by default")
      ->check(CLI::Range(1, 1024).description(""));
  command->add_option("--dynamic-shared", shown.launch.dynamic_shared_bytes, "Bytes for each block, for occupancy")
      ->check(count);
  command->footer("Exit status: 0 every kernel is identical, 1 some are not, 2 an error.");
  return command;
}

int run_program(int count, char** words) {
  CLI::App program("Measures GPU primitives against their peers.", "lockstep");
  program.set_version_flag("--version", fmt::format("lockstep, commit {}", this_build.commit));
  program.require_subcommand(1);
  program.footer("Exit status: 0 nothing to flag, 1 a wrong output or a missed target, 2 an error.");

  study_arguments study;
  report_arguments report;
  merge_arguments merge;
  const CLI::App* study_command = add_study(program, study);
  const CLI::App* report_command = add_report(program, report);
  add_merge(program, merge);
  sass_arguments sass;
  const CLI::App* sass_command = add_sass(program, sass);
  try {
    program.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? exit_nothing_to_flag : exit_error;
  }

  if (sass_command->parsed()) return run_sass(sass);
  if (study_command->parsed()) {
    study.benchmark_flags = study_command->remaining();
    return run_study(study);
  }
  return report_command->parsed() ? run_report(report) : run_merge(merge);
}

}  // namespace
}  // namespace lockstep::detail

int main(int count, char** words) {
  try {
    return lockstep::detail::run_program(count, words);
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep: {}\n", lockstep::detail::printable(error.what()));
    return lockstep::detail::exit_error;
  }
}
