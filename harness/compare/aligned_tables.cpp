#include "compare/aligned_tables.hpp"

#include <algorithm>

#include "compare/row_shapes.hpp"
#include "compare/words.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

constexpr std::size_t longest_line = 4096;

// Positions count characters, and not bytes.
struct placed_line {
  std::size_t number = 0;
  std::vector<std::string> characters;

  placed_line(std::size_t line, view text) : number(line) {
    for (const char byte : text) {
      if ((byte & 0xC0) != 0x80 || characters.empty()) characters.emplace_back();
      characters.back() += byte;
    }
    if (text.starts_with("# ")) characters[0] = " ";  // a comment's mark
  }

  [[nodiscard]] std::string between(std::size_t from, std::size_t to) const {
    std::string text;
    for (std::size_t i = from; i < std::min(to, characters.size()); ++i) text += characters[i];
    return cell_text(text);
  }
};

bool has_text(std::span<const placed_line> lines, std::size_t from, std::size_t to) {
  return std::ranges::any_of(lines, [&](const placed_line& line) { return !line.between(from, to).empty(); });
}

bool ends_in_figure(view line) {
  const std::vector<view> words = split(line, " ");
  return words.size() > 1 && line.find_first_of("|\t") == nowhere &&
         (is_missing(words.back()) || words.back() == "inf" || any_figure(std::string(words.back())));
}

// Where each column starts, and where the last one ends. A column lies between positions that are blank in every line.
std::vector<std::size_t> find_edges(std::span<const placed_line> lines, std::size_t header_lines) {
  std::vector<std::size_t> starts;
  const auto length = [](const placed_line& line) { return line.characters.size(); };
  const std::size_t width = std::ranges::max(lines, {}, length).characters.size();
  for (std::size_t at = 0; at < width; ++at) {
    if (has_text(lines, at, at + 1) && (at == 0 || !has_text(lines, at - 1, at))) starts.push_back(at);
  }
  starts.push_back(width);

  // The words of one cell may seem to be columns. Those of a name above nothing belong to its nearer neighbour.
  std::vector<std::size_t> edges{0};
  bool joins_next = false;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const bool is_named = has_text(lines.first(header_lines), starts[i], starts[i + 1]);
    const bool is_filled = has_text(lines.subspan(header_lines), starts[i], starts[i + 1]);
    const bool goes_on = !is_filled && has_text(lines.first(header_lines), starts[i + 1] - 2, starts[i + 1] - 1);
    if (i > 0 && is_named && !joins_next && (is_filled || goes_on)) edges.push_back(starts[i]);
    joins_next = goes_on;
  }
  edges.push_back(width);
  return edges;
}

// The last line names the columns of the index, or gives units in brackets. The line above it names the other columns,
// and any before that name their groups.
bool join_header(text_table& table, const std::vector<row_cells>& lines) {
  row_cells& header = table.header.cells = lines.back();
  if (lines.size() == 1) return true;
  const row_cells& above = lines[lines.size() - 2];
  const auto is_bracketed = [](const std::string& cell) { return cell.empty() || cell.starts_with('('); };
  if (std::ranges::all_of(header, is_bracketed)) {
    for (std::size_t i = 0; i < header.size(); ++i) header[i] = trimmed(above[i] + " " + header[i]);
    return lines.size() == 2 && std::ranges::count(above, "") == 0;
  }
  const auto index = static_cast<std::size_t>(std::ranges::find(header, "") - header.begin());
  if (index == 0 || index == header.size() || std::cmp_not_equal(count_filled(header), index)) return false;
  if (std::ranges::any_of(lines.begin(), lines.end() - 1, [&](auto& line) { return line[index].empty(); }))
    return false;
  table.groups.resize(lines.size() > 2 ? header.size() : 0);
  for (std::size_t i = index; i < header.size(); ++i) {
    header[i] = is_size(above[i]) && !above[0].empty() ? above[0] + "=" + above[i] : above[i];
  }
  for (const row_cells& line : std::span(lines).first(lines.size() - 2)) {
    for (std::size_t i = index, named = index; i < header.size(); ++i) {
      if (!line[i].empty()) named = i;
      table.groups[i] = trimmed(table.groups[i] + " " + line[named]);
    }
  }
  return true;
}

}  // namespace

std::optional<text_table> read_by_position(std::span<const view> lines, std::size_t line, std::size_t header_lines) {
  if (lines.size() <= header_lines || !contains(lines[0], "  ") || !ends_in_figure(lines[header_lines]) ||
      ends_in_figure(lines[header_lines - 1]) || std::ranges::any_of(lines.first(header_lines), is_filler)) {
    return std::nullopt;
  }
  std::vector<placed_line> placed;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i >= header_lines && trimmed(lines[i], "# ").starts_with("..")) continue;
    if (i >= header_lines && !ends_in_figure(lines[i])) break;
    if (lines[i].size() > longest_line) return std::nullopt;
    placed.emplace_back(line + i, lines[i]);
  }
  const std::vector<std::size_t> edges = find_edges(placed, header_lines);
  if (edges.size() < 3 || placed.size() == header_lines) return std::nullopt;

  text_table table{.header = {line}};
  std::vector<row_cells> header;
  for (const placed_line& one : placed) {
    row_cells cells;
    for (std::size_t i = 1; i < edges.size(); ++i) cells.push_back(one.between(edges[i - 1], edges[i]));
    // Lines that are not aligned leave several numbers in one cell.
    const auto holds_two = [](const std::string& cell) {
      const std::vector<view> words = split(cell, " ");
      return contains(cell, "  ") || (words.size() > 1 && parse_number(words.back()) && parse_number(words.end()[-2]));
    };
    if (std::ranges::any_of(cells, holds_two)) return std::nullopt;
    if (header.size() < header_lines) {
      header.push_back(std::move(cells));
    } else {
      table.rows.push_back({one.number, std::move(cells)});
    }
  }
  if (!join_header(table, header) || has_number(header.back())) return std::nullopt;
  return table;
}

}  // namespace lockstep::detail
