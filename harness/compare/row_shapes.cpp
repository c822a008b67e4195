#include "compare/row_shapes.hpp"

#include <algorithm>

#include "compare/names.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {

std::optional<printed_figure> any_figure(const std::string& cell) {
  const std::string number = cell.substr(0, cell.find('['));  // the robust script's range follows its time
  const std::optional<printed_figure> found = read_figure(number);
  return found ? found : read_figure(number, comma::decimal);
}

bool has_number(const row_cells& row) {
  return std::ranges::any_of(row, [](const std::string& cell) {
    return any_figure(cell) || (cell.starts_with('[') && std::ranges::any_of(cell, is_digit));
  });
}

std::ptrdiff_t count_measuring(const row_cells& row, dimension wanted) {
  return std::ranges::count_if(row, [&](const std::string& cell) {
    const std::optional<printed_figure> found = any_figure(cell);
    return found && found->in && found->in->of == wanted;
  });
}

std::ptrdiff_t count_filled(const row_cells& row) { return std::ssize(row) - std::ranges::count(row, ""); }

bool has_verdict(const row_cells& row) {
  return std::ranges::any_of(row, [](const std::string& cell) {
    return cell.size() < 10 && (cell.ends_with("SLOW") || cell.ends_with("FAST") || cell.ends_with("SAME") ||
                                cell.ends_with("AMBG") || cell.ends_with("????"));
  });
}

bool looks_like_a_comparison(const row_cells& row, separator by) {
  if (row.size() < 3) return false;
  const bool has_times = count_measuring(row, dimension::time) >= 2;
  if (by == separator::spaces) return has_times && has_verdict({row.back()});
  return (has_times && count_measuring(row, dimension::percentage) > 0) || (has_verdict(row) && has_number(row));
}

bool is_all_names(const row_cells& row) {
  const auto is_gap = [](const std::string& cell) { return !cell.empty() && is_missing(cell); };
  return count_filled(row) >= 2 && !has_number(row) && !has_verdict(row) && std::ranges::none_of(row, is_gap);
}

bool is_like(const row_cells& row, const row_cells& model) {
  const auto fits = [](const std::string& cell, const std::string& above) {
    return is_missing(cell) || is_missing(above) || has_number({cell}) == has_number({above});
  };
  return has_number(row) && std::ranges::equal(row, model, fits);
}

bool heads_groups(const row_cells& above, const row_cells& header) {
  if (above.size() != header.size() || !is_all_names(header)) return false;
  for (std::size_t i = 1; i < header.size(); ++i) {
    const bool repeats = !header[i].empty() && std::ranges::count(header, header[i]) > 1;
    if (repeats && above[i].empty() && !above[i - 1].empty()) return true;
  }
  return false;
}

bool is_size(const std::string& cell) { return is_digits(loose_value(cell)); }

bool names_sizes(const row_cells& row, std::ptrdiff_t names) {
  return std::ssize(row) >= names + 2 && std::none_of(row.begin(), row.begin() + names, is_size) &&
         std::all_of(row.begin() + names, row.end(), is_size);
}

}  // namespace lockstep::detail
