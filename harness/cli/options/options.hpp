// The command line's options. CLI11 parses them into the arguments, which must outlive it.
#pragma once

#include <CLI/CLI.hpp>

#include <string>

#include "cli/ab.hpp"
#include "cli/commands.hpp"
#include "cli/plot.hpp"
#include "cli/reproduce.hpp"
#include "cli/sass.hpp"
#include "cli/simulate.hpp"
#include "cli/tune.hpp"

namespace lockstep::detail {

// Each adds a command to the program, and returns it.
CLI::App* add_study(CLI::App& program, study_arguments& arguments);
CLI::App* add_report(CLI::App& program, report_arguments& arguments);
CLI::App* add_merge(CLI::App& program, merge_arguments& arguments);
CLI::App* add_plot(CLI::App& program, plot_arguments& arguments);
CLI::App* add_tune(CLI::App& program, tune_arguments& arguments);
CLI::App* add_sass(CLI::App& program, sass_arguments& arguments);
CLI::App* add_ab(CLI::App& program, ab_arguments& arguments);
CLI::App* add_compare(CLI::App& program, compare_arguments& arguments);
CLI::App* add_table(CLI::App& program, table_arguments& arguments);
CLI::App* add_reproduce(CLI::App& program, reproduce_arguments& arguments);
CLI::App* add_case(CLI::App& program, case_arguments& arguments);
CLI::App* add_simulate(CLI::App& program, simulate_arguments& arguments);

// Each adds a group of options to a command.
void add_format(CLI::App& command, std::string& format);
void add_report_options(CLI::App& command, std::string& format, report_options& shown);
void add_margin(CLI::App& command, double& percent, double& us);
void add_sampling(CLI::App& command, study_arguments& arguments);
void add_checking(CLI::App& command, checking_arguments& arguments);

}  // namespace lockstep::detail
