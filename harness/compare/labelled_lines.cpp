#include "compare/labelled_lines.hpp"

#include <algorithm>

#include "compare/row_shapes.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

struct labelled_cells {
  row_cells labels;
  row_cells values;
};

// A value follows the first "=" or ":", or else starts at the first word that is a number.
labelled_cells split_labels(view line) {
  labelled_cells found;
  const std::string parted = replaced(line, {{", ", "|"}});
  for (const view piece : split(trimmed(parted), "|")) {
    const view cell = trimmed(piece);
    std::size_t end = cell.find_first_of("=:");
    for (const view word : split(cell, " ")) {
      if (end == nowhere && is_digit(word[0])) end = word.data() - cell.data();
    }
    if (end == nowhere || is_digit(cell[0]) != (end == 0)) return {};
    found.labels.emplace_back(trimmed(cell.substr(0, end)));
    found.values.emplace_back(trimmed(cell.substr(end), "=: "));
  }
  return found;
}

}  // namespace

std::optional<text_table> read_labelled_lines(std::span<const view> lines, std::size_t line) {
  const labelled_cells first = split_labels(lines[0]);
  const auto has_unit = [](const std::string& cell) {
    const std::optional<printed_figure> found = any_figure(cell);
    return found && found->in && found->in->of < dimension::percentage;
  };
  if (first.labels.size() < 2 || first.labels[0].empty() || std::ranges::none_of(first.values, has_unit)) return {};
  text_table table{.header = {line, first.labels}};
  for (const view text : lines) {
    labelled_cells next = split_labels(text);
    if (next.labels != first.labels) break;
    table.rows.push_back({line + table.rows.size(), std::move(next.values)});
  }
  return table.rows.size() > 1 ? std::optional(table) : std::nullopt;
}

}  // namespace lockstep::detail
