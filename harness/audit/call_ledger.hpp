// Counts CUDA's calls by their names. The runtime's calls make the driver's, and count once.
#pragma once

#include <string_view>

#include "results/result.hpp"

namespace lockstep::detail {

enum class call_kind { other, allocation, free, synchronisation, pool_request };

// Of a function of the runtime or the driver, with any suffix for its version or stream.
call_kind kind_of_call(std::string_view function);

void add_calls(call_counts& total, const call_counts& more);

class call_ledger {
 public:
  // `depth` belongs to the calling thread: how many counted calls it is inside.
  void enter(std::string_view function, int& depth);
  void leave(std::string_view function, int& depth);

  // A pool took more memory from the driver.
  void add_growth();

  call_counts counts;
};

}  // namespace lockstep::detail
