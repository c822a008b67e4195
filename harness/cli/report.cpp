// lockstep report and lockstep merge: the commands that only read result files.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/python.hpp"
#include "report/answer.hpp"
#include "report/latex.hpp"
#include "report/summary.hpp"
#include "report/text.hpp"
#include "storage/overwriting.hpp"
#include "storage/result_files.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const std::vector<std::string>& places) {
  return find_results({places.begin(), places.end()});
}

// The summary stays beside the page, for programs that want its numbers.
void write_page(const std::string& summary, const fs::path& page) {
  require_place_for_report(page);
  const fs::path summary_file = fs::path(page).replace_extension("summary.json");
  write_atomically(summary_file, summary);

  const progress bar("Drawing the report");
  if (!run_python("lockstep_plots", {fs::absolute(summary_file), fs::absolute(page)})) {
    throw std::runtime_error(page.string() + ": Python could not make the page, for the reason above");
  }
}

}  // namespace

void print_output(const std::string& text) {
  fmt::print("{}", text);
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
}

int present(std::span<const result> results, const std::string& format, const report_options& options,
            const fs::path& page, without_page otherwise) {
  const std::string summary = summary_json(results, options);
  print_output(format == "json"    ? summary
               : format == "brief" ? headline_table(results, options)
               : format == "csv"   ? to_csv(results)
               : format == "latex" ? to_latex(results, options)
                                   : to_markdown(results, options));

  const auto is_flagged = [&](const result& contents) { return flagged(contents, options); };
  const int status = std::ranges::any_of(results, is_flagged) ? exit_flagged : exit_nothing_to_flag;
  if (page.empty()) return status;
  try {
    write_page(summary, page);
    fmt::print(stderr, "\nThe report is {}\n", printable(page.string()));
  } catch (const std::runtime_error& error) {
    if (otherwise == without_page::fail) throw;
    fmt::print(stderr, "\nThe results are saved, but there is no report. {}\n", printable(error.what()));
  }
  return status;
}

int run_report(const report_arguments& arguments) {
  std::vector<result> results;
  for (const fs::path& file : files_in(arguments.places)) results.push_back(read_result(file));
  if (arguments.no_report) return present(results, arguments.format, arguments.shown, {});

  const fs::path first = arguments.places.front();
  const fs::path folder = fs::is_directory(first) ? first : first.parent_path();
  return present(results, arguments.format, arguments.shown,
                 arguments.out.empty() ? folder / "report.html" : fs::path(arguments.out));
}

int run_merge(const merge_arguments& arguments) {
  std::map<std::string, result> by_study;
  for (const fs::path& file : files_in(arguments.places)) {
    const result part = read_result(file);
    try {
      merge_into(by_study.try_emplace(part.study.name, part).first->second, part);
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(
          fmt::format("{}: cannot join the parts before it, because {}", file.string(), error.what()));
    }
  }
  for (const auto& [study, whole] : by_study) {
    const fs::path file = result_path(arguments.out, study);
    const write_lock lock(file);
    write_keeping_earlier(file, whole);
    fmt::print(stderr, "Wrote {}\n", printable(file.string()));
  }
  return exit_nothing_to_flag;
}

}  // namespace lockstep::detail
