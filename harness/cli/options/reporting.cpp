// The options of `report`, `plot` and `merge`.
#include "cli/options/options.hpp"

namespace lockstep::detail {

CLI::App* add_report(CLI::App& program, report_arguments& arguments) {
  CLI::App* command = program.add_subcommand("report", "Print recorded results, and write them as one HTML page");
  command->add_option("DIR", arguments.places, "Folders of result files, or the files themselves")->required();
  command->add_option("--out", arguments.out, "The page; report.html in the first DIR by default")->type_name("FILE");
  command->add_flag("--no-report", arguments.no_report, "Write no HTML page")->excludes("--out");
  add_report_options(*command, arguments.format, arguments.shown);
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

CLI::App* add_merge(CLI::App& program, merge_arguments& arguments) {
  CLI::App* command = program.add_subcommand("merge", "Join the parts of studies that ran separately");
  command->add_option("PART", arguments.places, "Folders of result files, or the files themselves")->required();
  command->add_option("--out", arguments.out, "Where the joined files go")->type_name("DIR")->required();
  return command;
}

}  // namespace lockstep::detail
