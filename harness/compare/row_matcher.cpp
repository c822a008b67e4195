#include "compare/row_matcher.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "compare/words.hpp"
#include "storage/json_node.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

void add_once(std::vector<std::size_t>& places, std::size_t place) {
  if (places.empty() || places.back() != place) places.push_back(place);
}

std::string key_part(const std::string& text) { return fmt::format("{}:{}", text.size(), text); }

// NVBench's tables round a fraction to five digits.
std::string as_printed(const std::string& value) {
  const std::optional<double> number = parse_number(value);
  return number && *number != std::floor(*number) ? plain_value(fmt::format("{:.5g}", *number)) : value;
}

}  // namespace

row_matcher::row_matcher(std::span<const published_row> published, const measured_set& measured, const matching& names)
    : measured_(measured), names_(names), is_chosen_(measured.rows.size(), true) {
  for (const axis_value& given : names.where) {
    const auto has_it = [&](const auto& row) { return find_axis(row.axes, given.name) != nullptr; };
    const auto has_it_renamed = [&](const published_row& row) {
      return find_axis(names.our_axes(row.axes), given.name) != nullptr;
    };
    if (std::ranges::none_of(measured.rows, has_it) && std::ranges::any_of(published, has_it_renamed)) {
      stated_.push_back({given.name, loose_value(given.text)});
      continue;
    }
    for (std::size_t i = 0; i < measured.rows.size(); ++i) {
      const axis_value* axis = find_axis(measured.rows[i].axes, given.name);
      is_chosen_[i] = is_chosen_[i] && axis != nullptr && loose_value(axis->text) == loose_value(given.text);
    }
    if (!measured.rows.empty() && std::ranges::count(is_chosen_, true) == 0) {
      throw std::runtime_error(
          fmt::format(R"(no published row matches a measured one, since none of those has {}. The first is "{}")",
                      axes_text(names.where), axes_text(measured.rows[0].axes)));
    }
  }
  for (std::size_t i = 0; i < measured.rows.size(); ++i) {
    const auto add = [&](const std::string& name) {
      if (!name.empty()) add_once(by_name_[loose_value(name)], i);
      for (const std::string& word : words_of(name)) add_once(by_word_[word], i);
    };
    add(measured.rows[i].benchmark);
    for (const axis_value& axis : measured.rows[i].axes) {
      add(axis.text);
      for (const std::string& word : words_of(axis.name)) add_once(by_word_[word], i);
    }
  }
  if (measured.is_a_study) {
    const places all = rows_with_words({});
    for (const std::string& word : words_of(join(measured.variants, " "))) by_word_.try_emplace(word, all);
  }
  // A heading may be only a title. Headings select rows only if at least one of them names a measured benchmark or
  // value.
  uses_headings_ = std::ranges::any_of(published, [&](const published_row& row) {
    return by_name_.contains(loose_value(names.our_name(row.benchmark)));
  });
}

const measured_row& row_matcher::first_chosen() const {
  return measured_.rows[std::ranges::find(is_chosen_, true) - is_chosen_.begin()];
}

row_matcher::places row_matcher::rows_with_words(const std::vector<std::string>& words) const {
  places rows(measured_.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (const std::string& word : words) {
    // "fp32" is the value F32, and "4096" is 2^12.
    const bool is_a_word = by_word_.contains(word);
    if (!is_a_word && !by_name_.contains(loose_value(word))) return {};
    places both;
    std::ranges::set_intersection(rows, is_a_word ? by_word_.at(word) : by_name_.at(loose_value(word)),
                                  std::back_inserter(both));
    rows = std::move(both);
  }
  return rows;
}

row_matcher::scope& row_matcher::scope_of(const published_row& row) {
  const auto [entry, is_new] = scopes_.try_emplace({row.benchmark, row.is_benchmark});
  scope& made = entry->second;
  if (!is_new) return made;

  const std::string& heading = names_.our_name(row.benchmark);
  const std::vector<std::string> words = distinctive_words(heading);
  if (const auto named = by_name_.find(loose_value(heading)); named != by_name_.end()) {
    made.rows = named->second;
  } else if (!uses_headings_ || (words.empty() && heading != row.benchmark)) {
    // Every distinctive word of the heading must occur in the measurement, or the table may be about something else. A
    // heading that a program printed must match that program's files exactly; only a study may name the same benchmark
    // in other words.
    if (words.empty() || measured_.is_a_study || !row.is_benchmark) made.rows = rows_with_words(words);
    if (made.rows.empty()) {
      made.why_none = fmt::format(R"(nothing that was measured is called "{0}"; if it is the same, say so with )"
                                  "--map '{0}={1}', or if that is only a title, with --map '{0}='",
                                  row.benchmark, measured_.rows.empty() ? "" : measured_.rows[0].benchmark);
    }
  }
  std::erase_if(made.rows, [&](std::size_t place) { return !is_chosen_[place]; });
  for (const std::size_t place : made.rows) made.axes.add(measured_.rows[place].axes);
  return made;
}

row_matcher::index row_matcher::make_index(const scope& within, const std::vector<std::string>& axes) const {
  index made;
  for (const std::size_t place : within.rows.empty() && !within.why_none.empty() ? rows_with_words({}) : within.rows) {
    const measured_row& row = measured_.rows[place];
    std::string exact;
    std::string printed;
    std::vector<std::string> lacking;
    for (const std::string& name : axes) {
      if (const axis_value* axis = find_axis(row.axes, name)) {
        const std::string value = loose_value(axis->text);
        exact += key_part(value);
        printed += key_part(as_printed(value));
      } else {
        lacking.push_back(name);
      }
    }
    if (!lacking.empty()) {
      if (made.lacking.empty() || lacking.size() < made.lacking.size()) made.lacking = std::move(lacking);
      continue;
    }
    for (const std::string* key : {&exact, &printed}) {
      add_once(made.rows[*key], place);
      add_once(made.rows[*key + "@" + row.gpu], place);
    }
  }
  if (!made.rows.empty()) made.lacking.clear();
  if (!within.why_none.empty()) made.rows.clear();
  return made;
}

row_match row_matcher::find(const published_row& row) {
  scope& within = scope_of(row);
  axis_values axes = names_.our_axes(row.axes);
  for (const axis_value& given : stated_) {
    const axis_value* axis = find_axis(axes, given.name);
    if (axis != nullptr && loose_value(axis->text) != given.text) return {};
    if (axis != nullptr) axes.erase(axes.begin() + (axis - axes.data()));
  }
  within.axes.name_arguments(axes);
  if (const auto nameless = std::ranges::find(axes, "", &axis_value::name); nameless != axes.end()) {
    return {{},
            within.why_none.empty() ? fmt::format("no measured row has the value {0}; rename it with --map '{0}=OURS', "
                                                  "or leave it out with --map '{0}='",
                                                  nameless->text)
                                    : within.why_none};
  }

  std::vector<std::string> names;
  for (const axis_value& axis : axes) names.push_back(axis.name);
  if (!within.indices.contains(names)) within.indices[names] = make_index(within, names);
  const index& known = within.indices[names];
  if (!known.lacking.empty()) {
    const std::string& first = known.lacking[0];
    return {{},
            fmt::format("the measurement has no axis {0}; rename one with --map '{1}=OURS', leave it out with --map "
                        "'{1}=', say which value was measured "
                        "with --where '{1}={2}', or name a column of variants with --variant-column{3}",
                        join(known.lacking, ", "), first, find_axis(axes, first)->text,
                        within.why_none.empty() ? "" : ". Also, " + within.why_none)};
  }

  // "1M" is 2^20 if the measurement has that, and else 1,000,000.
  for (const multiples sizes : {multiples::binary, multiples::decimal}) {
    std::string key;
    for (const axis_value& axis : axes) key += key_part(loose_value(axis.text, sizes));
    auto found = known.rows.find(key + "@" + row.gpu);
    if (found == known.rows.end()) found = known.rows.find(key);
    if (found != known.rows.end()) return {found->second};
  }
  return {{}, within.why_none};
}

}  // namespace lockstep::detail
