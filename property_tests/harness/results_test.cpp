// Result files, merging, and the text made from them.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <future>
#include <map>
#include <stdexcept>
#include <utility>

#include "report/answer.hpp"
#include "report/summary.hpp"
#include "report/text.hpp"
#include "samples.hpp"
#include "storage/json.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace lockstep::test {
namespace {

using namespace detail;

std::string refusal(auto action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

std::string small_file() {
  result contents = empty_result();
  add_row(contents, "I32", {{10, 5}});
  return to_json(contents);
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

RC_GTEST_PROP(result_file, reads_back_what_was_written, ()) {
  const result contents = random_result();
  const bool same = result_from_json(to_json(contents)) == contents;
  RC_ASSERT(same);
}

RC_GTEST_PROP(result_file, is_refused_when_cut_short, ()) {
  const std::string text = to_json(random_result());
  const std::string cut = text.substr(0, pick(0, static_cast<int>(text.size()) - 2));
  RC_ASSERT_THROWS_AS(result_from_json(cut), std::invalid_argument);
}

RC_GTEST_PROP(result_file, when_damaged_is_refused_or_can_be_shown, ()) {
  std::string text = to_json(random_result());
  const std::string damage = "09-e.\"x[]{},";
  text[pick(0, static_cast<int>(text.size()) - 1)] = damage[pick(0, static_cast<int>(damage.size()) - 1)];
  std::vector<result> read;
  if (refusal([&] { read.push_back(result_from_json(text)); }) != "accepted") return;
  RC_ASSERT(!(to_markdown(read) + to_csv(read) + summary_json(read)).empty());
}

TEST(result_file, names_the_place_and_the_cause) {
  const std::string good = small_file();
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it is empty"},
      {"a,b\n1,2\n", "it is not JSON"},
      {R"({"benchmarks": []})", "it is not a result file"},
      {std::string(200'000, '[') + std::string(200'000, ']'), "it is nested more than 64 levels deep"},
      {edited(good, "\"version\":1", "\"version\":2"), "it is version 2, and this program reads 1"},
      {edited(good, "\"gpu\":", "\"card\":"), "platform.gpu is missing"},
      {edited(good, "\"items\":1", "\"items\":\"1\""), "rows[0].items should be a whole number"},
      {edited(good, "\"seed\":2", "\"seed\":4294967296"), "runs[1].seed should be a whole number"},
      {edited(good, "\"run\":0", "\"run\":3"), "rows[0]: there is no run 3"},
      {edited(good, "\"least\":4968", "\"least\":0"), "has a time of 0"},
      {edited(good, "\"step\":8", "\"step\":9000000000000000000"), "ours.ns.clean should be times of at most"},
      {edited(good, "\"ours\":{", "\"mine\":{"), "rows[0]: the study has no variant \"mine\""},
      {edited(good, "\"host_ns\":2500", "\"outcome\":\"wrong\""), "a variant that was not timed has samples"},
      {edited(good, "[\"I32\",\"0\"]", "[\"I32\"]"), "one value for each axis"},
      {edited(good, "\"duel\"", "\"../duel\""), "a study's name is made of"},
  };
  for (const auto& bad : cases) {
    const std::string message = refusal([&] { result_from_json(bad.first); });
    EXPECT_NE(message.find(bad.second), std::string::npos) << message << "\nshould say: " << bad.second;
  }
}

TEST(result_file, may_gain_fields_and_a_byte_order_mark) {
  const std::string newer = edited(small_file(), "\"run\":0", R"("run":0,"weather":[1,{"a":2}])");
  EXPECT_TRUE(result_from_json("\xEF\xBB\xBF" + newer) == result_from_json(small_file()));
}

// Each row's measurements, in a form that does not depend on the order of the runs.
std::vector<std::map<std::uint32_t, measurement>> by_seed(const result& contents) {
  std::vector<std::map<std::uint32_t, measurement>> rows;
  for (const row_result& row : contents.rows) {
    rows.emplace_back();
    for (measurement taken : row.measurements) {
      const std::uint32_t seed = contents.runs.at(std::exchange(taken.run, 0)).seed;
      RC_ASSERT(rows.back().emplace(seed, taken).second);
    }
  }
  return rows;
}

RC_GTEST_PROP(merge, joins_parts_that_overlap_into_the_whole, ()) {
  const result whole = random_result();
  result first = whole;
  result second = whole;
  std::ranges::reverse(second.runs);
  for (std::size_t i = 0; i < whole.rows.size(); ++i) {
    first.rows[i].measurements.clear();
    second.rows[i].measurements.clear();
    for (measurement taken : whole.rows[i].measurements) {
      const int holders = pick(1, 3);
      if ((holders & 1) != 0) first.rows[i].measurements.push_back(taken);
      taken.run = whole.runs.size() - 1 - taken.run;
      if ((holders & 2) != 0) second.rows[i].measurements.push_back(taken);
    }
  }
  merge_into(first, second);
  const bool same = first.runs == whole.runs && by_seed(first) == by_seed(whole);
  RC_ASSERT(same);
}

TEST(merge, refuses_parts_that_differ) {
  const auto refusal_after = [](auto change) {
    result whole = empty_result();
    result part = whole;
    change(part);
    return refusal([&] { merge_into(whole, part); });
  };
  EXPECT_EQ(refusal_after([](result& part) { part.measured_on.commit = "fe"; }),
            R"(the commit differs: "0123abcd" and "fe")");
  EXPECT_EQ(refusal_after([](result& part) { part.measured_on.gpu = "B"; }), R"(the GPU differs: "A GPU" and "B")");
  EXPECT_NE(refusal_after([](result& part) { part.measured_on.multiprocessors = 16; }), "accepted");
  EXPECT_EQ(refusal_after([](result& part) { add_row(part, "I8", {}); }), "the study's description or rows differ");
}

RC_GTEST_PROP(markdown, shows_any_text_as_it_is, ()) {
  const std::string text = awkward_text();
  const std::string escaped = markdown_text(text);
  std::string rendered;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    if (escaped[i] == '\\') {
      ++i;
    } else {
      RC_ASSERT(std::string_view("|<>&`*[]~$\n\r\x1b").find(escaped[i]) == std::string_view::npos);
    }
    rendered += escaped.at(i);
  }
  RC_ASSERT(rendered == printable(text));
}

TEST(markdown, keeps_emphasis_and_lists_out_of_names) {
  EXPECT_EQ(markdown_text("run_to_run _a_"), R"(run_to_run \_a\_)");
  std::vector<result> results{empty_result()};
  results[0].study.notes = {"    1. code", "- item"};
  EXPECT_NE(to_markdown(results).find("\n1\\. code\n\n\\- item\n"), std::string::npos);
}

TEST(csv, quotes_separators_and_disarms_formulas) {
  EXPECT_EQ(csv_field("I32"), "I32");
  EXPECT_EQ(csv_field("a,\"b\"\nc"), R"("a,""b"" c")");
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", " =1"})
    EXPECT_EQ(csv_field(formula), "'" + formula);
}

TEST(tables, show_no_time_for_a_wrong_output) {
  std::vector<result> results{empty_result()};
  add_row(results[0], "I32", {{10, 5}, {10, 5}});
  EXPECT_FALSE(flagged(results[0]));
  EXPECT_EQ(tables(results[0])[0].lines[0], (std::vector<std::string>{"I32", "0", "10.00", "5.00", "2.000", "2.000"}));

  results[0].rows[0].measurements[1].variants["ours"] = {.result = outcome::wrong, .reason = "7, not 8"};
  EXPECT_TRUE(flagged(results[0]));
  EXPECT_EQ(tables(results[0])[0].lines[0], (std::vector<std::string>{"I32", "0", "10.00", "wrong", "-", "-"}));
  EXPECT_NE(to_csv(results).find(",ours,median_us,nvbench,,\"wrong: 7, not 8\"\n"), std::string::npos);
}

TEST(headline, counts_only_the_rows_that_the_study_names) {
  result contents = empty_result();
  contents.study.mean_over = {{"Type", {"I32"}}};
  add_row(contents, "hostile", {{1, 2}, {1, 2}, {1, 2}});
  EXPECT_DOUBLE_EQ(headline(contents)->mean, 0.5) << "with none of those rows, all count";

  add_row(contents, "I32", {{8, 1}, {8, 1}, {8, 1}});
  add_row(contents, "I32", {{2, 1}, {2, 1}, {2, 1}});
  contents = result_from_json(to_json(contents));
  EXPECT_NEAR(headline(contents)->mean, 4, 1e-9);
  const std::string said = overview(contents).at(0);
  EXPECT_TRUE(contains(said, "over 2 rows. It is faster on every row.")) << said;
  EXPECT_TRUE(said.ends_with("the 1 row that the study leaves out, the mean is 2.00 and the lowest 0.50.")) << said;
}

TEST(tables, show_scratch_for_a_study_that_asks) {
  result contents = empty_result();
  contents.study.shows_scratch = true;
  add_row(contents, "I32", {{10, 5}}).measurements[0].variants["theirs"].scratch_bytes = 4096;
  EXPECT_EQ(tables(result_from_json(to_json(contents)))[0].lines[0],
            (std::vector<std::string>{"I32", "0", "10.00", "5.00", "2.000", "2.000", "4096", "0"}));
}

TEST(tables, say_what_was_skipped_or_not_run) {
  result contents = empty_result();
  add_row(contents, "I128", {}).measurements = {{.skipped = "it does not fit in memory"}};
  add_row(contents, "I8", {});
  EXPECT_EQ(tables(contents)[0].lines[0],
            (std::vector<std::string>{"all", "skipped: it does not fit in memory", "1", "I128 0"}));
  EXPECT_EQ(notes(contents).back(), "Not run: 1 of the study's 2 rows.");
}

// Two tuning candidates with the same source are compiled into one file of the cache, at the same time.
TEST(files, may_be_written_by_two_threads_at_once) {
  const temporary_folder folder;
  const auto write_often = [&](char letter) {
    for (int i = 0; i < 20; ++i) write_atomically(folder.path() / "file", std::string(1000, letter));
  };
  auto other = std::async(std::launch::async, write_often, 'a');
  write_often('b');
  other.get();
  const std::string written = contents_of(folder.path() / "file");
  EXPECT_EQ(written, std::string(1000, written.at(0)));
}

}  // namespace
}  // namespace lockstep::test
