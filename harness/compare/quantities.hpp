// Numbers and units as tables print them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::detail {

// All that a rounded number may stand for.
struct bounds {
  double low = 0;
  double high = 0;

  [[nodiscard]] double middle() const { return low == high ? low : (low + high) / 2; }
};

// In the order in which a table's columns are preferred.
enum class dimension { time, bandwidth, item_rate, other_rate, percentage, speed_up, slowdown };

// Every value is converted to its dimension's standard unit: us, GB/s, Gitems/s, TFLOP/s, % or x.
struct unit {
  dimension of = dimension::time;
  std::string standard = "us";
  double factor = 1;

  [[nodiscard]] bool grows_with_time() const { return of == dimension::time || of == dimension::slowdown; }
  [[nodiscard]] bool is_relative() const { return of == dimension::speed_up || of == dimension::slowdown; }
};

// Such as "ms", "GiB/s", "Mkeys/s", "%", "x" or "speed-up".
std::optional<unit> unit_named(std::string_view name);

// A column's header, taken apart: "CUB time (ms)" has the unit ms and the name "CUB time".
struct named_unit {
  std::string name;
  std::optional<unit> in;
};
named_unit split_header(std::string_view header);

// The unit in brackets of a line's name, such as "Latency (ms)".
std::optional<unit> unit_in_name(std::string_view name);

// The unit that a caption or a sentence states, if it states only one.
std::optional<unit> unit_stated_in(std::string_view sentence);

// What the comma in "1,234" is.
enum class comma { unknown, decimal, grouping };

// From the other numbers of a table. Grouping is assumed only where they show it.
comma comma_in(std::span<const std::string_view> cells);

struct printed_figure {
  bounds value;            // in the standard unit, if it has one
  std::optional<unit> in;  // its own, or else the usual one
};

// Nothing unless the text is one number, with or without a unit. A spread or a remark in brackets may follow,
// and a time or a rate may have emoji or footnote marks.
std::optional<printed_figure> read_figure(std::string_view text, comma commas = comma::grouping,
                                          const std::optional<unit>& usual = std::nullopt);

// An empty cell, a dash, or a word such as "n/a".
bool is_missing(std::string_view text);

std::string figure_text(double value, const unit& in);

}  // namespace lockstep::detail
