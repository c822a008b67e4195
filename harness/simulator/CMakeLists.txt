# The simulator: a stand-in for CUDA's runtime, which executes a program's PTX.
find_package(Threads REQUIRED)
lockstep_define_cuda_headers()

# Adds the .cpp files of a folder, which are compiled as one unit when units are shared.
function(lockstep_add_simulator_unit unit folder)
  list(TRANSFORM ARGN REPLACE "(.+)" "${folder}/\\1.cpp" OUTPUT_VARIABLE sources)
  target_sources(lockstep_interpreter PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
endfunction()

add_library(lockstep_interpreter OBJECT)
lockstep_add_simulator_unit(model device address_space allocations lock ordering report scheduler settings sites stale_reads
                            stream_races streams symbols traffic)
lockstep_add_simulator_unit(model cudart allocation controls copies device_properties errors graphs hints pitched_memory
                            streams_and_events)
lockstep_add_simulator_unit(setup ptx fat_binary inlined_calls parser tokens)
lockstep_add_simulator_unit(setup interpreter analysis decoder device_events driver_functions findings host_races program
                            protection source_lines stored_values structs)
lockstep_add_simulator_unit(setup cudart driver_calls graph_nodes graph_updates launches lifetime per_thread registry
                            variables)
lockstep_add_simulator_unit(
  execution interpreter asynchronous atomics barriers clusters control executor float_formats floats integers
  loads_and_stores matrices memory memory_barriers proxies races special_registers tensor_copies undefined
  warp_collectives)

# Every other call of the real runtime is refused by name.
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${CUDA_cudart_LIBRARY} OUTPUT_VARIABLE exported
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" refused_calls "${exported}")
list(TRANSFORM refused_calls REPLACE " T (.+)" "REFUSED(\\1)")
list(JOIN refused_calls "\n" refused_calls)
configure_file(cudart/refused_calls.cpp.in refused_calls.cpp @ONLY)
target_sources(lockstep_interpreter PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/refused_calls.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/refused_calls.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Optimised in any type of build. libbacktrace comes with GCC.
set(system_libraries Threads::Threads backtrace ${CMAKE_DL_LIBS})
set_target_properties(lockstep_interpreter PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(lockstep_interpreter PRIVATE -O2 -fno-semantic-interposition -ffp-contract=off
                                                    $<TARGET_PROPERTY:lockstep_warnings,INTERFACE_COMPILE_OPTIONS>)
# With AVX2 a warp's 32 lanes take far fewer instructions. The library checks for it as it loads.
file(STRINGS /proc/cpuinfo has_avx2 REGEX "^flags.* fma .* avx2 .*bmi2" LIMIT_COUNT 1)
if(has_avx2 AND NOT CMAKE_CROSSCOMPILING)
  target_compile_options(lockstep_interpreter PRIVATE -march=x86-64-v3)
endif()
target_include_directories(lockstep_interpreter PUBLIC . ../include)
target_link_libraries(lockstep_interpreter PUBLIC lockstep::lockstep lockstep::detail::cuda_headers ${system_libraries})

# What `lockstep simulate`, properties and benchmarks load in place of the real runtime. It has a folder of its own,
# where no program finds it by accident.
add_library(lockstep_cudart SHARED cudart/file_calls.cpp)
target_link_libraries(lockstep_cudart PRIVATE lockstep_interpreter)
target_link_options(lockstep_cudart PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cudart/exports.map
                    LINKER:--no-undefined LINKER:-Bsymbolic)
set_target_properties(lockstep_cudart PROPERTIES OUTPUT_NAME cudart SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY
                                                 ${PROJECT_BINARY_DIR}/lib/lockstep)

# lockstep::simulator links the same code into a program, which then never runs on a GPU. All of the archive is taken, so
# that no call falls to the real runtime, or to its refusal.
add_library(lockstep_simulator_archive STATIC $<TARGET_OBJECTS:lockstep_interpreter>)
target_link_libraries(lockstep_simulator_archive PRIVATE ${system_libraries})
add_library(lockstep_simulator INTERFACE)
add_library(lockstep::simulator ALIAS lockstep_simulator)
target_link_libraries(lockstep_simulator INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_NAME:lockstep_simulator_archive>>
                                                   lockstep::lockstep lockstep::detail::cuda_headers)
target_include_directories(lockstep_simulator INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>
                                                        $<INSTALL_INTERFACE:include>)
# Reports need the lines of kernels and of host code.
target_compile_options(lockstep_simulator INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--extended-lambda;--no-compress>"
                       "$<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-g1>")

include(add_simulated_executable.cmake)

if(LOCKSTEP_INSTALL)
  set_target_properties(lockstep_simulator PROPERTIES EXPORT_NAME simulator)
  set_target_properties(lockstep_simulator_archive PROPERTIES EXPORT_NAME detail::simulator)
  install(FILES ../include/lockstep/simulator.hpp DESTINATION include/lockstep COMPONENT simulator)
  install(TARGETS lockstep_simulator lockstep_simulator_archive EXPORT lockstep-simulator-targets
          ARCHIVE DESTINATION lib COMPONENT simulator)
  install(EXPORT lockstep-simulator-targets NAMESPACE lockstep:: DESTINATION lib/cmake/lockstep COMPONENT simulator)
  install(FILES add_simulated_executable.cmake DESTINATION lib/cmake/lockstep COMPONENT simulator)
  install(TARGETS lockstep_cudart LIBRARY DESTINATION lib/lockstep COMPONENT program)
  install(TARGETS lockstep_cudart LIBRARY DESTINATION lib/lockstep COMPONENT harness)
endif()
