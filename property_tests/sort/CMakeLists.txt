# Only the .cu files hold kernels. The rest reach them through subject.hpp.
set(cases_per_property 12)
if(LOCKSTEP_FULL)
  set(cases_per_property 20)
  add_compile_definitions(LOCKSTEP_FULL)
endif()
add_properties(sort keys_test.cu pairs_test.cu decomposer_test.cu policy_test.cu paths_test.cu neighbour_test.cu large_test.cu
               tiling_test.cu cases_test.cpp choices_test.cpp launches_test.cpp narrow_keys_test.cpp refusals_test.cpp
               scratch_test.cpp shapes_test.cpp keys.cpp subject.cpp trial.cpp)
set_tests_properties(sort.simulated PROPERTIES COST 1000)  # the longest, so it starts first
