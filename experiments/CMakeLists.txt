# The studies and the tuners. They do not link the harness's targets, so its private headers are not on their include
# path. Each registers itself, so its object file has to be linked whole and cannot go into a static library.
add_library(lockstep_studies OBJECT)
target_link_libraries(lockstep_studies PRIVATE lockstep::lockstep lockstep::reference CUDA::toolkit fmt::fmt lockstep_warnings)
# The peer's folder also holds its libcu++. Every file gets it, because one program must not mix two.
target_include_directories(lockstep_studies PRIVATE . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/harness/include
                                                    ${LOCKSTEP_PEER_INCLUDE_DIR})
target_compile_definitions(lockstep_studies PRIVATE $<$<COMPILE_LANGUAGE:CXX>:LOCKSTEP_PEER="${LOCKSTEP_PEER_INCLUDE_DIR}">)
if(LOCKSTEP_FULL)
  target_compile_definitions(lockstep_studies PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:LOCKSTEP_FULL>)
endif()

if(LOCKSTEP_UNOPTIMISED_STUDIES)
  # For a machine without a GPU: nvcc checks the kernels for one type, and generates no code for them. Its -O3 has to go,
  # because it would override an -O0 for the host compiler.
  string(REPLACE -O3 "" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
  target_compile_definitions(lockstep_studies PUBLIC LOCKSTEP_UNOPTIMISED_STUDIES)
  target_compile_options(lockstep_studies PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0> $<$<COMPILE_LANGUAGE:CUDA>:-fdevice-syntax-only>)
  set_target_properties(lockstep_studies PROPERTIES CUDA_ARCHITECTURES 90-virtual)
else()
  # What is timed is in the .cu files. The rest describes the studies.
  target_compile_options(lockstep_studies PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)
endif()

# Every folder with a CMakeLists.txt adds its own files.
include(common/add_study.cmake)
file(GLOB study_lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(study_list IN LISTS study_lists)
  cmake_path(GET study_list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
lockstep_add_study_units()

add_executable(lockstep_program common/program.cpp)
set_target_properties(lockstep_program PROPERTIES OUTPUT_NAME lockstep CUDA_RUNTIME_LIBRARY Static INSTALL_RPATH $ORIGIN/../lib)
add_dependencies(lockstep_program lockstep_benchmark_host)
target_link_libraries(lockstep_program PRIVATE lockstep_studies lockstep_cli lockstep_warnings)

# The library's internals cannot be kept off the include path, so a search keeps them out of the studies. It must find
# the one file of common/ that it is given, which shows that it works.
if(LOCKSTEP_BUILD_TESTS)
  list(FILTER study_lists EXCLUDE REGEX "^(common|tuners)/")
  list(TRANSFORM study_lists REPLACE "/CMakeLists.txt$" "" OUTPUT_VARIABLE studies)
  add_test(NAME studies_use_no_internals COMMAND grep -rlE "detail::|::detail" common/never_deferred.cuh ${studies}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(studies_use_no_internals PROPERTIES PASS_REGULAR_EXPRESSION "^common/never_deferred.cuh\n$")
endif()

if(LOCKSTEP_INSTALL)
  install(TARGETS lockstep_program DESTINATION bin COMPONENT program)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/plots/lockstep_plots DESTINATION share/lockstep/python COMPONENT program
          PATTERN __pycache__ EXCLUDE)
endif()
