find_package(benchmark 1.6 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# None of this code is ever timed, and -O3 would double the time to compile it.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

# Result files, and all that is computed from them. It needs no CUDA.
add_library(
  lockstep_results STATIC
  compare/against.cpp
  compare/comparison.cpp
  compare/google_format.cpp
  compare/nvbench_format.cpp
  compare/pasted.cpp
  compare/readers.cpp
  compare/rederive.cpp
  compare/timings.cpp
  results/files.cpp
  results/json.cpp
  results/json_node.cpp
  results/listing.cpp
  results/result.cpp
  results/tables.cpp
  results/text.cpp
  statistics/distributions.cpp
  statistics/medians.cpp
  statistics/nvbench_rules.cpp
  statistics/paired.cpp
  statistics/targets.cpp
  statistics/verdicts.cpp)
target_include_directories(lockstep_results PUBLIC include .)
target_link_libraries(lockstep_results PUBLIC fmt::fmt PRIVATE Boost::headers nlohmann_json::nlohmann_json lockstep_warnings)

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
add_library(lockstep_cli OBJECT cli/compare.cpp cli/main.cpp cli/process.cpp cli/report.cpp cli/study.cpp ${stamp})
add_dependencies(lockstep_cli lockstep_stamp)
target_link_libraries(lockstep_cli PUBLIC lockstep_harness PRIVATE CLI11::CLI11 lockstep_warnings)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The program finds the plots package from where it lies itself, in the build folder as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lockstep/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plots/lockstep_plots ${PROJECT_BINARY_DIR}/share/lockstep/python/lockstep_plots
     SYMBOLIC)
