# <lockstep/testing.hpp> itself. Most of the program's properties fail on purpose, so a script runs it.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
lockstep_add_properties(faulty_properties faulty.cu)
target_link_libraries(faulty_properties PRIVATE lockstep_warnings)
target_compile_options(faulty_properties PRIVATE -Xcompiler=-O0)
set_tests_properties(faulty_properties.simulated faulty_properties.gpu PROPERTIES ENVIRONMENT GTEST_FILTER=right.*)
add_test(NAME faulty_properties.reports
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/reports_test.py $<TARGET_FILE:faulty_properties>)
