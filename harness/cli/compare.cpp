// lockstep compare and lockstep table: the commands that judge timings taken earlier, by anyone.
#include "cli/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "compare/against.hpp"
#include "compare/comparison.hpp"
#include "compare/readers.hpp"
#include "compare/rederive.hpp"
#include "storage/json.hpp"
#include "support/files.hpp"

namespace lockstep::detail {
namespace {

// All the run's numbers. They show whether two files are copies of one run, whatever their names.
std::vector<double> figures_of(const timings& run) {
  std::vector<double> figures;
  for (const timed_row& row : run.rows) {
    for (const estimate& one : row.runs) figures.insert(figures.end(), {one.value, one.variance});
  }
  return figures;
}

timings read_side(const std::vector<std::string>& files, const reading_options& options) {
  timings side;
  std::string gpus;
  std::map<std::vector<double>, std::string> seen;
  for (auto file = files.begin(); file != files.end(); ++file) {
    timings run = read_timings(*file, options);
    // A copy would look like a repeat with no run-to-run variation, and make the interval too narrow.
    if (const auto [earlier, is_new] = seen.emplace(figures_of(run), *file); !is_new && !earlier->first.empty()) {
      throw std::runtime_error(
          fmt::format("{}: it is given twice on one side, first as {}, and a repeat must be a run "
                      "of its own",
                      *file, earlier->second));
    }
    if (file != files.begin() && gpus_of(run) != gpus) {
      throw std::runtime_error(fmt::format("{}: it ran on {}, and {} on {}", *file, gpus_of(run), files[0], gpus));
    }
    gpus = gpus_of(run);
    if (std::ranges::any_of(run.processes, [&](const std::string& one) { return side.processes.contains(one); })) {
      throw std::runtime_error(*file +
                               ": it shares a process with a file before it, and a repeat must be a run of its own");
    }
    try {
      add_run(side, std::move(run));
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(*file + ": " + error.what());
    }
  }
  return side;
}

axis_values assignments(const std::vector<std::string>& words, const char* option) {
  axis_values pairs;
  for (const std::string& word : words) {
    const std::size_t sign = word.find('=');
    if (sign == std::string::npos) throw std::runtime_error(fmt::format("{} {}: it has no '='", option, word));
    pairs.push_back({word.substr(0, sign), word.substr(sign + 1)});
  }
  return pairs;
}

measured_set read_measurement(const table_arguments& arguments) {
  const std::vector<std::string>& files = arguments.against;
  if (files.size() == 2 && arguments.variants.empty()) {
    timings reference = read_timings(files[0], {});
    timings compared = read_timings(files[1], {});
    if (figures_of(reference) == figures_of(compared)) {
      throw std::runtime_error(
          fmt::format("{}: it holds the same run as {}, and a run is always the same as itself", files[1], files[0]));
    }
    align_names(reference, compared, {});
    return measured_in(std::move(reference), std::move(compared));
  }
  if (files.size() != 1) throw std::runtime_error("--against takes one file, or two files without --variants");
  return parse_file(files[0], [&](std::string_view text) {
    const json_node root = parse_json(text);
    return root.find("benchmarks") ? measured_in(timings_from(root, files[0], {})) : measured_in(result_from(root));
  });
}

}  // namespace

matching matching_of(const matching_arguments& arguments) {
  matching names{.where = assignments(arguments.where, "--where")};
  for (const auto& [theirs, ours] : assignments(arguments.map, "--map")) names.renamed[theirs] = ours;
  return names;
}

table_options table_options_of(const column_arguments& arguments) {
  table_options reading{arguments.values, arguments.variant_column, unit_named(arguments.unit)};
  if (!arguments.unit.empty() && !reading.in) {
    throw std::runtime_error(
        fmt::format("--unit {}: it is none such as us, GB/s, TFLOP/s, %, speed-up or slowdown", arguments.unit));
  }
  return reading;
}

int show_listing(const listing& shown, const std::string& format) {
  print_output(to_text(shown, format));
  return shown.flagged ? exit_flagged : exit_nothing_to_flag;
}

int run_compare(const compare_arguments& arguments) {
  std::vector<std::string> reference = arguments.reference;
  std::vector<std::string> compared = arguments.compared;
  if (arguments.files.size() == 2 && reference.empty() && compared.empty()) {
    reference = {arguments.files[0]};
    compared = {arguments.files[1]};
  } else if (!arguments.files.empty() || reference.empty() || compared.empty()) {
    throw std::runtime_error("compare takes two files, REF and CMP, or repeated runs as --ref A B C --cmp D E F");
  }
  const rule judge = arguments.rule == "lockstep"  ? rule::lockstep
                     : arguments.rule == "nvbench" ? rule::nvbench
                                                   : rule::nvbench_robust;
  margin_options margin{.share = arguments.margin_percent / 100};
  if (arguments.margin_us >= 0) margin.us = arguments.margin_us;
  if (judge != rule::lockstep &&
      (reference.size() + compared.size() > 2 || margin.us || margin.share != margin_options{}.share)) {
    throw std::runtime_error(fmt::format("--rule {} takes one file a side, and no margin", arguments.rule));
  }
  const reading_options options{flush_named(arguments.cache), judge == rule::nvbench_robust};
  timings first = read_side(reference, options);
  timings second = read_side(compared, options);
  align_names(first, second, matching_of(arguments.names));
  return show_listing(compare(first, second, judge, margin), arguments.format);
}

int run_table(const table_arguments& arguments) {
  table_options reading = table_options_of(arguments.columns);
  const auto read_tables = [&] {
    return parse_file(arguments.file, [&](std::string_view text) { return read_published(text, reading); });
  };
  if (arguments.against.empty()) return show_listing(check_table(read_tables()), arguments.format);

  const against_options options{matching_of(arguments.names), arguments.variants, arguments.absolute};
  const measured_set measured = read_measurement(arguments);
  describe_measurement(measured, options, reading);
  return show_listing(judge_table(read_tables(), measured, options), arguments.format);
}

}  // namespace lockstep::detail
