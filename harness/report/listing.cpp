#include "report/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/latex.hpp"
#include "report/text.hpp"
#include "storage/json_text.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

std::string joined(const auto& items, const char* between, auto spell) {
  std::vector<std::string> words;
  for (const auto& item : items) words.push_back(spell(item));
  return join(words, between);
}

std::string number_text(std::optional<double> number, const char* absent) {
  return number && std::isfinite(*number) ? fmt::format("{:.9g}", *number) : absent;
}

std::string json_cell(const cell& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return json_string(*text);
  if (const auto* axes = std::get_if<axis_values>(&value)) {
    // A reader of JSON would keep only one of two members with the same name.
    std::map<std::string, int> seen;
    json_members members;
    for (const auto& [name, text] : *axes) {
      const int count = ++seen[name];
      members.emplace_back(count > 1 ? fmt::format("{} ({})", name, count) : name, json_string(text));
    }
    return json_object(members);
  }
  return number_text(std::get<0>(value), "null");
}

std::string csv_cell(const cell& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return csv_field(*text);
  if (const auto* axes = std::get_if<axis_values>(&value)) return csv_field(axes_text(*axes));
  return number_text(std::get<0>(value), "");
}

std::string as_json(const listing& shown) {
  const auto count = [](const auto& entry) { return fmt::format("{}:{}", json_string(entry.first), entry.second); };
  const auto record = [&](const std::vector<cell>& cells) {
    std::size_t field = 0;
    const auto member = [&](const cell& value) {
      return json_string(shown.fields.at(field++)) + ":" + json_cell(value);
    };
    return "{" + joined(cells, ",", member) + "}";
  };
  return fmt::format(
      "{{\"format\":{},\"version\":1,\"flagged\":{},\n\"notes\":[{}],\n\"counts\":{{{}}},\n\"rows\":[\n{}\n]}}\n",
      json_string(shown.format), shown.flagged, joined(shown.notes, ",", json_string), joined(shown.counts, ",", count),
      joined(shown.records, ",\n", record));
}

std::string counts_sentence(const listing& shown) {
  const auto count = [](const auto& entry) { return fmt::format("{} {}", entry.second, entry.first); };
  return fmt::format("{}: {}.", rows_text(shown.records.size()), joined(shown.counts, ", ", count));
}

std::string as_latex(const listing& shown) {
  return latex_comment(counts_sentence(shown)) + joined(shown.notes, "", latex_comment) +
         joined(shown.tables, "", [](const table& one) { return to_latex(one); });
}

std::string as_markdown(const listing& shown) {
  std::string text;
  for (const table& one : shown.tables) {
    if (!one.title.empty()) text += fmt::format("## {}\n\n", markdown_text(one.title));
    text += to_markdown(one) + "\n";
  }
  text += fmt::format("## Summary\n\n- {}\n", counts_sentence(shown));
  for (const std::string& note : shown.notes) text += "- " + markdown_paragraph(note) + "\n";
  return text;
}

}  // namespace

void listing::add_line(const std::string& title, const axis_values& axes, const axis_values& figures) {
  std::vector<std::string> header;
  std::vector<std::string> line;
  for (const axis_values* part : {&axes, &figures}) {
    for (const auto& [name, text] : *part) {
      header.push_back(name);
      line.push_back(text);
    }
  }
  if (tables.empty() || tables.back().title != title || tables.back().header != header) {
    tables.push_back({.title = title, .header = std::move(header)});
  }
  tables.back().lines.push_back(std::move(line));
}

void listing::count(const std::string& name, std::size_t more) {
  const auto found = std::ranges::find(counts, name, [](const auto& entry) { return entry.first; });
  (found == counts.end() ? counts.emplace_back(name, 0) : *found).second += more;
}

axis_values axes_of(const harness::study_description& study, const harness::row_description& row) {
  axis_values axes;
  for (std::size_t i = 0; i < study.axes.size(); ++i) axes.push_back({study.axes[i], row.values.at(i)});
  return axes;
}

std::string axes_text(const axis_values& axes) {
  return joined(axes, " ", [](const axis_value& axis) { return axis.name + "=" + axis.text; });
}

std::string to_text(const listing& shown, const std::string& format) {
  if (format == "json") return as_json(shown);
  if (format == "latex") return as_latex(shown);
  if (format != "csv") return as_markdown(shown);
  const auto line = [](const std::vector<cell>& cells) { return joined(cells, ",", csv_cell) + "\n"; };
  return join(shown.fields, ",") + "\n" + joined(shown.records, "", line);
}

std::string to_text(const table& shown, const std::string& format) {
  const auto object = [&](const std::vector<std::string>& line) {
    axis_values members;
    for (std::size_t i = 0; i < line.size(); ++i) members.push_back({shown.header.at(i), line[i]});
    return json_cell(members);
  };
  const auto record = [](const std::vector<std::string>& line) { return joined(line, ",", csv_field) + "\n"; };
  if (format == "json") return "[" + joined(shown.lines, ",\n", object) + "]\n";
  if (format == "csv") return record(shown.header) + joined(shown.lines, "", record);
  return format == "latex" ? to_latex(shown) : to_markdown(shown);
}

}  // namespace lockstep::detail
