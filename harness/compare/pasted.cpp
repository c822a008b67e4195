#include "compare/pasted.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <stdexcept>

#include "results/json_node.hpp"

namespace lockstep::detail {
namespace {

using text_view = std::string_view;
using cells = std::vector<std::string>;
constexpr auto nowhere = text_view::npos;

text_view trimmed(text_view text, text_view blanks = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Without the colour codes of a terminal, and with plain characters for those that a page or an editor puts in.
std::string plain_text(text_view text) {
  static const std::pair<text_view, text_view> plain[] = {
      {"\r\n", "\n"},  {"\r", "\n"},    {"\uFEFF", ""},  {"\u00A0", " "},   {"\u202F", " "},
      {"&nbsp;", " "}, {"\u2212", "-"}, {"\u2013", "-"}, {"\u00B5s", "us"}, {"\u03BCs", "us"}};
  std::string kept;
  while (!text.empty()) {
    if (const char first = text[0]; first >= ' ' && first <= '~' && first != '&') {
      kept += first;
      text.remove_prefix(1);
    } else if (text.starts_with("\x1b[")) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1);
    } else {
      const auto* found = std::ranges::find_if(plain, [&](const auto& pair) { return text.starts_with(pair.first); });
      kept += found == std::end(plain) ? text.substr(0, 1) : found->second;
      text.remove_prefix(found == std::end(plain) ? 1 : found->first.size());
    }
  }
  return kept;
}

std::string without_emphasis(text_view text) {
  text = trimmed(text);
  while (text.size() > 2 && text.front() == text.back() && text_view("*`_").find(text.front()) != nowhere) {
    text = text.substr(1, text.size() - 2);
  }
  return std::string(text);
}

// Between bars, or between the tabs that a copy from a rendered page has. Nothing for a line of prose.
cells split_cells(text_view line) {
  const char separator = line.find('|') != nowhere ? '|' : '\t';
  if (line.find(separator) == nowhere) return {};
  // A fenced diff colours a row by a mark before its first bar.
  if (const text_view rest = line.substr(line.find_first_not_of("+-! ")); rest.starts_with('|')) line = rest.substr(1);

  cells found(1);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\\' && i + 1 < line.size() && std::ispunct(static_cast<unsigned char>(line[i + 1])) != 0) {
      found.back() += line[++i];
    } else if (line[i] == separator) {
      found.emplace_back();
    } else {
      found.back() += line[i];
    }
  }
  if (found.back().empty()) found.pop_back();
  for (std::string& one : found) one = without_emphasis(one);
  return found;
}

// The rule under a header, an empty row, or dots for rows left out.
bool is_filler(const cells& row) {
  return std::ranges::all_of(row, [](const std::string& one) { return trimmed(one, "-:=+. \u2026").empty(); });
}

std::optional<bounds> rounded_number(text_view text, double unit) {
  text = trimmed(text);
  const std::optional<double> value = parse_number(text);
  if (!value || std::isnan(*value)) return std::nullopt;
  const std::size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  const double decimals = text.find('.') == nowhere ? 0 : static_cast<double>(exponent_at - text.find('.') - 1);
  const double exponent = exponent_at < text.size() ? parse_number(text.substr(exponent_at + 1)).value_or(0) : 0;
  const double half_step = std::pow(10.0, exponent - decimals) / 2;
  if (!std::isfinite(half_step)) return std::nullopt;
  return bounds{(*value - half_step) * unit, (*value + half_step) * unit};
}

// Takes the unit off the end.
std::optional<double> take_unit(text_view& text) {
  static const std::pair<text_view, double> units[] = {{"ps", 1e-6}, {"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  text = trimmed(text);
  for (const auto& [name, us] : units) {
    if (!text.ends_with(name)) continue;
    text.remove_suffix(name.size());
    return us;
  }
  return std::nullopt;
}

std::optional<bounds> rounded_time(text_view text, std::optional<double> usual_unit = std::nullopt) {
  const std::optional<double> unit = take_unit(text);
  const std::optional<bounds> time =
      unit || usual_unit ? rounded_number(text, unit ? *unit : *usual_unit) : std::nullopt;
  return time && std::abs(time->high) < 1e15 ? time : std::nullopt;
}

std::string status_in(std::string text) {
  static const std::pair<text_view, const char*> marks[] = {
      {"FAST", "FAST"}, {"SAME", "SAME"}, {"SLOW", "SLOW"}, {"AMBG", "AMBG"}, {"UNDECIDED", "AMBG"},
      {"PASS", "PASS"}, {"FAIL", "FAIL"}, {"????", "????"}, {"🟢", "FAST"},   {"🔵", "SAME"},
      {"🔴", "SLOW"},   {"🤷", "AMBG"},   {"🟡", "????"}};
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const auto* found = std::ranges::find_if(marks, [&](const auto& mark) { return text.find(mark.first) != nowhere; });
  return found == std::end(marks) ? "" : found->second;
}

// The columns of a table, by their names without case and spaces.
class layout {
 public:
  explicit layout(cells header) : header_(std::move(header)) {
    for (std::size_t i = 0; i < header_.size(); ++i) {
      std::string name;
      for (const unsigned char c : header_[i]) name.append(c == ' ' ? 0 : 1, static_cast<char>(std::tolower(c)));
      places_[name] = i;
    }
  }

  [[nodiscard]] bool is_usual() const { return places_.contains("reftime") && places_.contains("cmptime"); }
  [[nodiscard]] bool is_robust() const {
    return !is_usual() && places_.contains("ref") && places_.contains("cmp") && places_.contains("change");
  }

  [[nodiscard]] pasted_row read(const cells& row) const {
    if (row.size() != header_.size()) {
      throw std::invalid_argument(fmt::format("the row has {} cells, and its header {}", row.size(), header_.size()));
    }
    pasted_row found{.robust = is_robust()};
    for (std::size_t i = 0; i < places_.at(found.robust ? "ref" : "reftime"); ++i)
      found.axes.push_back({header_[i], row[i]});
    if (found.robust) {
      found.reference = range(row, "ref");
      found.compared = range(row, "cmp");
    } else {
      found.reference = {positive_time(row, "reftime"), share(row, "refnoise")};
      found.compared = {positive_time(row, "cmptime"), share(row, "cmpnoise")};
      found.change = share(row, "%diff");
      if (places_.contains("diff") && !(found.difference = rounded_time(row[places_.at("diff")]))) {
        refuse(row, "diff", "a time with its unit");
      }
    }
    if (places_.contains("status") && (found.status = status_in(row[places_.at("status")])).empty()) {
      refuse(row, "status", "one of NVBench's verdicts");
    }
    return found;
  }

 private:
  [[noreturn]] void refuse(const cells& row, const char* column, const char* wanted) const {
    const std::size_t place = places_.at(column);
    throw std::invalid_argument(
        fmt::format(R"({} is "{}", and should be {})", header_[place], row[place].substr(0, 60), wanted));
  }

  [[nodiscard]] bounds positive_time(const cells& row, const char* column) const {
    const std::optional<bounds> time = rounded_time(row[places_.at(column)]);
    if (!time || !(time->low > 1e-12)) refuse(row, column, "a time above 0 with its unit, such as 3.820 us");
    return *time;
  }

  [[nodiscard]] std::optional<bounds> share(const cells& row, const char* column) const {
    if (!places_.contains(column)) return std::nullopt;
    const text_view text = row[places_.at(column)];
    if (text == "n/a" || text == "None" || text == "-" || text == "nan%") return std::nullopt;
    const bool has_sign = text.ends_with('%');
    const auto found =
        has_sign || text == "inf" ? rounded_number(text.substr(0, text.size() - has_sign), 0.01) : std::nullopt;
    if (!found) refuse(row, column, "a percentage, such as 2.85%");
    return found;
  }

  // "3.488 [-0.032, +0.000] us" or "1.169 ms [-4, +2] us"
  [[nodiscard]] pasted_side range(const cells& row, const char* column) const {
    text_view text = row[places_.at(column)];
    const std::optional<double> unit = take_unit(text);
    const std::size_t open = text.find('[');
    const std::size_t comma = text.find(',', open);
    const std::size_t close = text.find(']', comma);
    if (unit && close != nowhere) {
      const auto centre = rounded_time(text.substr(0, open), unit);
      const auto below = rounded_time(text.substr(open + 1, comma - open - 1), unit);
      const auto above = rounded_time(text.substr(comma + 1, close - comma - 1), unit);
      if (centre && below && above && centre->low > 1e-12) {
        return {.time = *centre,
                .least = {centre->low + below->low, centre->high + below->high},
                .third_quartile = {centre->low + above->low, centre->high + above->high}};
      }
    }
    refuse(row, column, "a time and its range, such as 3.488 [-0.032, +0.016] us");
  }

  cells header_;
  std::map<std::string, std::size_t> places_;
};

// Two times and a percentage: too like a row of a comparison to be passed over as prose.
bool looks_like_a_row(const cells& row) {
  return std::ranges::count_if(row, [](const std::string& one) { return rounded_time(one).has_value(); }) >= 2 &&
         std::ranges::any_of(row, [](const std::string& one) { return one.ends_with('%'); });
}

class reader {
 public:
  void take(text_view line, text_view next_line, std::size_t number) {
    const cells row = split_cells(line);
    if (row.empty()) return take_prose(line);
    if (is_filler(row)) return;

    const cells next = split_cells(next_line);
    const bool is_underlined = !next.empty() && is_filler(next) && next_line.find("--") != nowhere;
    if (layout header(row); header.is_usual() || header.is_robust()) {
      columns_ = std::move(header);
      in_table_ = true;
      in_other_table_ = false;
      starts_with_bar_ = line.starts_with('|');
    } else if (is_underlined && !looks_like_a_row(row)) {
      in_table_ = false;
      in_other_table_ = true;
    } else if ((in_table_ && starts_with_bar_ && line.starts_with('|')) || (!in_other_table_ && is_timed(row))) {
      if (!columns_) throw std::invalid_argument("the row has no header above it, with Ref Time and Cmp Time");
      pasted_row& added = rows.emplace_back(columns_->read(row));
      added.line = number;
      added.benchmark = heading_;
      added.gpu = gpu_;
    }
  }

  std::vector<pasted_row> rows;

 private:
  [[nodiscard]] bool is_timed(const cells& row) const {
    const auto has_unit = [](text_view one) {
      return !one.empty() && std::isdigit(static_cast<unsigned char>(one[0])) && take_unit(one);
    };
    return looks_like_a_row(row) || (in_table_ && std::ranges::any_of(row, has_unit));
  }

  // NVBench heads a table with "# benchmark" and "## [0] GPU". A copy from a rendered page has lost the marks.
  void take_prose(text_view line) {
    if (line.empty() || is_filler({std::string(line)})) return;
    in_table_ = in_other_table_ = false;
    const bool is_marked = line.starts_with('#');
    const std::string words = without_emphasis(line.substr(std::min(line.find_first_not_of('#'), line.size())));
    const std::size_t close = words.find_first_not_of("0123456789", 1);
    if (words.starts_with('[') && close > 1 && close != nowhere && words.substr(close, 2) == "] ") {
      gpu_ = without_emphasis(words.substr(close + 1));
      if (!is_marked && !last_prose_.empty()) heading_ = last_prose_;
    } else if (is_marked) {
      heading_ = words;
    }
    last_prose_ = words;
  }

  std::optional<layout> columns_;
  bool in_table_ = false;
  bool in_other_table_ = false;
  bool starts_with_bar_ = false;
  std::string heading_;
  std::string gpu_;
  std::string last_prose_;
};

}  // namespace

std::vector<pasted_row> read_pasted(std::string_view text) {
  if (text.empty()) throw std::invalid_argument("it is empty");
  if (text.find('\0') != nowhere) throw std::invalid_argument("it is not text in UTF-8");
  const std::string plain = plain_text(text);

  text_view rest = plain;
  const auto take_line = [&] {
    text_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line.remove_prefix(std::min(line.find_first_not_of("> \t"), line.size()));  // of a quoted reply
    return trimmed(line);
  };
  reader tables;
  text_view line = take_line();
  for (std::size_t number = 1; !line.empty() || !rest.empty(); ++number) {
    const text_view next = take_line();
    try {
      tables.take(line, next, number);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("line {}: {}", number, error.what()));
    }
    line = next;
  }
  if (tables.rows.empty()) {
    throw std::invalid_argument("it holds no row of an NVBench comparison, whose header has Ref Time and Cmp Time");
  }
  return std::move(tables.rows);
}

}  // namespace lockstep::detail
