// Results for the tests: small ones with chosen times, and random ones.
#pragma once

#include <rapidcheck.h>

#include <cmath>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace lockstep::test {

// A study of "theirs" against "ours", with three processes and no rows.
inline detail::result empty_result() {
  return {.study = {.name = "duel",
                    .question = "Which is faster?",
                    .axes = {"Type", "Items"},
                    .variants = {"theirs", "ours"},
                    .comparisons = {{"speed-up", "theirs", "ours"}}},
          .measured_on = {.gpu = "A GPU", .commit = "0123abcd"},
          .runs = {{.started = "2026-01-01T00:00:00Z", .seed = 1},
                   {.started = "2026-01-01T00:00:10Z", .seed = 2},
                   {.started = "2026-01-01T00:00:20Z", .seed = 3}}};
}

// Samples with this median under both flushes, and an outlier that a mean would follow.
inline detail::variant_samples samples_around(double microseconds) {
  const std::int64_t middle = std::llround(microseconds * 1000);
  const std::vector<std::int64_t> times{middle * 50, middle - 32, middle};
  return {.host_ns = 2500, .ns = {{"nvbench", times}, {"clean", times}}};
}

struct duel {
  double theirs_us;
  double ours_us;
};

// Adds a row that one process measured for each duel.
inline detail::row_result& add_row(detail::result& contents, const std::string& type, const std::vector<duel>& duels) {
  const std::size_t index = contents.rows.size();
  detail::row_result& row = contents.rows.emplace_back();
  row.description = {.values = {type, std::to_string(index)}, .items = static_cast<std::int64_t>(index) + 1};
  for (const auto& [theirs, ours] : duels) {
    row.measurements.push_back({.run = row.measurements.size(),
                                .variants = {{"theirs", samples_around(theirs)}, {"ours", samples_around(ours)}}});
  }
  return row;
}

// The rest may only be called inside a property.

inline int pick(int least, int most) { return *rc::gen::resize(100, rc::gen::inRange(least, most + 1)); }

// Valid UTF-8, rich in what means something to JSON, Markdown, CSV, HTML or a terminal.
inline std::string awkward_text() {
  static const std::vector<std::string> pieces{"a", "7",  " ", "\"", "\\", "|",  ",", ";", "\n",  "\r", "\t",
                                               "<", ">",  "&", "`",  "*",  "_",  "[", "]", "=",   "+",  "-",
                                               "@", "{}", "#", "$",  "µ",  "🔴", "'", "~", "\x1b"};
  std::string text;
  for (int left = pick(0, 8); left > 0; --left) text += pieces[pick(0, static_cast<int>(pieces.size()) - 1)];
  return text;
}

inline detail::variant_samples random_samples() {
  if (pick(0, 5) == 0) return {.result = static_cast<detail::outcome>(pick(1, 3)), .reason = awkward_text()};
  detail::variant_samples samples{.host_ns = pick(0, 9000)};
  const std::int64_t step = pick(0, 1) == 0 ? 32 : pick(1, 1 << 30);
  for (const char* mode : {"nvbench", "clean"}) {
    for (int left = pick(0, 5); left > 0; --left) samples.ns[mode].push_back(7 + step * pick(0, 5000));
  }
  return samples;
}

inline detail::result random_result() {
  detail::result contents = empty_result();
  contents.study.question = awkward_text();
  contents.study.notes = {awkward_text()};
  contents.study.answer_by = pick(0, 1) == 0 ? "" : "Type";
  contents.study.targets = {{.name = awkward_text(), .baseline = "theirs", .contender = "ours", .mean = 1.1},
                            {.baseline = "ours", .contender = "theirs", .where = {{"Items", {"1"}}}, .extra_us = 0.8}};
  contents.study.figures = {{.title = awkward_text(), .shows = harness::quantity::ratio, .panels = {"Type"}}};
  contents.study.margin.us = pick(0, 4) / 10.0;
  contents.study.flags_slow_rows = pick(0, 1) == 0;
  contents.study.allocation_free = {"ours"};
  contents.study.verdict_targets = {{.comparison = "speed-up", .counted = {harness::verdict::slow}, .most = 0.5}};
  contents.runs[2].repeat = pick(0, 1);
  contents.runs[2].seconds = pick(0, 9) / 4.0;
  contents.measured_on.libraries = {{awkward_text(), awkward_text()}};
  for (int rows = pick(0, 4); rows > 0; --rows) {
    detail::row_result& row = add_row(contents, awkward_text(), {});
    if (pick(0, 1) == 0) row.description.published_us["theirs"] = pick(1, 99999) / 1000.0;
    for (std::size_t process = 0; process < contents.runs.size(); ++process) {
      if (pick(0, 4) == 0) continue;
      detail::measurement& taken = row.measurements.emplace_back();
      taken.run = process;
      if (pick(0, 6) == 0) taken.skipped = "because " + awkward_text();
      if (taken.skipped.empty()) taken.variants = {{"theirs", random_samples()}, {"ours", random_samples()}};
      taken.clock_drops = pick(0, 2);
    }
    if (pick(0, 1) == 0)
      row.audits["ours"] = {.steady = {.frees = pick(0, 9), .functions = {awkward_text()}}, .steady_launches = 8};
    for (const char* variant : {"theirs", "ours"}) {
      if (pick(0, 1) == 0)
        row.alone.push_back({.run = 1, .variants = {{variant, random_samples()}}, .clock_mhz = 1980});
    }
  }
  return contents;
}

}  // namespace lockstep::test
