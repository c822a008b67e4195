add_executable(lockstep_program sass_studies.cpp yardsticks.cpp)

# Every folder with a CMakeLists.txt adds its own files.
include(add_study.cmake)
file(GLOB study_lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(study_list IN LISTS study_lists)
  cmake_path(GET study_list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
lockstep_add_study_units()

set_target_properties(lockstep_program PROPERTIES OUTPUT_NAME lockstep CUDA_RUNTIME_LIBRARY Static INSTALL_RPATH $ORIGIN/../lib)
add_dependencies(lockstep_program lockstep_benchmark_host)
target_link_libraries(lockstep_program PRIVATE lockstep_cli lockstep::lockstep lockstep::reference lockstep_warnings)
# What is timed is in the .cu files. The rest describes the studies.
target_compile_options(lockstep_program PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

# That halves their time to compile, for a machine that has no GPU to run them.
if(LOCKSTEP_UNOPTIMISED_STUDIES)
  target_sources(lockstep_program PRIVATE unoptimised.cpp)
  target_compile_options(lockstep_program PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max;-Xcompiler=-O0>")
  set_target_properties(lockstep_program PROPERTIES CUDA_ARCHITECTURES 90-virtual)
endif()

# The peer's folder also holds its libcu++. Every file gets it, because one program must not mix two.
target_include_directories(lockstep_program PRIVATE . ${CMAKE_CURRENT_BINARY_DIR} ${LOCKSTEP_PEER_INCLUDE_DIR})
if(LOCKSTEP_FULL)
  target_compile_definitions(lockstep_program PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:LOCKSTEP_FULL>)
endif()

set_source_files_properties(sass_studies.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_PEER="${LOCKSTEP_PEER_INCLUDE_DIR}")
set_source_files_properties(sass_studies.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(LOCKSTEP_INSTALL)
  install(TARGETS lockstep_program DESTINATION bin COMPONENT program)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/plots/lockstep_plots DESTINATION share/lockstep/python COMPONENT program
          PATTERN __pycache__ EXCLUDE)
endif()
