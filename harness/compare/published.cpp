#include "compare/published.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <stdexcept>

#include "compare/names.hpp"
#include "compare/reshaping.hpp"
#include "compare/table_forms.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// The variant that the others are compared with: the first that was measured, or the one called so, or the first.
std::string choose_reference(const std::vector<std::string>& names, const table_options& options) {
  const auto place = [&](const std::string& name) {
    return options.place_of_variant ? options.place_of_variant(name) : std::nullopt;
  };
  if (std::ranges::count_if(names, [&](const std::string& name) { return place(name).has_value(); }) >= 2) {
    return std::ranges::min(names, {}, [&](const std::string& name) { return place(name).value_or(nowhere); });
  }
  return std::ranges::min(names, {}, [&](const std::string& name) {
    return place(name) == 0U ? 0 : names_the_reference(name) ? 1 : place(name) || names_the_compared(name) ? 3 : 2;
  });
}

// Turns a lone speed-up into a pair. Its reference is whatever the header or the caption names after "vs" or "over".
published_row as_comparison(published_row row) {
  if (!row.in.is_relative()) return row;
  row.form = row_form::pair;
  std::swap(row.reference, row.compared);
  row.reference.value = bounds{1, 1};
  const std::string name = " " + row.compared.name;
  for (const view word : {" vs. ", " vs ", " over "}) {
    if (const std::size_t at = lower(name).find(word); at != nowhere) {
      row.reference.name = name.substr(at + word.size());
      row.compared.name = trimmed(view(name).substr(0, at));
    }
  }
  return row;
}

// Pairs each figure with the reference variant's figure for the same row.
std::vector<published_row> in_pairs(const std::vector<published_row>& figures, const table_options& options) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const published_row& row : figures) {
    if (seen.insert(row.reference.name).second) names.push_back(row.reference.name);
  }
  if (names.empty()) return {};
  const std::string reference = choose_reference(names, options);

  // A table with a line for each variant cannot have two lines for the reference.
  using key = std::tuple<std::string, std::string, std::string>;
  const auto key_of = [](const published_row& row) { return key{row.benchmark, row.gpu, axes_text(row.axes)}; };
  std::map<key, std::vector<const published_row*>> references;
  std::map<key, std::size_t> others;
  for (const published_row& row : figures) {
    if (row.reference.name == reference) {
      references[key_of(row)].push_back(&row);
    } else {
      ++others[key_of(row)];
    }
  }

  std::vector<published_row> rows;
  for (const published_row& row : figures) {
    const std::vector<const published_row*>& held = references[key_of(row)];
    if (held.empty() || !others.contains(key_of(row))) {
      rows.push_back(as_comparison(row));
      continue;
    }
    if (row.reference.name == reference) continue;
    const auto beside = std::ranges::lower_bound(held, row.line, {}, &published_row::line);
    const bool is_beside = beside != held.end() && (*beside)->line == row.line;
    if (!is_beside && held.size() > 1) {
      refuse_line(held[1]->line,
                  fmt::format("\"{}\" has the same row in line {}, so it is unclear which to compare with", reference,
                              held[0]->line));
    }
    const published_row& first = is_beside ? **beside : *held[0];
    if (first.reference.value && row.reference.value && first.in.standard != row.in.standard) {
      refuse_line(row.line,
                  fmt::format("a figure in {} cannot be compared with one in {}", row.in.standard, first.in.standard));
    }
    published_row& made = rows.emplace_back(row);
    made.form = row_form::pair;
    made.compared = std::exchange(made.reference, first.reference);
    if (made.failure.empty()) made.failure = first.failure;
  }
  return rows;
}

bool prints_verdicts(const text_table& table) {
  return std::ranges::any_of(table.rows, [](const text_row& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) {
      return cell.size() < 10 && is_one_of(status_in(cell), {"FAST", "SAME", "SLOW"}) &&
             cell.ends_with(status_in(cell));
    });
  });
}

// Reads the tables that are no comparisons of NVBench's.
class other_tables {
 public:
  other_tables(const std::vector<const text_table*>& tables, const table_options& options, bool are_beside_nvbench) {
    const auto has_side = [&](auto is_side) {
      return std::ranges::any_of(tables, [&](const text_table* table) { return is_side(table->context.side); });
    };
    const bool has_sides = has_side(names_the_reference) && has_side(names_the_compared);
    // NVBench's comparisons are often posted with the runs that they were made from.
    const bool wants_pairs = are_beside_nvbench && options.values.empty() && options.variant_column.empty();

    std::vector<published_row> by_side;
    for (const text_table* table : tables) {
      table_figures found = read_figures(*table, options, has_sides && !wants_pairs);
      const std::size_t line = table->header.line;
      if (found.rows.empty() && prints_verdicts(*table) && options.values.empty()) {
        refuse_line(line, "the table has verdicts, but " + (found.why_none.empty() ? "no figures" : found.why_none));
      }
      if (!wants_pairs) choices.insert(found.choices.begin(), found.choices.end());
      if (found.is_by_side) {
        by_side.insert(by_side.end(), found.rows.begin(), found.rows.end());
        continue;
      }
      const std::vector<published_row> made = in_pairs(found.rows, options);
      const auto is_single = [](const published_row& row) {
        return row.form == row_form::single && row.status.empty();
      };
      if (!made.empty() && wants_pairs && std::ranges::all_of(made, is_single)) {
        unread.emplace_back(line, "it compares nothing; --value reads it");
      } else if (!made.empty()) {
        rows.insert(rows.end(), made.begin(), made.end());
      } else if (!found.why_none.empty()) {
        unread.emplace_back(line, found.why_none);
      }
    }
    std::ranges::copy(in_pairs(by_side, options), std::back_inserter(rows));
  }

  std::vector<published_row> rows;
  std::vector<std::pair<std::size_t, std::string>> unread;  // the line, and why
  std::set<std::string> choices;
};

}  // namespace

published_row start_row(const text_table& table, const text_row& row) {
  const table_context& context = table.context;
  return {.line = row.line, .benchmark = context.heading, .is_benchmark = context.is_benchmark, .gpu = context.gpu};
}

axis_value axis_in(const std::string& header, const std::string& cell) {
  const std::size_t mark = std::min(header.find("[pow2]"), header.find(" (pow2)"));
  if (mark == nowhere) return {header, cell};
  return {header.substr(0, mark), is_digits(cell) ? "2^" + cell : cell};
}

std::string status_in(const std::string& cell) {
  static const std::pair<view, const char*> marks[] = {
      {"fast", "FAST"}, {"same", "SAME"}, {"slow", "SLOW"}, {"ambg", "AMBG"}, {"undecided", "AMBG"},
      {"pass", "PASS"}, {"fail", "FAIL"}, {"????", "????"}, {"🟢", "FAST"},   {"🔵", "SAME"},
      {"🔴", "SLOW"},   {"🤷", "AMBG"},   {"🟡", "????"}};
  const std::string text = lower(cell);
  const auto* found = std::ranges::find_if(marks, [&](const auto& mark) { return contains(text, mark.first); });
  return found == std::end(marks) ? "" : found->second;
}

bool names_a_share(const std::string& header) {
  if (has_word(header, {"gain", "increase", "uplift"})) return false;
  if (has_word(header, {"vs", "relative", "baseline"}) && !has_word(header, {"peak", "sol", "roofline"})) return false;
  return has_word(header, {"bwutil", "bw", "bandwidth", "throughput", "peak", "util", "utilization", "utilisation",
                           "sol", "roofline", "mfu"});
}

bool is_remark(const std::string& header) {
  return is_one_of(
      plain_axis(header),
      {"note",        "notes",    "comment", "comments", "remark",      "remarks",  "reason",       "change",
       "iterations",  "iters",    "samples", "runs",     "repetitions", "refnoise", "cmpnoise",     "refspan",
       "cmpspan",     "%cdiff",   "winner",  "faster",   "speedup",     "speed-up", "ratio",        "correct",
       "correctness", "verified", "passed",  "maxerror", "check",       "valid",    "verification", "validation"});
}

published_tables read_published(view text, const table_options& options) {
  std::vector<text_table> tables = find_tables(text);
  std::ranges::for_each(tables, reshape);
  published_tables found;
  std::vector<const text_table*> left;
  for (const text_table& table : tables) {
    if (const auto rows = read_comparison(table, options)) {
      found.rows.insert(found.rows.end(), rows->begin(), rows->end());
    } else {
      left.push_back(&table);
    }
  }
  const other_tables others(left, options, !found.rows.empty());
  found.rows.insert(found.rows.end(), others.rows.begin(), others.rows.end());
  std::ranges::stable_sort(found.rows, {}, &published_row::line);

  found.notes.assign(others.choices.begin(), others.choices.end());
  std::vector<std::string> causes;
  for (const auto& [line, why] : others.unread) {
    causes.push_back(fmt::format("line {}: {}", line, why));
    found.notes.push_back(fmt::format("The table in line {} was not read: {}.", line, why));
  }
  if (found.rows.empty() && !causes.empty()) throw std::invalid_argument(join(causes, ". Also, "));
  if (found.rows.empty()) {
    const std::string cause = "it holds no row of an NVBench comparison, and no table of times, rates or speed-ups";
    throw std::invalid_argument(
        tables.empty() ? cause +
                             ". A table needs a line of names above rows with as many cells, parted by |, commas, tabs "
                             "or two spaces"
                       : fmt::format("{}. In the table in line {}, no column holds one number in each cell", cause,
                                     tables[0].header.line));
  }
  return found;
}

std::string title_of(const published_row& row) {
  return row.benchmark + (row.benchmark.empty() || row.gpu.empty() ? "" : ", on ") + row.gpu;
}

axis_values shown_axes(const published_row& row) {
  axis_values axes = row.axes;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].name.empty()) axes[i].name = fmt::format("Axis {}", i + 1);
  }
  return axes;
}

}  // namespace lockstep::detail
