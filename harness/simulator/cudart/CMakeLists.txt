# The stand-in for libcudart, which executes a program's PTX. `lockstep simulate` loads it in place of the real one.
find_package(Threads REQUIRED)
lockstep_define_cuda_headers()
set(home ${CMAKE_CURRENT_SOURCE_DIR}/..)

# Adds the .cpp files of a folder, which are compiled as one unit when units are shared.
function(lockstep_add_interpreter_unit unit folder)
  list(TRANSFORM ARGN REPLACE "(.+)" "${home}/${folder}/\\1.cpp" OUTPUT_VARIABLE sources)
  target_sources(lockstep_interpreter PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
endfunction()

add_library(lockstep_interpreter OBJECT)
lockstep_add_interpreter_unit(
  model src address_space allocations ordering report runtime_allocation runtime_copies runtime_device runtime_errors
  runtime_graphs runtime_streams scheduler settings sites stale_reads stream_races streams symbols traffic)
lockstep_add_interpreter_unit(setup ptx fat_binary inlined_calls parser tokens)
lockstep_add_interpreter_unit(setup interpreter analysis decoder driver_functions findings host_races places program protection)
lockstep_add_interpreter_unit(setup cudart driver_calls graph_nodes launches lifetime more_calls per_thread registry)
lockstep_add_interpreter_unit(
  execution interpreter asynchronous atomics barriers clusters control executor float_formats floats integers
  loads_and_stores matrices memory proxies races special_registers tensor_copies undefined warp_collectives)
set_target_properties(lockstep_interpreter PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(lockstep_interpreter PRIVATE -O2 -fno-semantic-interposition -ffp-contract=off
                                                    $<TARGET_PROPERTY:lockstep_warnings,INTERFACE_COMPILE_OPTIONS>)
target_include_directories(lockstep_interpreter PUBLIC ${home} ${home}/include ${home}/../include)
target_link_libraries(lockstep_interpreter PUBLIC lockstep::lockstep lockstep::detail::cuda_headers Threads::Threads
                                                  backtrace ${CMAKE_DL_LIBS})

execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${CUDA_cudart_LIBRARY} OUTPUT_VARIABLE exported
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" refused_calls "${exported}")
list(TRANSFORM refused_calls REPLACE " T (.+)" "REFUSED(\\1)")
list(JOIN refused_calls "\n" refused_calls)
configure_file(refused_calls.cpp.in refused_calls.cpp @ONLY)

# In a folder of its own, where no program finds it by accident.
add_library(lockstep_cudart SHARED ${CMAKE_CURRENT_BINARY_DIR}/refused_calls.cpp)
target_compile_options(lockstep_cudart PRIVATE -O0)
target_link_libraries(lockstep_cudart PRIVATE lockstep_interpreter)
target_link_options(lockstep_cudart PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:--no-undefined LINKER:-Bsymbolic)
set_target_properties(lockstep_cudart PROPERTIES OUTPUT_NAME cudart SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY
                                                 ${PROJECT_BINARY_DIR}/lib/lockstep)

if(LOCKSTEP_INSTALL)
  install(TARGETS lockstep_cudart LIBRARY DESTINATION lib/lockstep COMPONENT program)
  install(TARGETS lockstep_cudart LIBRARY DESTINATION lib/lockstep COMPONENT harness)
endif()
