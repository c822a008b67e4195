#include "compare/labelled_lines.hpp"

#include <algorithm>

#include "compare/row_shapes.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

constexpr std::size_t most_cells = 64;

struct labelled_cells {
  row_cells labels;
  row_cells values;
};

// A value follows the first "=" or ":", or else starts at the first word that is a number. Where another label follows
// in the same piece, as in "N=8 time: 2 us", the value is one word and its unit.
bool take_cell(view& piece, labelled_cells& found) {
  std::size_t end = is_digit(piece[0]) ? 0 : piece.find_first_of("=:");
  for (const view word : split(piece, " ")) {
    if (end == nowhere && is_digit(word[0])) end = word.data() - piece.data();
  }
  if (end == nowhere) return false;
  view value = trimmed(piece.substr(end), "=: ");
  const std::vector<view> words = split(value, " ");
  if (words.size() > 1 && value.find_first_of("=:", words[0].size() - 1) != nowhere) {
    const view last = words[unit_named(words[1]) ? 1 : 0];
    value = {value.data(), last.data() + last.size()};
  }
  found.labels.emplace_back(trimmed(piece.substr(0, end)));
  found.values.emplace_back(trimmed(value, ":"));
  piece = value.empty() ? "" : trimmed(piece.substr(value.data() + value.size() - piece.data()), "=: ");
  return true;
}

labelled_cells split_labels(view line) {
  labelled_cells found;
  const std::string parted = replaced(line, {{", ", "|"}});
  for (const view whole : split(parted, "|")) {
    for (view piece = trimmed(whole); !piece.empty();) {
      if (found.labels.size() == most_cells || !take_cell(piece, found)) return {};
    }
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
  const bool is_labelled = 2 * count_filled(first.labels) > std::ssize(first.labels);
  if (first.labels.size() < 2 || !is_labelled || first.labels[0].empty() ||
      std::ranges::none_of(first.values, has_unit))
    return {};
  text_table table{.header = {line, first.labels}};
  for (const view text : lines) {
    labelled_cells next = split_labels(text);
    if (next.labels != first.labels) break;
    table.rows.push_back({line + table.rows.size(), std::move(next.values)});
  }
  return table.rows.size() > 1 ? std::optional(table) : std::nullopt;
}

}  // namespace lockstep::detail
