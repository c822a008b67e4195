# A script. Writes the C++ file `stamp`, which says what the program was built from.
function(ask_git answer)
  execute_process(COMMAND git -C ${source} ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

set(commit "")
if(EXISTS ${source}/.git)
  ask_git(commit rev-parse --verify --short=12 HEAD)
endif()

if(commit STREQUAL "")
  set(commit unknown)
else()
  # The mark has a digest of the changes, so that the results of two different dirty builds are never merged.
  set(sources -- . :!*.result.json)
  ask_git(changed_files status --porcelain ${sources})
  ask_git(changes diff HEAD ${sources})
  if(NOT changed_files STREQUAL "")
    string(SHA1 digest "${changed_files}${changes}")
    string(SUBSTRING ${digest} 0 6 digest)
    string(APPEND commit -dirty-${digest})
  endif()
endif()

file(CONFIGURE OUTPUT ${stamp} @ONLY CONTENT [[
#include "timing/provenance.hpp"

const lockstep::detail::build_stamp lockstep::detail::this_build{"@commit@", "@toolkit@", "@host_compiler@", "@architectures@"};
]])
