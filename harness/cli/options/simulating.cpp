// The options of `simulate`, and those with which `study` and `tune` check a benchmark in the simulator.
#include <cstdlib>

#include "cli/options/options.hpp"

namespace lockstep::detail {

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
      ->check([](const std::string& seed) { return seed.starts_with('-') ? "a seed cannot be negative" : ""; })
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
  // --seed is random by default for timing. The simulator uses it only if it is given, so that a check is repeatable.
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

}  // namespace lockstep::detail
