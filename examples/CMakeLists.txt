# Their host code is not worth the time to optimise it.
string(REPLACE -O3 "" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

foreach(example bin_splats from_cub median_and_sum)
  add_executable(${example} EXCLUDE_FROM_ALL ${example}.cu)
  target_link_libraries(${example} PRIVATE lockstep::lockstep lockstep_warnings)
  if(TARGET lockstep::simulator)
    lockstep_add_simulated_executable(${example}_simulated ${example}.cu)
    set_target_properties(${example}_simulated PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${LOCKSTEP_FULL}>>)
    target_link_libraries(${example}_simulated PRIVATE lockstep_warnings)
  endif()
endforeach()

add_executable(compare_kernels EXCLUDE_FROM_ALL compare_kernels.cu)
target_link_libraries(compare_kernels PRIVATE lockstep::harness lockstep_warnings)
target_compile_options(compare_kernels PRIVATE -O3)

if(TARGET lockstep::simulator)
  lockstep_add_simulated_executable(find_a_race find_a_race.cu)
  target_link_libraries(find_a_race PRIVATE lockstep_warnings)

  lockstep_add_simulated_executable(simulated_check simulated_check.cu)
  target_link_libraries(simulated_check PRIVATE lockstep::reference lockstep_warnings)
endif()
