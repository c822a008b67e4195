#include "tuning/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "report/latex.hpp"
#include "report/listing.hpp"
#include "report/numbers.hpp"
#include "report/text.hpp"
#include "statistics/medians.hpp"
#include "statistics/paired.hpp"
#include "support/strings.hpp"
#include "tuning/macros.hpp"
#include "tuning/successive_halving.hpp"

namespace lockstep::detail {
namespace {

using row_verdicts = std::vector<std::optional<row_verdict>>;

// A file has candidates, where a primitive has policies.
std::string noun_of(const tuning& contents) { return contents.source ? "Candidate" : "Policy"; }

std::string flags_of(const std::string& candidate) { return join(macro_flags(candidate), " "); }

std::string candidate_words(const std::string& candidate) {
  return candidate == default_policy ? "the file's defaults" : candidate;
}

row_verdicts confirmed(const tuning& contents, const std::string& policy) {
  return paired_verdicts(contents.confirmation, {.baseline = baseline_of(contents), .contender = policy},
                         contents.cache);
}

// The winner over all sizes, once each size has confirmed it.
std::optional<std::string> confirmed_winner(const tuning& contents) {
  return next_batch(contents, 1) ? std::nullopt : winner(contents, std::nullopt);
}

std::size_t rounds_of(const row_result& row, const std::string& policy, flush cache) {
  std::size_t rounds = 0;
  for (const measurement& batch : row.measurements) {
    if (const auto* times = samples_of(batch, policy, cache)) rounds += times->size();
  }
  return rounds;
}

// What the confirmation says of a policy over all rows.
struct confirmed_gain {
  double mean = 1;
  std::size_t rows = 0;
  bool is_worth_using = false;
  bool loses_somewhere = false;
};

confirmed_gain gain_of(const tuning& contents, const std::string& policy) {
  std::vector<double> speed_ups;
  std::map<verdict, std::size_t> said;
  for (const std::optional<row_verdict>& one : confirmed(contents, policy)) {
    if (!one) continue;
    speed_ups.push_back(1 / one->ratio);
    ++said[one->said];
  }
  const double mean = geometric_mean(speed_ups).value_or(1);
  return {mean, speed_ups.size(), mean > 1 + contents.confirmation.study.margin.share && said[verdict::fast] > 0,
          said[verdict::slow] > 0};
}

std::string advice_on_primitive(const tuning& contents, const std::string& best) {
  const confirmed_gain gain = gain_of(contents, best);
  const char* lead_in = "Keep the default.";
  if (gain.is_worth_using) {
    lead_in = gain.loses_somewhere ? "The selector below gains on the whole, but not at every size."
                                   : "Use the selector below.";
  } else if (contents.most_scratch >= 0) {
    lead_in = "Keep the default, unless its scratch is too large.";
  }
  return fmt::format("{} The best other policy, {}, runs at {:.3f} times the default's speed on fresh data ({}).",
                     lead_in, best, gain.mean,
                     gain.rows == 1 ? "1 size" : fmt::format("the mean of {} sizes", gain.rows));
}

std::string instruction_for(const std::string& candidate) {
  return candidate == default_policy ? "Keep the file's defaults." : "Build with " + flags_of(candidate) + ".";
}

std::string advice_on_file(const tuning& contents, const std::string& best) {
  const confirmed_gain gain = gain_of(contents, best);
  const std::string speed = fmt::format("runs at {:.3f} times the speed of {} in fresh processes ({})", gain.mean,
                                        candidate_words(baseline_of(contents)),
                                        gain.rows == 1 ? "1 row" : fmt::format("the mean of {} rows", gain.rows));
  if (gain.is_worth_using)
    return fmt::format("{} That {}{}.", instruction_for(best), speed,
                       gain.loses_somewhere ? ", but loses on some rows" : "");
  return fmt::format("{} The best other candidate, {}, {}.", instruction_for(baseline_of(contents)), best, speed);
}

std::string advice(const tuning& contents, const std::string& best) {
  return contents.source ? advice_on_file(contents, best) : advice_on_primitive(contents, best);
}

table winners_table(const tuning& contents, const std::string& best) {
  const std::string& baseline = baseline_of(contents);
  const std::string noun = noun_of(contents), other = baseline == default_policy ? "Default" : baseline;
  table winners{.title = contents.source ? "In fresh processes" : "On fresh data",
                .header = contents.search.study.axes};
  winners.header.insert(winners.header.end(), {"Best", noun, other + ", us", noun + ", us", "Speed-up", "95% interval",
                                               "Verdict", other + "'s scratch", noun + "'s scratch"});
  for (std::size_t i = 0; i < contents.confirmation.rows.size(); ++i) {
    const row_result& row = contents.confirmation.rows[i];
    const auto add = [&](const char* where, const std::string& policy) {
      const std::optional<row_verdict> found = confirmed(contents, policy)[i];
      if (!found) return;
      std::vector<std::string>& line = winners.lines.emplace_back(row.description.values);
      line.insert(line.end(),
                  {where, policy, time_text(median_us(row, baseline, contents.cache)),
                   time_text(median_us(row, policy, contents.cache)), ratio_text(1 / found->ratio),
                   ratio_text(1 / found->high) + " to " + ratio_text(1 / found->low), name_of(found->said),
                   std::to_string(scratch_bytes(row, baseline)), std::to_string(scratch_bytes(row, policy))});
    };
    add("overall", best);
    if (const std::string here = winner(contents, i).value_or(best); here != best)
      add(contents.source ? "on this row" : "at this size", here);
  }
  return winners;
}

// By policy.
std::map<std::string, double> searched_speed_ups(const tuning& contents, objective goal) {
  std::map<std::string, double> speed_ups{{baseline_of(contents), 1}};
  for (const ranked_policy& place : ranking(contents, goal)) speed_ups[place.policy] = std::exp(-place.change);
  return speed_ups;
}

table search_table(const tuning& contents, std::size_t top) {
  std::vector<ranked_policy> leaders = ranking(contents, std::nullopt);
  table search{.title = fmt::format("Speed-ups in the search: the first {} of {}", std::min(top, leaders.size()),
                                    contents.source ? count_of(leaders.size(), "candidate", "candidates")
                                                    : count_of(leaders.size(), "policy", "policies")),
               .header = {noun_of(contents), "Mean"}};
  leaders.resize(std::min(top, leaders.size()));
  for (const ranked_policy& place : leaders)
    search.lines.push_back({place.policy, ratio_text(std::exp(-place.change))});
  for (std::size_t i = 0; i < contents.search.rows.size(); ++i) {
    search.header.push_back(join(contents.search.rows[i].description.values, " "));
    const std::map<std::string, double> speed_ups = searched_speed_ups(contents, i);
    for (std::vector<std::string>& line : search.lines) line.push_back(ratio_text(speed_ups.at(line[0])));
  }
  search.header.insert(search.header.end(), {"Most scratch", "Samples"});
  for (std::vector<std::string>& line : search.lines) {
    std::int64_t scratch = 0;
    std::size_t rounds = 0;
    for (const row_result& row : contents.search.rows) {
      scratch = std::max(scratch, scratch_bytes(row, line[0]));
      rounds += rounds_of(row, line[0], contents.cache);
    }
    line.insert(line.end(), {std::to_string(scratch), std::to_string(rounds)});
  }
  return search;
}

table dropped_table(const tuning& contents) {
  std::map<std::string, policy_names> by_reason;
  for (const auto& [policy, why] : contents.dropped) by_reason[why.reason].push_back(policy);
  table dropped{.title = "Dropped", .header = {"Why", contents.source ? "Candidates" : "Policies"}};
  for (const auto& [reason, policies] : by_reason) dropped.lines.push_back({reason, join(policies, "; ")});
  return dropped;
}

table left_out_table(const tuning& contents) {
  table left_out{.title = "Rows that no candidate could run", .header = {"Row", "Why"}};
  for (const auto& [row, reason] : contents.rows_left_out) left_out.lines.push_back({row, reason});
  return left_out;
}

std::string why_no_winner(const tuning& contents) {
  if (next_batch(contents, 1)) return "It is not finished. Repeat its command with --resume to go on.";
  if (contents.source) {
    const std::string& baseline = baseline_of(contents);
    if (contents.dropped.contains(baseline)) return "There is no winner: every candidate was dropped.";
    if (contents.search.rows.empty()) return "There is no winner: no row could be run.";
    return instruction_for(baseline) + " That is right on every row, and all the other candidates were dropped.";
  }
  return contents.dropped.contains(default_policy) ? "There is no winner: the default policy was dropped."
                                                   : "There is no winner: all the other policies were dropped.";
}

std::string heading_of(const tuning& contents) {
  if (const auto& source = contents.source)
    return fmt::format("{}, variant {}, in {}", source->benchmark, source->variant, source->file);
  std::string heading = contents.primitive;
  for (const auto& [name, value] : contents.chosen) heading += fmt::format(" {}={}", name, value);
  return heading;
}

std::string text_of(const tuning& contents, bool is_latex, std::size_t top) {
  const auto paragraph = [&](const std::string& text) {
    return is_latex ? latex_comment(text) : markdown_paragraph(text) + "\n\n";
  };
  std::string text =
      is_latex ? latex_comment(heading_of(contents)) : "## " + markdown_text(heading_of(contents)) + "\n\n";
  std::vector<table> shown;
  if (const std::optional<std::string> best = confirmed_winner(contents)) {
    text += paragraph(advice(contents, *best));
    if (!contents.source && !is_latex) text += fmt::format("```cpp\n{}```\n\n", selector(contents, *best));
    text += paragraph(fmt::format("{} Cache mode {}; confirmed by {}.", where_and_when(contents.search),
                                  name_of(contents.cache),
                                  count_of(contents.confirmation.runs.size(), "more process", "more processes")));
    shown = {winners_table(contents, *best), search_table(contents, top)};
  } else {
    text += paragraph(why_no_winner(contents));
  }
  shown.insert(shown.end(), {dropped_table(contents), left_out_table(contents)});
  for (const table& one : shown) {
    if (!one.lines.empty())
      text += is_latex ? to_latex(one) : fmt::format("### {}\n\n{}\n", one.title, to_markdown(one));
  }
  return text;
}

// The winner of the search, for a primitive. For a file it is what to build with, which may be the baseline.
std::optional<std::string> listed_winner(const tuning& contents, objective goal) {
  const std::optional<std::string> best = confirmed_winner(contents) ? winner(contents, goal) : std::nullopt;
  if (!contents.source || next_batch(contents, 1) || contents.dropped.contains(baseline_of(contents))) return best;
  if (!best) return baseline_of(contents);
  const std::optional<row_verdict> here = goal ? confirmed(contents, *best)[*goal] : std::nullopt;
  const bool is_better = goal ? here && here->said == verdict::fast : gain_of(contents, *best).is_worth_using;
  return is_better ? *best : baseline_of(contents);
}

void add_records(const tuning& contents, listing& all) {
  using number = std::optional<double>;
  const std::string name = name_of(contents);
  const std::optional<std::string> best = confirmed_winner(contents);
  all.notes.push_back(name + ": " + (best ? advice(contents, *best) : why_no_winner(contents)));
  all.count("policies", contents.search.study.variants.size());
  all.count("dropped", contents.dropped.size());
  all.flagged |= is_flagged(contents);

  const std::optional<std::string> overall = listed_winner(contents, std::nullopt);
  for (std::size_t i = 0; i < contents.search.rows.size(); ++i) {
    const row_result& row = contents.search.rows[i];
    const auto speed_ups = overall ? searched_speed_ups(contents, i) : std::map<std::string, double>{};
    const std::optional<std::string> here = listed_winner(contents, i);
    for (const std::string& policy : contents.search.study.variants) {
      const bool is_ranked = speed_ups.contains(policy);
      const auto if_ranked = [&](auto figure) { return is_ranked ? number(figure) : std::nullopt; };
      const char* wins = policy == overall ? policy == here ? "both" : "overall" : policy == here ? "size" : "";
      const std::optional<row_verdict> found =
          policy == best || policy == here ? confirmed(contents, policy)[i] : std::nullopt;
      all.records.push_back(
          {name, policy, number(row.description.items), if_ranked(median_us(row, policy, contents.cache)),
           is_ranked ? number(speed_ups.at(policy)) : std::nullopt, if_ranked(scratch_bytes(row, policy)),
           number(rounds_of(row, policy, contents.cache)), wins, found ? number(1 / found->ratio) : std::nullopt,
           found ? name_of(found->said) : "", *wins != '\0' ? selector(contents, policy) : "",
           contents.dropped.contains(policy) ? contents.dropped.at(policy).reason : "",
           axes_of(contents.search.study, row.description)});
    }
  }
}

}  // namespace

std::string selector(const tuning& contents, const std::string& policy) {
  if (contents.source) return flags_of(policy);
  const tuner subject = tuner_named(contents.primitive);
  if (is_removed(subject, policy)) return "// This policy no longer exists. Use the default, or tune again.\n";
  std::string name = "tuned_";
  for (const unsigned char c : name_of(contents)) {
    name += std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  }
  return fmt::format(
      "// Pass lockstep::tune<{0}> among the call's options.\n"
      "constexpr auto {0} = [](int capability) {{\n"
      "  if (capability == {1}) return {2};\n"
      "  return {3};\n"
      "}};\n",
      name, capability_of(contents), spelling(subject, policy), spelling(subject, default_policy));
}

bool is_flagged(const tuning& contents) {
  const auto is_fault = [](const auto& entry) { return entry.second.is_fault; };
  return std::ranges::any_of(contents.dropped, is_fault) ||
         (!next_batch(contents, 1) && !winner(contents, std::nullopt));
}

std::string summary_of(std::span<const tuning> tunings, const std::string& format, std::size_t top) {
  if (format == "markdown" || format == "latex") {
    std::string text;
    for (const tuning& contents : tunings) text += text_of(contents, format == "latex", top);
    return text;
  }
  listing all{.format = "lockstep-tuning-summary",
              .fields = {"tuning", "policy", "items", "median_us", "speed_up", "scratch_bytes", "samples", "wins",
                         "confirmed_speed_up", "verdict", "selector", "dropped", "axes"}};
  for (const tuning& contents : tunings) add_records(contents, all);
  return to_text(all, format);
}

}  // namespace lockstep::detail
