find_package(benchmark 1.6 REQUIRED)
find_package(Python3 3.10 REQUIRED)

# Real machine code. One PTX serves the four architectures, which keeps the build short.
function(add_sample name source)
  add_library(${name} OBJECT ${source})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name} PRIVATE "-gencode=arch=compute_80,code=[sm_80,sm_90,sm_100,sm_120]" ${ARGN})
endfunction()
add_sample(sass_opcodes opcodes.cu)
add_sample(sass_first pairs.cu -lineinfo)
add_sample(sass_second pairs.cu -lineinfo -DSECOND)

add_library(sass_samples OBJECT mutations.cpp samples.cpp)
target_include_directories(sass_samples PUBLIC ..)
target_link_libraries(sass_samples PUBLIC lockstep_properties lockstep_sass lockstep_warnings)
target_compile_options(sass_samples PUBLIC -O0)
target_compile_definitions(
  sass_samples PUBLIC OPCODES_OBJECT="$<TARGET_OBJECTS:sass_opcodes>" PAIRS_OBJECT="$<TARGET_OBJECTS:sass_first>"
                      LIBRARY_OBJECT="$<TARGET_OBJECTS:every_architecture>")

add_executable(sass_tests cases_test.cpp miscompilation_test.cpp mutation_test.cpp reading_test.cpp soundness_test.cpp)
target_link_libraries(sass_tests PRIVATE sass_samples host_support)
add_dependencies(sass_tests sass_opcodes sass_first every_architecture)
if(NOT LOCKSTEP_FULL)
  set(cases_per_property 30)
endif()
add_properties_test(sass sass_tests)

add_executable(sass_benchmark EXCLUDE_FROM_ALL benchmark.cpp)
target_link_libraries(sass_benchmark PRIVATE sass_samples benchmark::benchmark)
add_dependencies(sass_benchmark sass_opcodes every_architecture)

function(add_sass_program_test name)
  add_test(NAME ${name}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/program_test.py $<TARGET_FILE:lockstep_program>
                   $<TARGET_OBJECTS:sass_first> $<TARGET_OBJECTS:sass_second> ${CMAKE_CUDA_COMPILER} ${CMAKE_CXX_COMPILER} ${ARGN})
endfunction()
add_sass_program_test(sass_program Grades Output)
add_sass_program_test(sass_program_inputs Inputs NothingIsOverlooked)
