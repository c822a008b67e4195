# Tests of how the library is built, rather than of what it computes.

# Without LOCKSTEP_FULL, the older architectures are compiled only to PTX: sm_80 by the default streams' test, and sm_75
# by the tests of sharing.
set(every_architecture 90-real)
if(LOCKSTEP_FULL)
  list(APPEND every_architecture 75-real 80-real 100-real 120-real)
endif()

function(add_every_architecture name)
  add_library(${name} OBJECT every_architecture.cu)
  target_link_libraries(${name} PRIVATE lockstep::lockstep lockstep_warnings)
  target_compile_definitions(${name} PRIVATE $<$<BOOL:${LOCKSTEP_FULL}>:LOCKSTEP_FULL>)
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${every_architecture}")
endfunction()

add_every_architecture(every_architecture)
# What an architecture lacks, as sm_120 does bulk copies within a cluster, silently becomes a slow call into the driver.
target_compile_options(every_architecture PRIVATE --no-compress)
add_test(NAME kernels_call_no_driver COMMAND grep --count __cuda_syscall $<TARGET_OBJECTS:every_architecture>)
set_tests_properties(kernels_call_no_driver PROPERTIES PASS_REGULAR_EXPRESSION "^0\n")
# Without LOCKSTEP_FULL, only the studies compile the library with the peer's libcu++.
if(LOCKSTEP_PEER_INCLUDE_DIR AND LOCKSTEP_FULL)
  add_every_architecture(every_architecture_newest_cccl)
  target_include_directories(every_architecture_newest_cccl BEFORE PRIVATE ${LOCKSTEP_PEER_INCLUDE_DIR})
  # Another libcu++ matters to the front end alone.
  target_compile_options(every_architecture_newest_cccl PRIVATE --Ofast-compile=max)
  set_target_properties(every_architecture_newest_cccl
                        PROPERTIES CUDA_ARCHITECTURES "75-virtual;80-virtual;90-virtual;100-virtual;120-virtual")
endif()

add_library(misuse OBJECT EXCLUDE_FROM_ALL misuse.cu)
set_target_properties(misuse PROPERTIES EXPORT_COMPILE_COMMANDS OFF CUDA_ARCHITECTURES 90-virtual)
target_link_libraries(misuse PRIVATE lockstep::lockstep)
add_test(NAME misuse_does_not_compile
         COMMAND ${CMAKE_COMMAND} -DBUILD_DIR=${PROJECT_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_misuse.cmake)

# The same calls under each default stream. Nothing is inlined, so every function is open to merging.
foreach(stream legacy per-thread)
  add_library(${stream}_stream OBJECT default_stream.cu)
  target_link_libraries(${stream}_stream PRIVATE lockstep::lockstep lockstep_warnings)
  target_compile_options(${stream}_stream PRIVATE --default-stream=${stream} --Ofast-compile=max -Xcompiler=-fno-inline)
  set_target_properties(${stream}_stream PROPERTIES CUDA_ARCHITECTURES 80-virtual)
endforeach()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME default_streams_share_no_code
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/default_stream_test.py ${CMAKE_OBJDUMP}
                 $<TARGET_OBJECTS:legacy_stream> $<TARGET_OBJECTS:per-thread_stream>)

if(NOT LOCKSTEP_GPU_TESTS)
  return()
endif()

foreach(flags rdc debug restricted ptx)
  add_gpu_properties(flags_${flags} flags_test.cu)
endforeach()
set_target_properties(flags_rdc_gpu PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(flags_debug_gpu PRIVATE -G)
target_compile_options(flags_restricted_gpu PRIVATE --use_fast_math -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__
                                                    -D__CUDA_NO_BFLOAT16_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__)
set_target_properties(flags_ptx_gpu PROPERTIES CUDA_ARCHITECTURES 80-virtual)

add_gpu_properties(legacy_first default_stream_test.cpp $<TARGET_OBJECTS:legacy_stream> $<TARGET_OBJECTS:per-thread_stream>)
add_gpu_properties(per_thread_first default_stream_test.cpp $<TARGET_OBJECTS:per-thread_stream> $<TARGET_OBJECTS:legacy_stream>)

add_executable(plugins_gpu plugins_test.cpp)
target_include_directories(plugins_gpu PRIVATE ..)
target_link_libraries(plugins_gpu PRIVATE lockstep_device_testing CUDA::cudart_static lockstep_warnings)
foreach(plugin native ptx more)
  add_library(plugin_${plugin} MODULE plugin.cu)
  target_link_libraries(plugin_${plugin} PRIVATE lockstep::lockstep lockstep_warnings)
  # Nothing is inlined, so every function is open to merging.
  target_compile_options(plugin_${plugin} PRIVATE -Xcompiler=-fno-inline)
  set_target_properties(plugin_${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(plugins_gpu plugin_${plugin})
endforeach()
set_target_properties(plugin_ptx PROPERTIES CUDA_ARCHITECTURES 80-virtual)
target_compile_definitions(plugin_more PRIVATE PLUGIN_OWN_KERNEL)
add_properties_test(plugins.gpu.native_first plugins_gpu --gpu --gtest_filter=*.native_first)
add_properties_test(plugins.gpu.ptx_first plugins_gpu --gpu --gtest_filter=*.ptx_first)
need_compute_80_ptx(flags_ptx.gpu plugins.gpu.native_first plugins.gpu.ptx_first)
