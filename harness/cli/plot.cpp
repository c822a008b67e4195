#include "cli/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/python.hpp"
#include "report/summary.hpp"
#include "storage/overwriting.hpp"
#include "storage/result_files.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

result read_only_result(const std::string& place) {
  const std::vector<fs::path> files = find_results({place});
  if (files.size() > 1) {
    throw std::runtime_error(fmt::format("{} holds {} results, and a figure shows one. Name its file, such as {}",
                                         place, files.size(), files[0].string()));
  }
  return read_result(files[0]);
}

// Every variant's samples come from the same rounds, so any two can be compared after the fact.
void choose_comparisons(harness::study_description& study, const plot_arguments& arguments) {
  const auto require_variant = [&](const char* option, const std::string& name) {
    if (std::ranges::count(study.variants, name) > 0) return;
    throw std::runtime_error(
        fmt::format("{} {}: there is no such variant. The variants are: {}", option, name, join(study.variants, "; ")));
  };
  for (const std::string& variant : arguments.variants) require_variant("--variant", variant);
  if (!arguments.baseline.empty()) {
    require_variant("--baseline", arguments.baseline);
    if (arguments.shows != "speed-up") throw std::runtime_error("--baseline goes with --shows speed-up");
  } else if (arguments.variants.empty() && !study.comparisons.empty()) {
    return;
  }
  if (study.variants.empty()) return;

  const std::string baseline = !arguments.baseline.empty() ? arguments.baseline
                               : study.comparisons.empty() ? study.variants[0]
                                                           : study.comparisons[0].baseline;
  study.comparisons.clear();
  study.verdict_targets.clear();  // they name comparisons
  for (const std::string& variant : study.variants) {
    const bool is_wanted = arguments.variants.empty() || std::ranges::count(arguments.variants, variant) > 0;
    if (is_wanted && variant != baseline) study.comparisons.push_back({variant, baseline, variant});
  }
}

// Whether the file is a figure that this command drew. Those have "lockstep plot" in their metadata. A paper that
// includes such a figure has that text too, so the file's first bytes are compared as well.
bool is_earlier_figure(const fs::path& file, std::string_view drawn) {
  const std::string earlier = contents_of(file);
  const std::size_t fixed_start = drawn.starts_with("\x89PNG") ? 16 : 40;
  return earlier.empty() ||
         (earlier.starts_with(drawn.substr(0, fixed_start)) && earlier.find("lockstep plot") != std::string::npos);
}

}  // namespace

int run_plot(const plot_arguments& arguments) {
  const fs::path out = arguments.out;
  if (fs::exists(out) && !fs::is_regular_file(out)) throw std::runtime_error(arguments.out + ": it is not a file");
  result contents = read_only_result(arguments.result);
  choose_comparisons(contents.study, arguments);

  const temporary_folder folder;
  const fs::path summary = folder.path() / "summary.json";
  const fs::path draft = folder.path() / ("figure" + out.extension().string());
  write_atomically(summary, summary_json({&contents, 1}));
  std::vector<std::string> request{summary,
                                   draft,
                                   "--shows=" + arguments.shows,
                                   "--x=" + arguments.x_axis,
                                   "--cache=" + arguments.cache,
                                   "--width=" + arguments.width,
                                   "--height=" + arguments.height};
  for (const std::string& condition : arguments.where) request.push_back("--where=" + condition);
  for (const std::string& variant : arguments.variants) request.push_back("--variant=" + variant);
  const bool is_whole = run_python("lockstep_plots.plot", request);
  if (!fs::exists(draft)) return exit_error;  // Python has said why

  const std::string drawn = contents_of(draft);
  if (fs::exists(out) && !is_earlier_figure(out, drawn)) keep_earlier(out);
  write_atomically(out, drawn);
  fmt::print(stderr, "The figure is {}\n", printable(arguments.out));
  return is_whole ? exit_nothing_to_flag : exit_flagged;
}

}  // namespace lockstep::detail
