# Reductions and scans over segments and rows, the calls on runs of equal keys, and histograms.
set(cases_per_property 20)
if(LOCKSTEP_FULL)
  set(cases_per_property 60)
  add_compile_definitions(LOCKSTEP_FULL)
endif()
add_properties(segments view_test.cu reduce_test.cu scan_test.cu by_key_test.cu histogram_test.cu)
