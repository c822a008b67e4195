// A measurement, in the form in which it is compared with a published table.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compare/timings.hpp"

namespace lockstep::detail {

struct measured_time {
  double us = 0;
  std::vector<estimate> runs;  // empty when there is no time
  std::string no_time;         // why
  bool faulty = false;
};

struct measured_row {
  std::string benchmark;
  std::string gpu;
  axis_values axes;
  row_work work;
  timed_on where = timed_on::gpu;
  std::vector<measured_time> times;  // one for each variant
};

// The places of the reference and of the variant that is compared with it.
using variant_pair = std::pair<std::size_t, std::size_t>;

struct measured_set {
  bool is_a_study = false;  // or else one or two files of another program, which are then the variants
  std::vector<std::string> variants;
  std::optional<variant_pair> usual;  // what stands for Ref and Cmp when nothing else says
  std::vector<measured_row> rows;
  // One for each row; nothing where either variant has no time. Empty for a single file.
  std::function<std::vector<std::optional<row_verdict>>(variant_pair)> judge_rows;
};

// The usual pair is the two variants that have published times, or the study's only comparison.
measured_set measured_in(result contents);
measured_set measured_in(const timings& run);
measured_set measured_in(timings reference, timings compared);

// The rows of several studies. Variants of one name are the same.
measured_set joined_studies(std::vector<measured_set> studies);

}  // namespace lockstep::detail
