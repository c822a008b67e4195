// The options that several commands have.
#include "cli/options/options.hpp"

namespace lockstep::detail {

void add_format(CLI::App& command, std::string& format) {
  command.add_option("--format", format, "What to print")
      ->check(CLI::IsMember({"markdown", "json", "csv", "latex"}))
      ->capture_default_str();
}

void add_report_options(CLI::App& command, std::string& format, report_options& shown) {
  add_format(command, format);
  command.add_flag_callback(
             "--brief", [&format] { format = "brief"; }, "Print only one line for each study")
      ->excludes("--format");
  command.add_flag("--judge-targets", shown.judges_targets,
                   "Show each study's targets, and exit with 1 if one is missed");
}

void add_margin(CLI::App& command, double& percent, double& us) {
  command.add_option("--margin", percent, "The largest change that is SAME, in percent; 1 by default")
      ->check(CLI::Range(0.0, 99.0).description(""));
  command.add_option("--margin-us", us, "Or in microseconds, if that is more; 0.2 by default for times on a GPU")
      ->check(CLI::Range(0.0, 1e9).description(""));
}

// These override a study's own sampling, so they have no defaults here.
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
            "And at most for an inconclusive row, with --stop precision");
  add_count("--allocations", arguments.allocations, 1, 1000, "How often a process sets a row up in new memory");
  add_count("--repeats", arguments.repeats, 1, 1000, "How often all of that is done, for a study of the verdicts");
  add_count("--runs-alone", arguments.runs_alone, 0, 1000, "How many processes then time each variant by itself");
  add_margin(command, arguments.margin_percent, arguments.margin_us);
  command.add_flag("--audit", arguments.audit, "Count each variant's allocations, frees and synchronisations");
}

}  // namespace lockstep::detail
