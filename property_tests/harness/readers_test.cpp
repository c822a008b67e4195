// The readers of other programs' files and of pasted tables, on random and on damaged input.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "compare/comparison.hpp"
#include "compare/readers.hpp"
#include "compare/rederive.hpp"
#include "samples.hpp"
#include "storage/json.hpp"
#include "storage/json_text.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace lockstep::test {
namespace {

using namespace detail;

std::string nvbench_file(const char* name) { return read_file(fmt::format("{}/nvbench-h200/{}", TEST_FOLDER, name)); }

std::string google_file(const std::string& name, double ns) {
  return fmt::format(
      R"({{"context":{{}},"benchmarks":[{{"name":{},"real_time":{},"cpu_time":NaN,"time_unit":"ns"}}]}})",
      json_string(name), ns);
}

std::string damaged(std::string text) {
  static const std::vector<std::string> pieces{"",  "0", "-",     "e99", ".",   "\"",   "[",  "]",    "{", "}",
                                               ",", "|", "\x1b[", "\n",  "inf", "null", "\\", "\xff", "%"};
  for (int left = pick(1, 3); left > 0; --left) {
    text.replace(pick(0, static_cast<int>(text.size()) - 1), pick(0, 3),
                 pieces[pick(0, static_cast<int>(pieces.size()) - 1)]);
  }
  return text;
}

// A refusal is fine. Anything else that is thrown fails the property, and so does output that is not JSON.
void show_or_refuse(auto make_listing) {
  listing shown;
  try {
    shown = make_listing();
  } catch (const std::invalid_argument&) {
    return;
  }
  RC_ASSERT(parse_json(to_text(shown, "json")).list("rows").size() == shown.records.size());
  RC_ASSERT(to_text(shown, "markdown").find('\x1b') == std::string::npos);
}

RC_GTEST_PROP(timing_files, when_damaged_are_refused_or_can_be_compared, ()) {
  const std::string whole = pick(0, 1) == 0 ? nvbench_file("deferred.json") : google_file("a", 5);
  const std::string text = damaged(whole);
  show_or_refuse([&] {
    timings side = timings_from_json(text, "", {});
    add_run(side, timings_from_json(whole, "", {}));
    const bool is_timed = std::ranges::any_of(side.rows, [](const timed_row& row) { return !row.runs.empty(); });
    return is_timed ? compare(side, side, static_cast<rule>(pick(0, 2)), {}) : listing{};
  });
}

RC_GTEST_PROP(timing_files, are_refused_when_cut_short, ()) {
  const std::string whole = nvbench_file("deferred.json");
  RC_ASSERT_THROWS_AS(timings_from_json(whole.substr(0, pick(0, static_cast<int>(whole.size()) - 2)), "", {}),
                      std::invalid_argument);
}

RC_GTEST_PROP(timing_files, keep_any_name_and_time, ()) {
  const std::string name = awkward_text() + "NaN[[" + awkward_text();
  const double ns = pick(1, 1 << 30) / 16.0;
  const timed_row row = timings_from_json(google_file(name, ns), "", {}).rows.at(0);
  RC_ASSERT(row.axes.at(0).text == name);
  RC_ASSERT(std::abs(row.summary.mean * 1000 / ns - 1) < 1e-12);
}

RC_GTEST_PROP(published_tables, when_damaged_are_refused_or_can_be_shown, ()) {
  const std::string text =
      damaged(nvbench_file(pick(0, 1) == 0 ? "run1-vs-run2.md" : "run1-vs-run2.robust.md").substr(0, 900));
  show_or_refuse([&] { return check_table(read_published(text.substr(0, text.rfind('\n')))); });
}

RC_GTEST_PROP(other_tables, when_damaged_are_refused_or_can_be_shown, ()) {
  static const std::vector<std::string> tables{
      "Kernel,N,Time (us)\n\"old, small\",8,\"1,200.5\"\nnew,8,7.5\n",
      "Times in ms\n\nKernel\t1K\t2^20\nbefore\t1,5\t2,5 +- 0,1\nafter\t1,2\tn/a\n",
      "Benchmark Time CPU Iterations\n---\nf<int>/n:8/4_mean 3 ns 3 ns 5\nf<int>/n:8/4_stddev 1 ns 1 ns 5\n",
      ("\\begin{table}\\caption{GB/s}\\begin{tabular}{lrr}\\toprule N & \\multicolumn{2}{c}{Rate} \\\\\n"
       " & \\textbf{a} & b \\\\[1ex] \\cmidrule(r){1-2} \\multirow{1}{*}{$2^{4}$} & 1.5 & 2.5 % x\n\\end{tabular}"),
      "<table><tr><th>N<th colspan=2>ms</tr>\n<tr><td><td>a<td>b</tr><tr><td>2<sup>4</sup></td><td>1.5<td>2.5</table>"};
  const std::string text = damaged(tables[pick(0, static_cast<int>(tables.size()) - 1)]);
  show_or_refuse([&] { return check_table(read_published(text)); });
}

// The rule decides on exact figures, often close to the noise. The table has them rounded, in any unit.
RC_GTEST_PROP(published_tables, agree_with_whatever_was_rounded_into_them, ()) {
  const run_summary reference{.mean = std::exp(pick(0, 9000) / 1000.0), .noise = pick(1, 50000) * 1e-6};
  const double change = *reference.noise * (pick(0, 1) == 0 ? pick(-3000, 3000) / 1000.0 : 1 + pick(-99, 99) * 1e-5);
  const run_summary compared{.mean = reference.mean * (1 + change), .noise = *reference.noise * pick(1, 2)};
  const verdict said = nvbench_rule(reference, compared).said;

  const auto time = [](double us) {
    const int unit = pick(0, 2);
    return unit == 0   ? fmt::format("{:.3f} us", us)
           : unit == 1 ? fmt::format("{:.3f} ms", us / 1e3)
                       : fmt::format("{:.0f}ns", us * 1e3);
  };
  const std::string name = "a" + printable(awkward_text()) + "z";
  const std::string with_escaped_bars = replaced(name, {{"|", "\\|"}});
  const std::string text = fmt::format(
      "| T | Ref Time | Ref Noise | Cmp Time | Cmp Noise | Diff | %Diff | Status |\n"
      "| {} | {} | {:.2f}% | {} | {:.2f}% | {} | {:.2f}% | {} |",
      with_escaped_bars, time(reference.mean), 100 * *reference.noise, time(compared.mean), 100 * *compared.noise,
      time(compared.mean - reference.mean), 100 * change, name_of(said));
  const published_row row = read_published(text).rows.at(0);
  const rederived found = rederive(row);
  RC_ASSERT(row.axes.at(0).text == name);
  RC_ASSERT(found.agrees && found.said == said);
  RC_ASSERT(std::abs(std::abs(change) - *reference.noise) < 2e-4 || *reference.noise < 1e-4 ||
            found.possible.size() == 1);
}

}  // namespace
}  // namespace lockstep::test
