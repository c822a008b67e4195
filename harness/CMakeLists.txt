find_package(benchmark 1.6 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# None of this code is ever timed, and -O3 would double the time to compile it.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

# Result files, and all that is computed from them. It needs no CUDA.
add_library(lockstep_results STATIC results/files.cpp results/json.cpp results/result.cpp results/tables.cpp
                                    results/text.cpp statistics/medians.cpp statistics/targets.cpp)
target_include_directories(lockstep_results PUBLIC include .)
target_link_libraries(lockstep_results PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json lockstep_warnings)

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

add_library(
  lockstep_harness STATIC timing/cold_stopwatch.cpp timing/kernels.cu timing/pass.cpp timing/provenance.cpp
                          timing/registry.cpp timing/rounds.cpp timing/trial.cpp workloads/workloads.cu)
add_library(lockstep::harness ALIAS lockstep_harness)
target_link_libraries(lockstep_harness PUBLIC lockstep_results CUDA::cudart_static
                                       PRIVATE benchmark::benchmark ${CMAKE_DL_LIBS} lockstep_warnings)

# The commands, without any study.
add_library(lockstep_cli OBJECT cli/main.cpp cli/process.cpp cli/report.cpp cli/study.cpp ${stamp})
add_dependencies(lockstep_cli lockstep_stamp)
target_link_libraries(lockstep_cli PUBLIC lockstep_harness PRIVATE CLI11::CLI11 lockstep_warnings)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(sass)
target_sources(lockstep_cli PRIVATE cli/sass.cpp)
target_link_libraries(lockstep_cli PUBLIC lockstep_sass)

# The program finds the plots package from where it lies itself, in the build folder as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lockstep/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plots/lockstep_plots ${PROJECT_BINARY_DIR}/share/lockstep/python/lockstep_plots
     SYMBOLIC)
