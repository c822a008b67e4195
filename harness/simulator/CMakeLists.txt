# Linking this target is all that a program needs: it brings the CUDA headers, the instrumentation and the runtime.
if(NOT TARGET Boost::context)
  find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
endif()
find_package(CUDAToolkit 13 REQUIRED)
find_package(Threads REQUIRED)

add_library(
  lockstep_simulator STATIC
  src/access.cpp
  src/address_space.cpp
  src/allocations.cpp
  src/atomics.cpp
  src/collectives.cpp
  src/copy_engine.cpp
  src/fibers.cpp
  src/hooks.cpp
  src/ordering.cpp
  src/report.cpp
  src/runtime_allocation.cpp
  src/runtime_copies.cpp
  src/runtime_device.cpp
  src/runtime_errors.cpp
  src/runtime_graphs.cpp
  src/runtime_streams.cpp
  src/scheduler.cpp
  src/settings.cpp
  src/signals.cpp
  src/sites.cpp
  src/stale_reads.cpp
  src/stream_races.cpp
  src/streams.cpp
  src/symbols.cpp
  src/traffic.cpp)
add_library(lockstep::simulator ALIAS lockstep_simulator)
set_target_properties(lockstep_simulator PROPERTIES EXPORT_NAME simulator)

# The simulator itself is always optimised, and never instrumented. libbacktrace comes with GCC.
target_compile_options(lockstep_simulator PRIVATE -O2 $<TARGET_PROPERTY:lockstep_warnings,INTERFACE_COMPILE_OPTIONS>)
target_link_libraries(lockstep_simulator PUBLIC lockstep::lockstep PRIVATE Boost::context Threads::Threads backtrace
                                                                           ${CMAKE_DL_LIBS})

target_include_directories(lockstep_simulator PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                     $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>
                                                     $<INSTALL_INTERFACE:include/lockstep-simulator>)
lockstep_define_cuda_headers()
target_link_libraries(lockstep_simulator PUBLIC lockstep::detail::cuda_headers)

set(instrumentation
    "SHELL:-include lockstep/simulator/prelude.hpp"
    # A call before each load and store, which src/hooks.cpp answers.
    -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 --param=tsan-distinguish-volatile=1 -Wno-tsan
    # A vector load stays one access, and memcpy stays a call.
    -fno-tree-sra -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -U_FORTIFY_SOURCE
    # Higher levels compile more slowly and move accesses about. Reports need line tables only.
    $<$<NOT:$<CONFIG:Debug>>:-O1> $<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:-g1>
    -Wno-unknown-pragmas)
target_compile_options(lockstep_simulator INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${instrumentation}>")
target_link_options(lockstep_simulator INTERFACE LINKER:--wrap=memcpy,--wrap=memmove,--wrap=memset)

include(add_simulated_executable.cmake)

if(LOCKSTEP_INSTALL)
  install(DIRECTORY include/ DESTINATION include/lockstep-simulator COMPONENT simulator)
  install(FILES ../include/lockstep/simulator.hpp DESTINATION include/lockstep COMPONENT simulator)
  install(TARGETS lockstep_simulator EXPORT lockstep-simulator-targets ARCHIVE DESTINATION lib COMPONENT simulator)
  install(EXPORT lockstep-simulator-targets NAMESPACE lockstep:: DESTINATION lib/cmake/lockstep COMPONENT simulator)
  install(FILES add_simulated_executable.cmake DESTINATION lib/cmake/lockstep COMPONENT simulator)
endif()
