// The keys of the study's rows.
#pragma once

#include "common/sorts/sorts.hpp"

namespace lockstep::experiments {

enum class key_shape {
  splats,
  experts,
  zipf,
  morton,
  morton_of_a_surface,
  timestamps,
  graph_edges,
  prices,
  normal_values,
  sorted,
  reversed,
  few_distinct,
  // Meant to mislead the sample sort's sampling, or its test for sorted input.
  all_equal,
  two_values,
  one_outlier,
  equal_but_one,
  sorted_but_one,
  shared_prefix,
  crowded_bucket,
  clumped_below,
  periodic,
};

// Overwrites the problem's keys. Integers are never negative, and have no bits set from its `end_bit` up.
void shape_keys(const sort_problem& problem, key_shape shape, cudaStream_t stream);

// An argsort returns no keys, so its check reads them through its indices.
void gather_sorted_keys(const sort_problem& problem, cudaStream_t stream);

}  // namespace lockstep::experiments
