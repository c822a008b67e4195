// lockstep compare and lockstep table: the commands that judge timings taken earlier, by anyone.
#include <fmt/core.h>

#include <map>
#include <stdexcept>

#include "cli/commands.hpp"
#include "compare/against.hpp"
#include "compare/comparison.hpp"
#include "compare/readers.hpp"
#include "compare/rederive.hpp"
#include "results/files.hpp"
#include "results/json.hpp"

namespace lockstep::detail {
namespace {

int show(const listing& shown, const std::string& format) {
  print_output(to_text(shown, format));
  return shown.flagged ? exit_flagged : exit_nothing_to_flag;
}

// Alike only for one run, under whatever name.
std::vector<double> figures_of(const timings& run) {
  std::vector<double> figures;
  for (const timed_row& row : run.rows) {
    for (const reading& one : row.runs) figures.insert(figures.end(), {one.value, one.variance});
  }
  return figures;
}

timings read_side(const std::vector<std::string>& files, const reading_options& options) {
  timings side;
  std::string gpus;
  std::map<std::vector<double>, std::string> seen;
  for (auto file = files.begin(); file != files.end(); ++file) {
    timings run = read_timings(*file, options);
    // A copy would pass for a repeat that shows no error between runs.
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
    add_run(side, std::move(run));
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

measured_pairs read_measurement(const table_arguments& arguments) {
  const std::vector<std::string>& files = arguments.against;
  if (files.size() == 2 && arguments.variants.empty()) {
    return measured_in(read_timings(files[0], {}), read_timings(files[1], {}));
  }
  if (files.size() != 1)
    throw std::runtime_error("--against takes one lockstep result, or two files without --variants");
  return parse_file(files[0], [&](std::string_view text) {
    const json_node root = parse_json(text);
    if (root.find("benchmarks")) root.refuse("holds one side only; give both, as --against REF CMP");
    return measured_in(result_from(root), arguments.variants);
  });
}

}  // namespace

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
  const timings first = read_side(reference, options);
  return show(compare(first, read_side(compared, options), judge, margin), arguments.format);
}

int run_table(const table_arguments& arguments) {
  const std::vector<pasted_row> published = parse_file(arguments.file, read_pasted);
  if (arguments.against.empty()) return show(check_table(published), arguments.format);

  matching names{.where = assignments(arguments.where, "--where")};
  for (const auto& [theirs, ours] : assignments(arguments.map, "--map")) names.renamed[theirs] = ours;
  return show(set_beside(published, read_measurement(arguments), names), arguments.format);
}

}  // namespace lockstep::detail
