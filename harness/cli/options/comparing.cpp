// The options of `compare`, `table`, `reproduce`, `sass` and `ab`.
#include <array>
#include <random>

#include "cli/options/options.hpp"

namespace lockstep::detail {
namespace {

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

CLI::Validator any_count() { return CLI::Range(0, 1'000'000'000).description(""); }

void add_diff_options(CLI::App& command, sass::render_options& shown) {
  command.add_flag("--all", shown.lists_all, "List every kernel, also those that are identical");
  command.add_option("--details", shown.details, "How many kernels get a diff")
      ->check(any_count())
      ->capture_default_str();
  command.add_option("--diff-lines", shown.diff_lines, "The most lines of each")
      ->check(any_count())
      ->capture_default_str();
}

}  // namespace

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

CLI::App* add_sass(CLI::App& program, sass_arguments& arguments) {
  CLI::App* command = program.add_subcommand("sass", "Compare the machine code of two binaries, kernel by kernel");
  sass::render_options& shown = arguments.shown;
  command->add_option("REF", arguments.ref, "A cubin, object, library, program or cuobjdump listing")->required();
  command->add_option("CMP", arguments.cmp, "Another")->required();
  command->add_option("--arch", arguments.architectures, "Such as sm_90,sm_120; both must have them. All by default")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_option("--filter", arguments.filter, "Keep the kernels whose names match")->type_name("REGEX");
  add_format(*command, arguments.format);
  add_diff_options(*command, shown);
  command->add_option("--block-size", shown.launch.block_size, "For occupancy; the launch bound or 256 by default")
      ->check(CLI::Range(1, 1024).description(""));
  command->add_option("--dynamic-shared", shown.launch.dynamic_shared_bytes, "Bytes for each block, for occupancy")
      ->check(any_count());
  command->footer("Exit status: 0 every kernel is identical, 1 some are not, 2 an error.");
  return command;
}

CLI::App* add_ab(CLI::App& program, ab_arguments& arguments) {
  CLI::App* command = program.add_subcommand("ab", "Build a benchmark twice; compare machine code, outputs and times");
  study_arguments& timing = arguments.timing;
  timing.seed = std::random_device{}();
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
  add_diff_options(*command, arguments.shown);
  add_sampling(*command, timing);
  command->add_option("--sides", timing.sides)->group("");
  command->footer(
      "Exit status: 0 nothing to flag, 1 a SLOW row, a wrong output or a case that only ref runs, 2 an error.");
  return command;
}

}  // namespace lockstep::detail
