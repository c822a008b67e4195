# The commands and main(), without any study: what a program of studies or benchmarks links.
lockstep_add_layer(
  cli
  USES ab compare tuning
  SOURCES
    ab.cpp
    checking.cpp
    compare.cpp
    main.cpp
    options/comparing.cpp
    options/measuring.cpp
    options/reporting.cpp
    options/shared.cpp
    options/simulating.cpp
    plot.cpp
    program.cpp
    python.cpp
    report.cpp
    reproduce.cpp
    sass.cpp
    sass_study.cpp
    side_timing.cpp
    simulate.cpp
    study.cpp
    study_runner.cpp
    tune.cpp
    tune_file.cpp
    tuning_session.cpp
    ../simulator/command/programs.cpp
    ../simulator/command/runs.cpp
    ../simulator/command/summary.cpp)
add_library(lockstep::harness ALIAS lockstep_cli)
set_target_properties(lockstep_cli PROPERTIES EXPORT_NAME harness)
target_link_libraries(lockstep_cli PRIVATE "$<BUILD_INTERFACE:CLI11::CLI11;nlohmann_json::nlohmann_json>")
target_compile_definitions(lockstep_cli INTERFACE $<BUILD_INTERFACE:LOCKSTEP_PLOTS_FOLDER="${PROJECT_SOURCE_DIR}/plots">)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The sides that `ab` loads find namespace lockstep::harness in the program.
target_link_options(lockstep_cli INTERFACE "LINKER:--export-dynamic-symbol=_ZN8lockstep7harness*"
                    "LINKER:--export-dynamic-symbol=_ZNK8lockstep7harness*")

# Where a program of benchmarks finds the simulator, and the program in which that runs the candidates of `tune`.
set(simulator_folder ${PROJECT_BINARY_DIR}/lib/lockstep)
target_compile_definitions(
  lockstep_cli INTERFACE $<BUILD_INTERFACE:$<$<NOT:${asks_for_static_runtime}>:LOCKSTEP_SIMULATOR_FOLDER="${simulator_folder}">>)
add_executable(lockstep_benchmark_host benchmark_host.cpp)
target_link_libraries(lockstep_benchmark_host PRIVATE lockstep_cli)
set_target_properties(lockstep_benchmark_host PROPERTIES OUTPUT_NAME benchmark-host CUDA_RUNTIME_LIBRARY Shared
                                                         RUNTIME_OUTPUT_DIRECTORY ${simulator_folder})
if(LOCKSTEP_INSTALL AND LOCKSTEP_BUILD_PROGRAM)
  install(TARGETS lockstep_benchmark_host DESTINATION lib/lockstep COMPONENT program)
endif()
