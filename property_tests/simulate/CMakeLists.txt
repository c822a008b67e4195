# Programs as a user builds them for `lockstep simulate`: with PTX, and the runtime as a shared library.
function(add_program_to_simulate name source)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES 90-virtual CUDA_RUNTIME_LIBRARY Shared)
  target_compile_options(${name} PRIVATE -UNDEBUG -Xcompiler=-O0,-g1 ${ARGN})
endfunction()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_custom_command(OUTPUT recorder.cu COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_recorder.py recorder.cu
                   DEPENDS write_recorder.py recorded_forms.py recorder.cu.in)
add_custom_command(OUTPUT matrix_forms.inc DEPENDS write_matrix_forms.py
                   COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_matrix_forms.py matrix_forms.inc)

add_program_to_simulate(simulate_cases cases.cu -lineinfo)
add_program_to_simulate(simulate_cases_debug cases.cu -G --no-compress)
add_program_to_simulate(simulate_asynchronous asynchronous_cases.cu -lineinfo
                        -Xptxas=--suppress-async-bulk-multicast-advisory-warning)
add_program_to_simulate(simulate_features features.cu -lineinfo)
add_program_to_simulate(simulate_thrust with_thrust.cu -lineinfo)
add_program_to_simulate(arithmetic_recorder ${CMAKE_CURRENT_BINARY_DIR}/recorder.cu)
add_program_to_simulate(layout_recorder layout_recorder.cu -Xptxas=--suppress-async-bulk-multicast-advisory-warning)
target_sources(layout_recorder PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/matrix_forms.inc)
target_include_directories(layout_recorder PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# clang-tidy would need the recorders to be built, and takes long over the others' headers.
set_target_properties(arithmetic_recorder layout_recorder simulate_features simulate_thrust
                      PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(ptx_reading_test reading_test.cpp)
target_link_libraries(ptx_reading_test PRIVATE lockstep_interpreter GTest::gtest_main lockstep_warnings)
target_compile_options(ptx_reading_test PRIVATE -O0)
target_compile_definitions(ptx_reading_test PRIVATE SAMPLE_PROGRAM="$<TARGET_FILE:simulate_features>")
add_test(NAME simulate.reading COMMAND ptx_reading_test --gtest_brief=1 --gtest_random_seed=1)

add_test(NAME simulate.command COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/simulate_test.py
                                       $<TARGET_FILE:lockstep_program> $<TARGET_FILE_DIR:simulate_cases>)
add_test(NAME simulate.arithmetic
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/arithmetic_test.py $<TARGET_FILE:lockstep_program>
                 $<TARGET_FILE:arithmetic_recorder> ${CMAKE_CURRENT_SOURCE_DIR}/arithmetic_sm90.txt)
# The first line names the device.
add_test(NAME simulate.layouts
         COMMAND bash -o pipefail -c [["$0" simulate "$1" | diff --ignore-matching-lines='^#' "$2" -]]
                 $<TARGET_FILE:lockstep_program> $<TARGET_FILE:layout_recorder> ${CMAKE_CURRENT_SOURCE_DIR}/layouts_sm90.txt)
