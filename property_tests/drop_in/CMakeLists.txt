# <lockstep/cub.cuh>, held to the reference. Where a GPU can run them, CUB's own calls are held to it too.
set(cases_per_property 6)
set(sources forms.cpp null_ranges_test.cu reduce_test.cu scan_test.cu select_test.cu transform_test.cu sort_pairs_test.cu
            segmented_sort_test.cu segments_test.cu)
if(LOCKSTEP_FULL)
  set(cases_per_property 30)
  add_compile_definitions(LOCKSTEP_FULL)
  list(APPEND sources sort_keys_test.cu decomposer_test.cu lambdas_test.cu thrust_test.cu)
endif()
# The toolkit's CCCL may have no environments.
if(LOCKSTEP_PEER_INCLUDE_DIR)
  list(APPEND sources env_test.cu)
  include_directories(BEFORE ${LOCKSTEP_PEER_INCLUDE_DIR})
  add_compile_definitions(CCCL_IGNORE_DEPRECATED_API)  # users' programs still pass Thrust's iterators
  if(LOCKSTEP_GPU_TESTS)
    add_compile_definitions(LOCKSTEP_BESIDE_CUB)
  endif()
endif()
add_properties(drop_in ${sources})
