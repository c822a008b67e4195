// The options of `study` and `tune`.
#include <random>

#include "cli/options/options.hpp"

namespace lockstep::detail {

CLI::App* add_study(CLI::App& program, study_arguments& arguments) {
  arguments.seed = std::random_device{}();

  CLI::App* command = program.add_subcommand("study", "Run studies on the GPU; write result files and the report");
  command->add_option("NAME", arguments.names, "The studies to run; all by default");
  command->add_flag("--list", arguments.list, "List the studies; with a NAME, --quick or --filter, their rows");
  command->add_flag("--quick", arguments.quick, "Run a few rows, in one process");
  command->add_option("--filter", arguments.filter, "Run the rows whose names match")->type_name("REGEX");
  command->add_option("--out", arguments.out, "Where the files go")->type_name("DIR")->capture_default_str();
  add_report_options(*command, arguments.format, arguments.shown);
  command->add_flag("--no-report", arguments.no_report, "Write no HTML page");
  command->add_flag("--resume", arguments.resume, "Keep the results in DIR, and measure what they lack");
  command->add_option("--time-limit", arguments.time_limit, "Start no row after this many seconds")
      ->check(CLI::Range(0.001, 1e9).description(""));
  command->add_option("--seed", arguments.seed, "Fixes the order of the samples; random by default");
  add_sampling(*command, arguments);
  add_checking(*command, arguments.checking);
  command->add_option("--process-number", arguments.process_number)->group("");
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
  command->add_option("--tuning-file", arguments.tuning_files)->allow_extra_args(false)->group("");
  command->add_option("--libraries", arguments.libraries)->group("");
  command->add_option("--running-file", arguments.running_file)->group("");
  command->footer("Exit status: 0 finished, 1 a candidate gave a wrong output or none could run, 2 an error.");
  return command;
}

}  // namespace lockstep::detail
