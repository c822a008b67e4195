# <lockstep/cub.cuh>. The simulator's programs hold it to the reference, and the GPU's holds CUB to it too.
set(cases_per_property 6)
set(sources forms.cpp null_ranges_test.cu reduce_test.cu scan_test.cu select_test.cu transform_test.cu sort_pairs_test.cu
            segmented_sort_test.cu segments_test.cu)
if(LOCKSTEP_FULL)
  set(cases_per_property 30)
  add_compile_definitions(LOCKSTEP_FULL)
  list(APPEND sources sort_keys_test.cu decomposer_test.cu lambdas_test.cu thrust_test.cu)
endif()
add_properties(drop_in ${sources})

# The toolkit's CCCL may have no environments, and one program must not mix two.
if(LOCKSTEP_PEER_INCLUDE_DIR)
  lockstep_add_simulated_executable(drop_in_env_simulated forms.cpp env_test.cu)
  target_link_libraries(drop_in_env_simulated PRIVATE simulated_support)
  target_include_directories(drop_in_env_simulated SYSTEM BEFORE PRIVATE ${LOCKSTEP_PEER_INCLUDE_DIR})
  add_properties_test(drop_in.simulated.env drop_in_env_simulated)
  if(LOCKSTEP_GPU_TESTS)
    target_sources(drop_in_gpu PRIVATE env_test.cu)
    target_include_directories(drop_in_gpu BEFORE PRIVATE ${LOCKSTEP_PEER_INCLUDE_DIR})
    target_compile_definitions(drop_in_gpu PRIVATE LOCKSTEP_BESIDE_CUB CCCL_IGNORE_DEPRECATED_API)
  endif()
endif()
