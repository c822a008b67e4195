# Each study registers itself, so its object file has to be linked whole.
add_executable(
  lockstep_program
  allocation-audit/study.cpp
  copies/second.cu
  deferred-reduce/study.cpp
  deferred-sass/study.cpp
  exact-sum/study.cpp
  pipeline/study.cpp
  reduce-finish/study.cpp
  sass_studies.cpp
  scan-select/study.cpp
  shuffle-sass/study.cpp
  sort/study.cpp
  sort-tuning/study.cpp
  sort-workloads/study.cpp
  sums/inputs.cpp
  transform-variants/study.cpp
  tuners/reduce.cpp
  tuners/scan.cpp
  tuners/sort.cpp
  tuners/source.cpp
  tuners/transform.cpp
  verdict-accuracy/study.cpp
  yardsticks.cpp)
lockstep_add_cuda_unit(lockstep_program cub pipeline/cub.cu scan-select/cub.cu sorts/cub_keys.cu sorts/cub_pairs.cu sums/cub.cu
                       transform-variants/cub.cu)
lockstep_add_cuda_unit(lockstep_program lockstep copies/first.cu pipeline/lockstep.cu reduce-finish/finishes.cu
                       scan-select/lockstep.cu sorts/lockstep.cu sums/lockstep.cu transform-variants/lockstep.cu)
lockstep_add_cuda_unit(lockstep_program untimed scan-select/trial.cu sort-workloads/shapes.cu sorts/check.cu sorts/inputs.cu
                       sums/oracles.cu transform-variants/trial.cu)
set_target_properties(lockstep_program PROPERTIES OUTPUT_NAME lockstep INSTALL_RPATH $ORIGIN/../lib)
target_link_libraries(lockstep_program PRIVATE lockstep_cli lockstep::lockstep lockstep::reference lockstep_warnings)
# What is timed is in the .cu files. The rest describes the studies.
target_compile_options(lockstep_program PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

# The peer's folder also holds its libcu++. Every file gets it, because one program must not mix two.
target_include_directories(lockstep_program PRIVATE . ${CMAKE_CURRENT_BINARY_DIR} ${LOCKSTEP_PEER_INCLUDE_DIR})
if(LOCKSTEP_FULL)
  set_source_files_properties(
    scan-select/cub.cu scan-select/lockstep.cu sorts/cub_keys.cu sorts/cub_pairs.cu sorts/lockstep.cu
    sums/cub.cu sums/lockstep.cu transform-variants/cub.cu transform-variants/lockstep.cu transform-variants/trial.cu
    PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_FULL)
endif()

set(published ${CMAKE_CURRENT_SOURCE_DIR}/deferred-reduce/published-h200.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${published})
file(READ ${published} published_text)
file(CONFIGURE OUTPUT published-h200.inc CONTENT "R\"markdown(@published_text@)markdown\"\n" @ONLY)

# The studies of machine code compile these when they run.
foreach(source deferred-sass/cub.cu deferred-sass/lockstep.cu shuffle-sass/shuffles.cuh shuffle-sass/sort.cu)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} source_text)
  file(CONFIGURE OUTPUT ${source}.inc CONTENT "R\"source(@source_text@)source\"\n" @ONLY)
endforeach()
set_source_files_properties(sass_studies.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_PEER="${LOCKSTEP_PEER_INCLUDE_DIR}")
set_source_files_properties(sass_studies.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(LOCKSTEP_INSTALL)
  install(TARGETS lockstep_program DESTINATION bin COMPONENT program)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/plots/lockstep_plots DESTINATION share/lockstep/python COMPONENT program
          PATTERN __pycache__ EXCLUDE)
endif()
