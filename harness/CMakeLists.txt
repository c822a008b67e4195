if(NOT lockstep_can_measure)
  message(FATAL_ERROR "The harness needs CUDA 13, Google Benchmark, Boost, CLI11, Eigen, fmt and nlohmann/json; "
                      "these are missing: ${lockstep_harness_lacks}. ./run installs them.")
endif()
find_package(CUDAToolkit 13 REQUIRED) # for its variables

# None of this code is ever timed, and -O3 would double the time to compile it.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

# The simulator can take the place of CUDA's shared runtime, and not of the static one. So a program of benchmarks gets
# the shared one, unless its CUDA_RUNTIME_LIBRARY asks for the other.
set(asks_for_static_runtime $<STREQUAL:$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>,STATIC>)
set(cuda_runtime $<IF:${asks_for_static_runtime},CUDA::cudart_static,CUDA::cudart>)

set(own_warnings "")
if(PROJECT_IS_TOP_LEVEL)
  set(own_warnings lockstep_warnings)
endif()

# Other programs' files and published tables.
set(compare_sources
    compare/against.cpp
    compare/cells.cpp
    compare/comparison.cpp
    compare/comparison_table.cpp
    compare/figure_table.cpp
    compare/google_format.cpp
    compare/markup_tables.cpp
    compare/measured.cpp
    compare/names.cpp
    compare/nvbench_format.cpp
    compare/outcome.cpp
    compare/pasted.cpp
    compare/quantities.cpp
    compare/readers.cpp
    compare/rederive.cpp
    compare/row_matcher.cpp
    compare/text_tables.cpp
    compare/timings.cpp
    compare/wanted_rows.cpp)
set_source_files_properties(${compare_sources} PROPERTIES UNITY_GROUP compare)

# Result files, and all that is computed from them. It needs no CUDA.
add_library(
  lockstep_results STATIC
  ${compare_sources}
  results/answer.cpp
  results/files.cpp
  results/findings.cpp
  results/json.cpp
  results/json_node.cpp
  results/latex.cpp
  results/listing.cpp
  results/rates.cpp
  results/result.cpp
  results/summary.cpp
  results/tables.cpp
  results/text.cpp
  statistics/accuracy.cpp
  statistics/distributions.cpp
  statistics/fits.cpp
  statistics/medians.cpp
  statistics/nvbench_rules.cpp
  statistics/paired.cpp
  statistics/targets.cpp
  statistics/verdicts.cpp
  tools/progress.cpp
  tools/running.cpp)
target_include_directories(lockstep_results PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                   $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
target_compile_features(lockstep_results PRIVATE cxx_std_20)
lockstep_require_standard(lockstep_results)
target_link_libraries(lockstep_results PUBLIC fmt::fmt
                      PRIVATE "$<BUILD_INTERFACE:Boost::headers;Eigen3::Eigen;nlohmann_json::nlohmann_json;${own_warnings}>")

# ./run builds this first, and shows the rest of the build through it.
add_executable(build_progress EXCLUDE_FROM_ALL tools/build_progress.cpp tools/progress.cpp)
target_include_directories(build_progress PRIVATE .)
target_compile_features(build_progress PRIVATE cxx_std_20)
target_link_libraries(build_progress PRIVATE fmt::fmt ${own_warnings})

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
  lockstep_timing STATIC
  audit/call_ledger.cpp
  audit/call_tracer.cpp
  timing/benchmark.cpp
  timing/cold_stopwatch.cpp
  timing/device.cpp
  timing/kernels.cu
  timing/pass.cpp
  timing/provenance.cpp
  timing/registry.cpp
  timing/rounds.cpp
  timing/schedule.cpp
  timing/simulated_case.cpp
  timing/stopping.cpp
  timing/trial.cpp
  workloads/workloads.cu)
target_link_libraries(lockstep_timing PUBLIC lockstep_results ${cuda_runtime}
                      PRIVATE benchmark::benchmark ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:${own_warnings}>)
include(${PROJECT_SOURCE_DIR}/cmake/cupti.cmake)
if(LOCKSTEP_CUPTI_INCLUDE_DIR)
  target_include_directories(lockstep_timing SYSTEM PRIVATE ${LOCKSTEP_CUPTI_INCLUDE_DIR})
endif()
set_source_files_properties(audit/call_tracer.cpp PROPERTIES COMPILE_DEFINITIONS
                            LOCKSTEP_CUPTI_LIBRARY="${LOCKSTEP_CUPTI_LIBRARY}")
# A test replaces the first at link time, and the others need the stamp, which only a program has.
set_source_files_properties(timing/device.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(timing/benchmark.cpp timing/pass.cpp timing/provenance.cpp PROPERTIES UNITY_GROUP stamped)

# The commands and main(), without any study: what a program of studies or benchmarks links.
add_library(lockstep_cli STATIC cli/campaign.cpp cli/compare.cpp cli/main.cpp cli/overwriting.cpp cli/report.cpp
                                cli/study.cpp tools/process.cpp ${stamp})
add_library(lockstep::harness ALIAS lockstep_cli)
add_dependencies(lockstep_cli lockstep_stamp)
target_link_libraries(lockstep_cli PUBLIC lockstep_timing PRIVATE "$<BUILD_INTERFACE:CLI11::CLI11;${own_warnings}>")
target_compile_definitions(lockstep_cli INTERFACE $<BUILD_INTERFACE:LOCKSTEP_PLOTS_FOLDER="${PROJECT_SOURCE_DIR}/plots">)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(${stamp} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it changes with each commit

add_subdirectory(building)
add_subdirectory(sass)
add_subdirectory(tuning)
target_sources(lockstep_cli PRIVATE cli/checking.cpp cli/tune_file.cpp cli/tuning_session.cpp)
target_sources(lockstep_cli PRIVATE ab/borrowing.cpp ab/comment.cpp ab/flags.cpp ab/inspection.cpp ab/libraries.cpp
                                    ab/pairing.cpp ab/revision.cpp ab/sides.cpp cli/ab.cpp
                                    cli/examination.cpp cli/reproduce.cpp cli/sass.cpp cli/side_timing.cpp cli/tune.cpp)
target_sources(lockstep_cli PRIVATE cli/plot.cpp cli/python.cpp)
target_sources(lockstep_cli PRIVATE cli/simulate.cpp simulator/command/programs.cpp simulator/command/runs.cpp
                                    simulator/command/summary.cpp)
target_link_libraries(lockstep_cli PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_link_libraries(lockstep_cli PUBLIC lockstep_building lockstep_sass lockstep_tuning)
# The sides that `ab` loads find namespace lockstep::harness in the program.
target_link_options(lockstep_cli INTERFACE "LINKER:--export-dynamic-symbol=_ZN8lockstep7harness*"
                    "LINKER:--export-dynamic-symbol=_ZNK8lockstep7harness*")

# Where a program of benchmarks finds the simulator, and the program in which that runs the candidates of `tune`.
set(simulator_folder ${PROJECT_BINARY_DIR}/lib/lockstep)
target_compile_definitions(
  lockstep_cli INTERFACE $<BUILD_INTERFACE:$<$<NOT:${asks_for_static_runtime}>:LOCKSTEP_SIMULATOR_FOLDER="${simulator_folder}">>)
add_executable(lockstep_benchmark_host cli/benchmark_host.cpp)
target_link_libraries(lockstep_benchmark_host PRIVATE lockstep_cli)
set_target_properties(lockstep_benchmark_host PROPERTIES OUTPUT_NAME benchmark-host CUDA_RUNTIME_LIBRARY Shared
                                                         RUNTIME_OUTPUT_DIRECTORY ${simulator_folder})
if(LOCKSTEP_INSTALL AND LOCKSTEP_BUILD_PROGRAM)
  install(TARGETS lockstep_benchmark_host DESTINATION lib/lockstep COMPONENT program)
endif()

# The program finds the plots package from where it lies itself, in the build folder as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lockstep/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plots/lockstep_plots ${PROJECT_BINARY_DIR}/share/lockstep/python/lockstep_plots
     SYMBOLIC)

if(LOCKSTEP_INSTALL)
  set_target_properties(lockstep_cli PROPERTIES EXPORT_NAME harness)
  # The libraries behind it are installed under names that mark them as internal.
  get_target_property(parts lockstep_cli LINK_LIBRARIES)
  list(FILTER parts INCLUDE REGEX "^lockstep_[a-z]+$")
  list(APPEND parts lockstep_results)
  foreach(part IN LISTS parts)
    string(REPLACE lockstep_ detail:: name ${part})
    set_target_properties(${part} PROPERTIES EXPORT_NAME ${name})
  endforeach()
  install(DIRECTORY include/ DESTINATION include COMPONENT harness)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/plots/lockstep_plots DESTINATION share/lockstep/python COMPONENT harness
          PATTERN __pycache__ EXCLUDE)
  install(TARGETS lockstep_cli ${parts} EXPORT lockstep-harness-targets
          ARCHIVE DESTINATION lib COMPONENT harness)
  install(EXPORT lockstep-harness-targets NAMESPACE lockstep:: DESTINATION lib/cmake/lockstep COMPONENT harness)
endif()
