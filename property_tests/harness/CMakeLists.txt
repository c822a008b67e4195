find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Python3 3.10 REQUIRED)

add_executable(harness_tests readers_test.cpp results_test.cpp timing_test.cpp verdicts_test.cpp)
target_link_libraries(harness_tests PRIVATE lockstep_timing GTest::gtest_main rapidcheck lockstep_warnings)
target_compile_options(harness_tests PRIVATE -O0)
target_compile_definitions(harness_tests PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME harness COMMAND harness_tests)

foreach(program faulty_study scripted_program)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE lockstep::harness lockstep_warnings)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

add_test(NAME program COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/program_test.py WithoutGpu)
add_test(NAME program_on_gpu COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/program_test.py OnGpu)
foreach(command compare study table)
  add_test(NAME program_${command} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${command}_test.py)
endforeach()
set_tests_properties(program program_on_gpu program_compare program_study program_table
                     PROPERTIES ENVIRONMENT LOCKSTEP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(program_on_gpu PROPERTIES SKIP_RETURN_CODE 77)

list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
function(add_consumer_test name)
  add_test(NAME ${name}
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer
                   ${CMAKE_CURRENT_BINARY_DIR}/${name} --build-generator ${CMAKE_GENERATOR} --build-noclean --build-options
                   -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}
                   -DCMAKE_CUDA_ARCHITECTURES=${architecture} ${ARGN} --test-command consumer)
endfunction()

add_consumer_test(consumer_by_subdirectory -Dlockstep_source=${PROJECT_SOURCE_DIR})
if(LOCKSTEP_INSTALL)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  add_consumer_test(consumer_by_package -DCMAKE_PREFIX_PATH=${prefix} -Dsimulate=${LOCKSTEP_BUILD_SIMULATOR})
  set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(consumer_by_package PROPERTIES FIXTURES_REQUIRED installed)
endif()
