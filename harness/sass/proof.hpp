// Showing that two kernels compute the same, whatever their registers and the order within their blocks.
#pragma once

#include <string>

#include "sass/flow.hpp"

namespace lockstep::detail::sass {

struct proof {
  std::string failure;                     // empty if the two are proven equivalent
  const instruction* failed_at = nullptr;  // the instruction of ref at which the proof failed, if any
  bool moved = false;
};

// The two must have the same number of operations.
proof prove_same_data_flow(const flow_graph& ref, const flow_graph& cmp);

// Whether two operations of the same shape also agree in the bits that their text does not show.
bool same_hidden_bits(const operation& ref, const operation& cmp);

}  // namespace lockstep::detail::sass
