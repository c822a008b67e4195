// What a study asks, as plain data. It is stored in the result file, so tables and plots need none of the study's code.
// Write these with designated initialisers: fields are only ever appended.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace lockstep::harness {

// The rows that have, on every axis named, one of the values listed. Empty selects all.
using selection = std::map<std::string, std::vector<std::string>>;

// Two variants. Their ratio is the baseline's time over the contender's, so above 1 the contender is faster.
struct comparison {
  std::string name;
  std::string baseline;
  std::string contender;

  bool operator==(const comparison&) const = default;
};

// The state of the L2 cache when a sample starts.
enum class cache {
  nvbench,  // overwritten, as NVBench does it. That leaves dirty lines for the timed work to evict
  clean,    // filled with lines that need no writing back
  hot,      // as a launch of the same variant, and the reset after it, left it
};

// Whether the contender is faster than the baseline by more than the margin, within it, slower, or too noisy to tell.
enum class verdict { fast, same, slow, unsure };

// The largest change that counts as none: a share of the baseline's time or a fixed time, whichever is larger.
struct margin {
  double share = 0.01;
  double us = 0.2;

  bool operator==(const margin&) const = default;
};

// What the contender of a comparison should reach on some rows.
struct target {
  std::string name;
  std::string baseline;
  std::string contender;
  selection where;
  // The least geometric mean of the rows' ratios.
  std::optional<double> mean;
  // A limit for each row: the least ratio, or the most extra time. With both, a row need only meet one.
  std::optional<double> floor;
  std::optional<double> extra_us;

  bool operator==(const target&) const = default;
};

// For a study of the verdicts themselves, where the right one is known: the share of a comparison's verdicts, over all
// rows and repeats, that should be among `counted`.
struct verdict_target {
  std::string name;
  std::string comparison;
  std::vector<verdict> counted;
  double least = 0;
  double most = 1;
  std::int64_t verdicts = 0;  // it is not judged on fewer

  bool operator==(const verdict_target&) const = default;
};

enum class quantity { time, ratio };

// A plot of each variant's time, or each comparison's ratio, against the rows' item counts.
struct figure {
  std::string title;
  quantity shows = quantity::time;
  selection where;
  std::vector<std::string> panels;  // one panel for each combination of values on these axes
  std::string colour;               // the axis whose values get a colour each; the variant or comparison when empty

  bool operator==(const figure&) const = default;
};

struct study_description {
  std::string name;  // also names the result file
  std::string question;
  std::vector<std::string> notes;
  std::vector<std::string> axes;  // the last is the size
  std::vector<std::string> variants;
  std::vector<comparison> comparisons;
  std::string answer_by;  // the answer has a sentence for each value of this axis; one for all rows when empty
  std::vector<target> targets;
  std::vector<figure> figures;
  harness::margin margin;
  bool flags_slow_rows = false;              // whether a SLOW row makes the exit status 1
  std::vector<std::string> allocation_free;  // variants whose audit should show nothing in steady state
  std::vector<verdict_target> verdict_targets;
  std::optional<double> most_seconds_per_row;  // a target for what one repeat of a row costs, on average
  bool shows_scratch = false;                  // whether the table of times also has each variant's scratch size
  bool shows_rates = false;                    // whether a table has each row's work over each variant's time
  bool states_work = false;                    // whether `items` is a row's whole count, and not just its last axis
  selection mean_over;                         // the rows that count towards the report's mean speed-ups

  bool operator==(const study_description&) const = default;
};

// The units that do a row's floating-point operations, which decides the peak that its rate is set beside.
enum class arithmetic { f32, f64, f16, tf32_tensor, f16_tensor, f8_tensor };

// What one launch does on a row, whichever the variant. Leave out what you do not know.
struct work {
  // Any number. A plain double would make an integer in braces a narrowing error.
  struct amount {
    template <class Number = int>
      requires std::is_arithmetic_v<Number>
    amount(Number given = 0) : value(static_cast<double>(given)) {}
    double value;
  };

  amount items;
  amount bytes;  // the least that must be read and written
  amount flops;  // a multiply-add is two
  harness::arithmetic arithmetic = arithmetic::f32;
};

struct row_description {
  std::vector<std::string> values;  // one for each of the study's axes
  std::int64_t items = 0;
  std::int64_t bytes = 0;                      // the least that any variant must read and write
  std::map<std::string, double> published_us;  // what others measured, by variant
  double flops = 0;                            // the floating-point operations of one launch; a multiply-add is two
  harness::arithmetic arithmetic = arithmetic::f32;

  bool operator==(const row_description&) const = default;
};

// A table of text, for the report.
struct table {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> lines;  // each has a cell for every column

  bool operator==(const table&) const = default;
};

}  // namespace lockstep::harness
