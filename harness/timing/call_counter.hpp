// Counts CUDA API calls by their names. A runtime call makes driver calls of its own, which are not counted again.
#pragma once

#include <string_view>

#include "model/result.hpp"

namespace lockstep::detail {

enum class call_kind { other, allocation, free, synchronisation, pool_request };

// Classifies a runtime or driver function. Its name may have a suffix such as _v2 or _ptsz.
call_kind kind_of_call(std::string_view function);

void add_calls(call_counts& total, const call_counts& more);

class call_counter {
 public:
  // `depth` is thread-local: the number of counted calls that the thread is inside.
  void enter(std::string_view function, int& depth);
  void leave(std::string_view function, int& depth);

  // Records that a memory pool took more memory from the driver.
  void add_growth();

  call_counts counts;
};

}  // namespace lockstep::detail
