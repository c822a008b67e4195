// The command line of the lockstep program.
#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <random>

#include "cli/ab.hpp"
#include "cli/commands.hpp"
#include "cli/plot.hpp"
#include "cli/reproduce.hpp"
#include "cli/simulate.hpp"
#include "cli/tune.hpp"
#include "results/text.hpp"
#include "sass/command.hpp"
#include "timing/provenance.hpp"
#include "timing/registry.hpp"
#include "tools/progress.hpp"

namespace lockstep::detail {
namespace {

void add_format(CLI::App& command, std::string& format) {
  command.add_option("--format", format, "What to print")
      ->check(CLI::IsMember({"markdown", "json", "csv", "latex"}))
      ->capture_default_str();
}

void add_brief(CLI::App& command, std::string& format) {
  command.add_flag_callback(
             "--brief", [&format] { format = "brief"; }, "Print only one line for each study")
      ->excludes("--format");
}

void add_margin(CLI::App& command, double& percent, double& us) {
  command.add_option("--margin", percent, "The largest change that is SAME, in percent; 1 by default")
      ->check(CLI::Range(0.0, 99.0).description(""));
  command.add_option("--margin-us", us, "Or in microseconds, if that is more; 0.2 by default for times on a GPU")
      ->check(CLI::Range(0.0, 1e9).description(""));
}

std::array<CLI::Option*, 2> add_matching(CLI::App& command, matching_arguments& arguments) {
  const auto add = [&](const char* name, std::vector<std::string>& list, const char* form, const char* meaning) {
    return command.add_option(name, list, meaning)->type_name(form)->allow_extra_args(false);
  };
  return {add("--map", arguments.map, "THEIRS=OURS", "Rename a benchmark, a heading, an axis, a value or a variant"),
          add("--where", arguments.where, "AXIS=VALUE", "Use only the rows that have this value, on either side")};
}

void add_columns(CLI::App& command, column_arguments& arguments) {
  command.add_option("--value", arguments.values, "The column of the figures; once for each, if several are variants")
      ->type_name("COLUMN")
      ->allow_extra_args(false);
  command.add_option("--variant-column", arguments.variant_column, "The column that names each row's variant")
      ->type_name("COLUMN");
  command.add_option("--unit", arguments.unit, "Of figures that state none, such as ms, GB/s, % or speed-up");
}

// Each study has its own defaults for these.
void add_sampling(CLI::App& command, study_arguments& arguments) {
  const auto add_count = [&](const char* name, int& count, int least, int most, const char* meaning) {
    command.add_option(name, count, meaning)->check(CLI::Range(least, most).description(""));
  };
  command.add_option("--cache", arguments.caches, "The state of the L2 cache before a sample; several go with commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"nvbench", "clean", "hot"}));
  command.add_option("--stop", arguments.stop, "When a process has sampled a row enough")
      ->check(CLI::IsMember(stopping_names));
  command
      .add_option("--seconds-per-row", arguments.seconds_per_row, "The most time for a row's samples in each process")
      ->check(CLI::Range(0.0, 3600.0).description(""));
  add_count("--samples", arguments.samples, 1, 100'000, "How many each process takes, with --stop count");
  add_count("--processes", arguments.processes, 1, 1000, "How many fresh processes measure each row");
  add_count("--most-processes", arguments.most_processes, 1, 1000,
            "And at most for a row in doubt, with --stop precision");
  add_count("--allocations", arguments.allocations, 1, 1000, "How often a process sets a row up in new memory");
  add_count("--repeats", arguments.repeats, 1, 1000, "How often all of that is done, for a study of the verdicts");
  add_count("--runs-alone", arguments.runs_alone, 0, 1000, "How many processes then time each variant by itself");
  add_margin(command, arguments.margin_percent, arguments.margin_us);
  command.add_flag("--audit", arguments.audit, "Count each variant's allocations, frees and synchronisations");
}

// For a user's benchmark.
void add_checking(CLI::App& command, checking_arguments& arguments) {
  command.add_option("--axis", arguments.axes, "Values in place of those that a benchmark lists for this axis")
      ->type_name("NAME=VALUE,...")
      ->allow_extra_args(false);
  command
      .add_option("--launch-limit", arguments.launch_limit,
                  "Give up on a candidate's launch after 10 s, on a simulated case after 60, or after this")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 1'000'000).description(""));
  const std::string group = "Without a GPU, a benchmark is checked in the simulator";
  simulate_arguments& simulator = arguments.simulator;
  command.add_flag("--simulate", arguments.simulates, "Do that even if there is a GPU")->group(group);
  command.add_option("--simulate-up-to", arguments.largest, "Leave out the rows with more items or work")
      ->type_name("SIZE")
      ->capture_default_str()
      ->group(group);
  command.add_option("--accept", simulator.accepted, "Go on after findings of this kind, or at this line")
      ->type_name("KIND|FILE:LINE")
      ->allow_extra_args(false)
      ->group(group);
  command.add_flag("--blocks-in-order", simulator.blocks_in_order, "Start blocks by index")->group(group);
  command.add_option("--step-limit", simulator.step_limit, "As for `simulate`")
      ->check(CLI::Range(1, 1'000'000'000).description(""))
      ->group(group);
  // The order of samples is random by default, but a check should pass or fail for good.
  command.get_option("--seed")->each(
      [&](const std::string& seed) { simulator.first_seed = std::strtoull(seed.c_str(), nullptr, 10); });
}

CLI::App* add_case(CLI::App& program, case_arguments& arguments) {
  CLI::App* command = program.add_subcommand("simulated-case")->group("");
  command->add_option("BENCHMARK", arguments.benchmark);
  command->add_option("VARIANT", arguments.variant);
  command->add_option("VALUE", arguments.values);
  command->add_option("--library", arguments.library);
  command->add_option("--outcome", arguments.outcome_file);
  command->add_option("--limit", arguments.limit_seconds);
  return command;
}

CLI::App* add_study(CLI::App& program, study_arguments& arguments) {
  arguments.seed = std::random_device{}();

  CLI::App* command = program.add_subcommand("study", "Run studies on the GPU; write result files and the report");
  command->add_option("NAME", arguments.names, "The studies to run; all by default");
  command->add_flag("--list", arguments.list, "List the studies; with a NAME, --quick or --filter, their rows");
  command->add_flag("--quick", arguments.quick, "Run a few rows, in one process");
  command->add_option("--filter", arguments.filter, "Run the rows whose names match")->type_name("REGEX");
  command->add_option("--out", arguments.out, "Where the files go")->type_name("DIR")->capture_default_str();
  add_format(*command, arguments.format);
  add_brief(*command, arguments.format);
  command->add_flag("--no-report", arguments.no_report, "Write no HTML page");
  command->add_flag("--resume", arguments.resume, "Keep the results in DIR, and measure what they lack");
  command->add_option("--time-limit", arguments.time_limit, "Start no row after this many seconds")
      ->check(CLI::Range(0.001, 1e9).description(""));
  command->add_option("--seed", arguments.seed, "Fixes the order of the samples; random by default");
  add_sampling(*command, arguments);
  add_checking(*command, arguments.checking);
  command->add_option("--pass", arguments.pass)->group("");
  command->add_option("--row", arguments.rows)->group("");
  command->add_option("--repeat", arguments.repeat)->group("");
  command->add_option("--alone", arguments.alone)->group("");
  command->add_option("--sides", arguments.sides)->group("");
  command->allow_extras()->footer("Flags that begin with --benchmark_ go to Google Benchmark.");
  return command;
}

CLI::App* add_tune(CLI::App& program, tune_arguments& arguments) {
  arguments.seed = std::random_device{}();
  CLI::App* command =
      program.add_subcommand("tune", "Find the fastest macros for your benchmark, or policy for a primitive");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* form, const char* meaning) {
    return command->add_option(name, list, meaning)->type_name(form)->allow_extra_args(false);
  };
  const auto from = [](double least, double most) { return CLI::Range(least, most).description(""); };
  CLI::Option* subject =
      command->add_option("SUBJECT", arguments.subject, "A benchmark's FILE.cu, or a primitive such as sort");
  command->add_option("NVCC_FLAGS", arguments.flags, "After --, for every build of FILE");
  add_list("--variant", arguments.variants, "NAME", "The variant of FILE to tune; by default, each by itself");
  command->add_option("--filter", arguments.filter, "The rows of FILE that count")->type_name("REGEX");
  add_list("--type", arguments.types, "TYPE,...", "Such as I32,F64; each is tuned by itself")->delimiter(',');
  add_list("--items", arguments.items, "SIZE,...", "The sizes that count; 2^16,2^20,2^24,2^28 by default")
      ->delimiter(',');
  add_list("--set", arguments.settings, "NAME=VALUE", "A setting of the call; --list has them");
  add_list("--vary", arguments.varied, "NAME=VALUE,...",
           "Search every combination of these macros, or of a policy's fields");
  command->add_option("--most-scratch", arguments.most_scratch, "Drop policies that need more bytes")
      ->check(from(0, 1e15));
  command->add_option("--cache", arguments.cache, "The state of the L2 cache before a sample; nvbench, or as FILE says")
      ->check(CLI::IsMember({"nvbench", "clean", "hot"}));
  command->add_option("--processes", arguments.processes, "How many confirm a winner")
      ->check(from(1, 100))
      ->capture_default_str();
  command->add_option("--out", arguments.out, "Where the tuning files go")->type_name("DIR")->capture_default_str();
  command->add_flag("--resume", arguments.resume, "Keep the tunings in DIR, and measure what they lack");
  command->add_option("--time-limit", arguments.time_limit, "Start nothing after this many seconds")
      ->check(from(0.001, 1e9));
  command->add_option("--seed", arguments.seed, "Fixes the data and the order of the samples; random by default");
  add_format(*command, arguments.format);
  command->add_option("--top", arguments.top, "How many policies Markdown lists")
      ->check(from(0, 1e6))
      ->capture_default_str();
  command->add_flag("--list", arguments.list, "List the tuners; with a SUBJECT, its candidates");
  command->add_flag("--compile-only", arguments.compiles_only,
                    "Fill the cache of compiled policies, and measure nothing");
  command->add_option("--arch", arguments.architecture, "Such as sm_90; the GPU's by default");
  command->add_option("--show", arguments.shown, "Print what tuning files hold")->type_name("FILE")->excludes(subject);
  add_checking(*command, arguments.checking);
  command->add_option("--pass", arguments.pass_files)->allow_extra_args(false)->group("");
  command->add_option("--libraries", arguments.libraries)->group("");
  command->add_option("--suspect-file", arguments.suspect_file)->group("");
  command->footer("Exit status: 0 finished, 1 a candidate gave a wrong output or none could run, 2 an error.");
  return command;
}

CLI::App* add_report(CLI::App& program, report_arguments& arguments) {
  CLI::App* command = program.add_subcommand("report", "Print recorded results, and write them as one HTML page");
  command->add_option("DIR", arguments.places, "Folders of result files, or the files themselves")->required();
  command->add_option("--out", arguments.out, "The page; report.html in the first DIR by default")->type_name("FILE");
  add_format(*command, arguments.format);
  add_brief(*command, arguments.format);
  return command;
}

CLI::App* add_plot(CLI::App& program, plot_arguments& arguments) {
  CLI::App* command = program.add_subcommand("plot", "Draw one figure of a result, at the width of a paper's column");
  command->add_option("RESULT", arguments.result, "A result file, or a folder that holds one")->required();
  command->add_option("--out", arguments.out, "The figure: a .pdf, .svg or .png file")->type_name("FILE")->required();
  command->add_option("--shows", arguments.shows, "The quantity to draw")
      ->check(CLI::IsMember({"time", "speed-up", "bandwidth", "flops"}))
      ->capture_default_str();
  command->add_option("--where", arguments.where, "Draw only the rows with this value; repeat it for more")
      ->type_name("AXIS=VALUE")
      ->allow_extra_args(false);
  command->add_option("--variant", arguments.variants, "Draw only this variant; repeat it for more")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command->add_option("--baseline", arguments.baseline, "The variant that speed-ups are over")->type_name("NAME");
  command->add_option("--x", arguments.x_axis, "The axis that runs across; the last by default")->type_name("AXIS");
  command->add_option("--cache", arguments.cache, "Which samples to draw; the first kind that it has by default")
      ->check(CLI::IsMember({"nvbench", "clean", "hot"}));
  command->add_option("--width", arguments.width, "In in, cm, mm or pt")->type_name("LENGTH")->capture_default_str();
  command->add_option("--height", arguments.height, "What the figure needs, by default")->type_name("LENGTH");
  command->footer("Exit status: 0 drawn, 1 drawn without a variant that was wrong or failed, 2 an error.");
  return command;
}

void add_merge(CLI::App& program, merge_arguments& arguments) {
  CLI::App* command = program.add_subcommand("merge", "Join the parts of studies that ran separately");
  command->add_option("PART", arguments.places, "Folders of result files, or the files themselves")->required();
  command->add_option("--out", arguments.out, "Where the joined files go")->type_name("DIR")->required();
}

CLI::App* add_compare(CLI::App& program, compare_arguments& arguments) {
  CLI::App* command = program.add_subcommand("compare", "Judge timings: lockstep's, NVBench's or Google Benchmark's");
  command->add_option("FILE", arguments.files, "REF and CMP");
  command->add_option("--ref", arguments.reference, "Repeated runs, in place of REF")->type_name("FILE");
  command->add_option("--cmp", arguments.compared, "Repeated runs, in place of CMP")->type_name("FILE");
  add_matching(*command, arguments.names);
  command->add_option("--rule", arguments.rule, "Whose verdicts to give")
      ->check(CLI::IsMember({"lockstep", "nvbench", "nvbench-robust"}))
      ->capture_default_str();
  add_margin(*command, arguments.margin_percent, arguments.margin_us);
  command->add_option("--cache", arguments.cache, "Which samples of a lockstep file to use")
      ->check(CLI::IsMember({"nvbench", "clean", "hot"}))
      ->capture_default_str();
  add_format(*command, arguments.format);
  return command;
}

CLI::App* add_table(CLI::App& program, table_arguments& arguments) {
  CLI::App* command = program.add_subcommand("table", "Check a published table, or set a measurement beside it");
  command->add_option("FILE", arguments.file, "Text that holds the tables; - for standard input")->required();
  add_columns(*command, arguments.columns);
  CLI::Option* against =
      command->add_option("--against", arguments.against, "A lockstep result, or another program's run, or REF and CMP")
          ->type_name("FILE");
  command->add_flag("--absolute", arguments.absolute, "Judge the values too, and not only their ratios")
      ->needs(against);
  command->add_option("--variants", arguments.variants, "Those that stand for Ref and Cmp, or for a table's only run")
      ->expected(1, 2)
      ->needs(against);
  for (CLI::Option* option : add_matching(*command, arguments.names)) option->needs(against);
  add_format(*command, arguments.format);
  return command;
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

CLI::App* add_ab(CLI::App& program, ab_arguments& arguments) {
  CLI::App* command = program.add_subcommand("ab", "Build a benchmark twice; compare machine code, outputs and times");
  study_arguments& timing = arguments.timing;
  timing.seed = std::random_device{}();
  const auto count = CLI::Range(0, 1'000'000'000).description("");
  command->add_option("FILE", arguments.file, "A harness benchmark")->required();
  command->add_option("NVCC_FLAGS", arguments.flags, "After --, for both sides");
  command->add_option("--ref", arguments.ref, "git:REV, worktree, flags:... or variant:NAME")
      ->type_name("SIDE")
      ->required();
  command->add_option("--cmp", arguments.cmp, "Another")->type_name("SIDE")->required();
  command->add_option("--arch", arguments.architectures, "Such as sm_90,sm_120; the GPU's or sm_90 by default")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_flag("--sass-only", arguments.sass_only, "Run nothing, even if there is a GPU");
  command->add_option("--filter", timing.filter, "Run the rows whose names match")->type_name("REGEX");
  command->add_option("--out", timing.out, "Keep the result files there")->type_name("DIR");
  add_format(*command, timing.format);
  command->add_flag("--all", arguments.shown.lists_all, "List every kernel, also those that are identical");
  command->add_option("--details", arguments.shown.details, "How many kernels get a diff")
      ->check(count)
      ->capture_default_str();
  command->add_option("--diff-lines", arguments.shown.diff_lines, "The most lines of each")
      ->check(count)
      ->capture_default_str();
  add_sampling(*command, timing);
  command->add_option("--sides", timing.sides)->group("");
  command->footer(
      "Exit status: 0 nothing to flag, 1 a SLOW row, a wrong output or a case that only ref runs, 2 an error.");
  return command;
}

CLI::App* add_reproduce(CLI::App& program, reproduce_arguments& arguments) {
  CLI::App* command =
      program.add_subcommand("reproduce", "Measure a published table's rows with a benchmark; judge each");
  arguments.timing.seed = std::random_device{}();
  command->add_option("TABLE", arguments.table, "Text that holds the tables; - for standard input")->required();
  command->add_option("NVCC_FLAGS", arguments.flags, "After --, for both sides");
  command->add_option("--with", arguments.file, "A harness benchmark")->type_name("FILE")->required();
  command->add_option("--ref", arguments.ref, "git:REV, worktree, flags:... or variant:NAME")
      ->type_name("SIDE")
      ->required();
  command->add_option("--cmp", arguments.cmp, "Another, if the table compares two")->type_name("SIDE");
  add_columns(*command, arguments.columns);
  add_matching(*command, arguments.names);
  command->add_flag("--absolute", arguments.absolute, "Judge the values too, and not only their ratios");
  command->add_flag("--list", arguments.list, "List the rows that would be measured. It needs no GPU");
  command->add_option("--out", arguments.timing.out, "Keep the result files there")->type_name("DIR");
  add_format(*command, arguments.timing.format);
  add_sampling(*command, arguments.timing);
  command->footer("Exit status: 0 nothing to flag, 1 a row is contradicted, wrong or not measured, 2 an error.");
  return command;
}

CLI::App* add_simulate(CLI::App& program, simulate_arguments& arguments) {
  CLI::App* command =
      program.add_subcommand("simulate", "Run a CUDA program on the CPU, and check what its kernels do");
  const auto add_count = [&](const char* name, auto& count, int most, const char* meaning) {
    command->add_option(name, count, meaning)->check(CLI::Range(1, most).description(""))->type_name("N");
  };
  command->add_option("FILE", arguments.files, "Source files, or one program built with -cudart shared")->required();
  command->add_option("--nvcc", arguments.nvcc_flags, "Flags for nvcc")->type_name("'FLAGS'")->allow_extra_args(false);
  command->add_option("--build", arguments.builds, "Run the optimised code, the code built with -G, or both")
      ->check(CLI::IsMember({"both", "optimised", "debug"}))
      ->capture_default_str();
  command->add_option("--seed", arguments.first_seed, "The first seed of the schedule")
      ->envname("LOCKSTEP_SIM_SEED")
      ->check(CLI::NonNegativeNumber.description(""))
      ->capture_default_str();
  add_count("--seeds", arguments.seeds, 1'000'000, "How many seeds to try; 1 by default");
  command->add_option("--accept", arguments.accepted, "Go on after findings of this kind, or at this line")
      ->type_name("KIND|FILE:LINE")
      ->allow_extra_args(false);
  command->add_option("--kernel", arguments.kernels, "Check only bounds in the kernels whose names do not match")
      ->type_name("REGEX");
  add_count("--repeats", arguments.repeats, 1'000'000'000, "Leave out a launch after N with the same arguments");
  add_count("--launches", arguments.launches, 1'000'000'000, "Stop the program after N launches");
  add_count("--multiprocessors", arguments.multiprocessors, 256, "Of the simulated device; 3 by default");
  add_count("--step-limit", arguments.step_limit, 1'000'000'000,
            "Millions of instructions without progress that count as a deadlock");
  command->add_flag("--blocks-in-order", arguments.blocks_in_order, "Start blocks by index, as GPUs happen to");
  command->add_option("--format", arguments.format, "With json, the program's output goes to standard error")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  command->footer(
      "The program's own arguments go after --.\n"
      "Exit status: 0 no finding, 1 a finding or the program fails, 2 it does not build or is not simulated.");
  return command;
}

int run_program(int count, char** words) {
  CLI::App program("Measures GPU primitives against their peers.", program_invocation_short_name);
  program.set_version_flag("--version", fmt::format("lockstep, commit {}", this_build.commit));
  program.require_subcommand(1);
  program.footer("Exit status: 0 nothing to flag, 1 a SLOW row, a wrong output or a missed target, 2 an error.");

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
}  // namespace lockstep::detail

int main(int count, char** words) {
  try {
    return lockstep::detail::run_program(count, words);
  } catch (const std::exception& error) {
    lockstep::detail::print_note("lockstep: " + lockstep::detail::printable(error.what()));
    return lockstep::detail::exit_error;
  }
}
