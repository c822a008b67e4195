add_executable(median_and_sum EXCLUDE_FROM_ALL median_and_sum.cu)
target_link_libraries(median_and_sum PRIVATE lockstep::lockstep lockstep_warnings)

if(TARGET lockstep::simulator)
  lockstep_add_simulated_executable(median_and_sum_simulated median_and_sum.cu)
  target_link_libraries(median_and_sum_simulated PRIVATE lockstep_warnings)

  lockstep_add_simulated_executable(find_a_race find_a_race.cu)
  target_link_libraries(find_a_race PRIVATE lockstep_warnings)

  lockstep_add_simulated_executable(simulated_check simulated_check.cpp)
  target_link_libraries(simulated_check PRIVATE lockstep::reference lockstep_warnings)
endif()
