// What the studies of machine code share.
#pragma once

#include <string>
#include <vector>

#include "cli/examination.hpp"
#include "sass/compare.hpp"

namespace lockstep::experiments {

// Flags for the CCCL in $LOCKSTEP_PEER_INCLUDE_DIR, or else that of this build. None when that is the toolkit's.
std::vector<std::string> peer_flags();

// Of the CCCL that the flags lead to, such as {3, 5, 0}.
std::vector<int> cccl_version(const std::vector<std::string>& flags);
std::string cccl_name(const std::vector<int>& version);

// From a name such as I8, U128 or BF16, and spelled as in a kernel's name.
std::string type_in_cpp(const std::string& name);

// The machine code of each job.
std::vector<detail::sass::binary> compile_and_read(const detail::examination_request& request,
                                                   const std::vector<detail::compilation>& jobs);

// Such as "3 identical, 1 changed".
std::string counts_text(const std::map<detail::sass::grade, int>& counts);

// Without namespaces and template arguments.
std::string short_name(const detail::sass::kernel& kernel);

}  // namespace lockstep::experiments
