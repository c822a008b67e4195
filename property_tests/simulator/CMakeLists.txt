find_package(GTest REQUIRED)

lockstep_add_simulated_executable(simulator_test)
lockstep_add_cuda_unit(simulator_test simulator_test faults_test.cu kernels_test.cu runtime_test.cu schedule_test.cu traffic_test.cu)
target_compile_options(simulator_test PRIVATE -Xcompiler=-O0)
target_link_libraries(simulator_test PRIVATE GTest::gmock GTest::gtest_main lockstep_warnings)
add_test(NAME simulator.all COMMAND simulator_test --gtest_brief=1)
# These are quick, and each repetition meets other schedules.
add_test(NAME simulator.more_schedules COMMAND simulator_test --gtest_brief=1 --gtest_filter=kernels.*:runtime.*
                                               --gtest_repeat=10)
add_test(NAME simulator.example COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_example.sh $<TARGET_FILE:find_a_race>)
add_test(NAME simulator.simulated_check COMMAND simulated_check)

if(LOCKSTEP_FULL)
  add_test(NAME simulator.median_and_sum COMMAND median_and_sum_simulated)
  set_tests_properties(simulator.median_and_sum PROPERTIES PASS_REGULAR_EXPRESSION
                                                           "10001 readings, largest 20001, median 10001, sum 100020001")
  add_test(NAME simulator.bin_splats COMMAND bin_splats_simulated)
  set(nearest "pairs, and splat 2500 is nearest in the first tile\n")
  set_tests_properties(simulator.bin_splats PROPERTIES PASS_REGULAR_EXPRESSION
                                                       "^5000 ${nearest}20000 ${nearest}45000 pairs overflow")
endif()

lockstep_add_simulated_executable(bug_corpus corpus/bug_corpus.cu)
target_link_libraries(bug_corpus PRIVATE lockstep_warnings)
add_test(NAME simulator.bug_corpus COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/corpus/check_corpus.sh $<TARGET_FILE:bug_corpus>
         WORKING_DIRECTORY ${PROJECT_BINARY_DIR})

# The same sources for a GPU, to hold the simulator against it. They are built on request.
add_executable(simulator_test_gpu EXCLUDE_FROM_ALL kernels_test.cu runtime_test.cu)
add_executable(bug_corpus_gpu EXCLUDE_FROM_ALL corpus/bug_corpus.cu)
add_executable(traffic_probe_gpu EXCLUDE_FROM_ALL traffic_probe.cu)
foreach(program simulator_test_gpu bug_corpus_gpu traffic_probe_gpu)
  target_link_libraries(${program} PRIVATE lockstep::lockstep lockstep_warnings)
endforeach()
target_link_libraries(simulator_test_gpu PRIVATE GTest::gtest_main)
target_compile_options(bug_corpus_gpu PRIVATE -lineinfo)

# The build alone would not show it on a machine that also has CUDA's headers among the system's.
add_test(NAME simulator.brings_cuda_headers COMMAND find "$<TARGET_PROPERTY:simulator_test,INCLUDE_DIRECTORIES>" -follow
                                                    -maxdepth 1 -name cuda_runtime_api.h COMMAND_EXPAND_LISTS)
set_tests_properties(simulator.brings_cuda_headers PROPERTIES PASS_REGULAR_EXPRESSION "cuda_runtime_api.h")
