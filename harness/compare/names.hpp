// Matching the names of axes, values and benchmarks between two programs, or between a table and a measurement.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "report/listing.hpp"

namespace lockstep::detail {

// One spelling for each number, so that 2^10 matches 1024 and 1.000 matches 1. Different numbers stay different.
std::string plain_value(const std::string& text);

// What "1M" is.
enum class multiples { binary, decimal };

// Also without case and markup, and with one spelling for each type and size: fp32 is F32, and 1,024 is 1K.
std::string loose_value(const std::string& text, multiples sizes = multiples::binary);

// Without case, and without the marks that CUB's benchmarks add, as in T{ct}.
std::string plain_axis(std::string_view name);

// The axis of that name, or else the one that NVBench or our studies use for it. Null if there is none.
const axis_value* find_axis(const axis_values& axes, const std::string& name);

// The words of a heading that say what a benchmark does. "Table 2: results on an H100" has none.
std::vector<std::string> distinctive_words(const std::string& name);

// Whether a name is one of the usual words for the two sides of a comparison, such as "before" and "after".
bool names_the_reference(std::string_view name);
bool names_the_compared(std::string_view name);

// The axes in "M x N" with "128x256", in "M=N" with "128", or in a value such as "M=128, N=256". Otherwise none.
axis_values parts_of_shape(const axis_value& shape);

// What --map and --where say.
struct matching {
  std::map<std::string, std::string> renamed;  // axes, values, variants and benchmarks; to nothing, to leave one out
  axis_values where;

  [[nodiscard]] const std::string& our_name(const std::string& theirs) const;
  [[nodiscard]] axis_values our_axes(const axis_values& theirs) const;
};

// Google Benchmark's "scan<float>/n:8/1024/manual_time" is the family "scan" with three arguments, of which one has
// a name.
struct google_name {
  std::string family;
  axis_values arguments;
};
google_name split_google_name(std::string_view name);

// The values that each axis has, from which an argument without a name gets one.
class axis_catalogue {
 public:
  void add(const axis_values& axes);

  // Each such argument takes the first axis that has its value and that the row has not used.
  void name_arguments(axis_values& axes) const;

 private:
  std::vector<std::pair<std::string, std::set<std::string>>> values_;
};

}  // namespace lockstep::detail
