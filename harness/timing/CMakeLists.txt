# Runs at every build, and touches the file only when the commit or the uncommitted changes are new.
set(stamp ${CMAKE_CURRENT_BINARY_DIR}/build_stamp.cpp)
string(REPLACE ";" "," architectures "${CMAKE_CUDA_ARCHITECTURES}")
add_custom_target(
  lockstep_stamp
  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Dstamp=${stamp} "-Dtoolkit=CUDA ${CMAKE_CUDA_COMPILER_VERSION}"
          "-Dhost_compiler=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" -Darchitectures=${architectures}
          -P ${PROJECT_SOURCE_DIR}/cmake/build_stamp.cmake
  BYPRODUCTS ${stamp}
  COMMENT "Stamping the commit"
  VERBATIM)

# All that runs on the GPU: the timer, the inputs and the audit of CUDA calls.
lockstep_add_layer(
  timing
  USES building statistics storage
  SOURCES
    benchmark.cpp
    call_counter.cpp
    call_tracer.cpp
    cold_stopwatch.cpp
    device.cpp
    kernels.cu
    loading.cpp
    measuring_process.cpp
    provenance.cpp
    registry.cpp
    rounds.cpp
    schedule.cpp
    simulated_case.cpp
    stopping.cpp
    stopwatch.cpp
    trial.cpp
    workloads.cu
    ${stamp})
add_dependencies(lockstep_timing lockstep_stamp)
target_link_libraries(lockstep_timing PRIVATE benchmark::benchmark ${CMAKE_DL_LIBS})
if(LOCKSTEP_CUPTI_INCLUDE_DIR)
  target_include_directories(lockstep_timing SYSTEM PRIVATE ${LOCKSTEP_CUPTI_INCLUDE_DIR})
endif()
target_compile_options(lockstep_timing PRIVATE ${optimised})
# A test replaces the first at link time, and the second changes with each commit.
set_source_files_properties(device.cpp ${stamp} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
