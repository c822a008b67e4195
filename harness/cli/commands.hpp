// The program's commands. Each returns its exit status, and throws to report an error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/checking_arguments.hpp"
#include "model/result.hpp"
#include "report/options.hpp"

namespace lockstep::detail {

inline constexpr int exit_nothing_to_flag = 0;
inline constexpr int exit_flagged = 1;
inline constexpr int exit_error = 2;

// In the order of harness::stopping.
inline const std::vector<std::string> stopping_names{"time", "precision", "count", "entropy"};

struct study_arguments {
  std::vector<std::string> names;
  bool list = false;
  bool quick = false;
  bool resume = false;
  bool no_report = false;
  report_options shown;
  std::string filter;
  std::string out = "results";
  std::string format = "markdown";
  std::uint32_t seed = 0;
  double time_limit = 1e9;
  std::vector<std::string> benchmark_flags;
  checking_arguments checking;

  // These override the study's own sampling and margin. An empty or negative value means that the option was not given.
  std::vector<std::string> caches;
  std::string stop;
  double seconds_per_row = -1;
  int samples = -1;
  int processes = -1;
  int most_processes = -1;
  int allocations = -1;
  int repeats = -1;
  int runs_alone = -1;
  double margin_percent = -1;
  double margin_us = -1;
  bool audit = false;

  // Hidden options, which the command passes to its measuring processes.
  std::size_t process_number = 0;
  std::vector<std::size_t> rows;
  std::size_t repeat = 0;
  std::string alone;
  std::string sides;  // the build folder of `ab`, whose benchmarks then replace the studies
};

struct report_arguments {
  std::vector<std::string> places;
  std::string out;
  bool no_report = false;
  std::string format = "markdown";
  report_options shown;
};

struct merge_arguments {
  std::vector<std::string> places;
  std::string out;
};

struct matching_arguments {
  std::vector<std::string> map;
  std::vector<std::string> where;
};

// What a published table's columns mean.
struct column_arguments {
  std::vector<std::string> values;
  std::string variant_column;
  std::string unit;
};

struct compare_arguments {
  std::vector<std::string> files;  // REF and CMP
  std::vector<std::string> reference;
  std::vector<std::string> compared;
  matching_arguments names;
  std::string rule = "lockstep";
  std::string cache = "nvbench";
  double margin_percent = 100 * harness::margin{}.share;
  double margin_us = -1;  // negative for the default
  std::string format = "markdown";
};

struct table_arguments {
  std::string file;
  column_arguments columns;
  bool absolute = false;
  std::vector<std::string> against;
  std::vector<std::string> variants;
  matching_arguments names;
  std::string format = "markdown";
};

int run_compare(const compare_arguments& arguments);
int run_table(const table_arguments& arguments);
int run_study(const study_arguments& arguments);
int run_report(const report_arguments& arguments);
int run_merge(const merge_arguments& arguments);

// Runs the studies as `study` does, but prints no tables.
std::vector<result> measure_studies(const study_arguments& arguments);

// Throws if standard output cannot be written.
void print_output(const std::string& text);

// What to do if Python cannot make the HTML page. `study` goes on, since its results are saved.
enum class without_page { fail, go_on };

// Prints the tables, writes the page unless its path is empty, and says where it is.
int present(std::span<const result> results, const std::string& format, const report_options& options,
            const std::filesystem::path& page, without_page otherwise = without_page::fail);

}  // namespace lockstep::detail
