# nvcc compiles each primitive's tests once, into a program that runs in the simulator or on a GPU.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# nvcc's own -O3 would override the level that a target gives the host compiler. Kernels are optimised either way.
string(REPLACE -O3 "" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

lockstep_find_gpu(gpu)
if(NOT gpu_capability AND NOT LOCKSTEP_FULL)
  set(gpu_tests_by_default OFF)
else()
  set(gpu_tests_by_default ON)
endif()
if(NOT DEFINED LOCKSTEP_GPU_TESTS)
  set(LOCKSTEP_GPU_TESTS ${gpu_tests_by_default})
endif()

add_library(host_support INTERFACE)  # for tests without kernels
target_include_directories(host_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
foreach(part host devices)
  add_library(support_${part} OBJECT support/${part}.cpp)
  target_include_directories(support_${part} PRIVATE ${PROJECT_SOURCE_DIR}/harness/testing)
  target_link_libraries(support_${part} PRIVATE lockstep_device_testing lockstep_warnings)
endforeach()
target_sources(host_support INTERFACE $<TARGET_OBJECTS:support_host>)
target_link_libraries(host_support INTERFACE lockstep_properties lockstep_warnings)

# The seed is fixed, so that a commit passes or fails for good. RC_PARAMS in the environment overrides these settings.
function(add_properties_test name program)
  add_test(NAME ${name} COMMAND ${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION
                                          "RC_PARAMS=string_prepend:seed=1 max_success=${cases_per_property} ")
endfunction()
set(cases_per_property 60)

# For tests built as compute_80 PTX. A driver cannot compile the PTX of a newer toolkit, nor any for an older GPU.
function(need_compute_80_ptx)
  set(toolkit ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR})
  if(gpu_capability AND (gpu_capability LESS 80 OR (gpu_cuda VERSION_GREATER 0 AND gpu_cuda VERSION_LESS toolkit)))
    set_tests_properties(${ARGN} PROPERTIES DISABLED ON)
  endif()
endfunction()

# The simulator's usual device is sm_90. With LOCKSTEP_FULL, the cases that draw an sm_86 run its code too.
set(tested_architectures 90-virtual)
if(LOCKSTEP_FULL)
  list(APPEND tested_architectures 80-virtual)
endif()
# The simulator's cases are so small that optimising the host's part would cost more time than it saves.
set(host_optimisation -O0)
if(LOCKSTEP_GPU_TESTS)
  list(APPEND tested_architectures ${CMAKE_CUDA_ARCHITECTURES})
  set(host_optimisation -O1)
endif()

# lockstep_add_properties with this folder's headers and devices. The program is bin/NAME_test.
function(add_properties name)
  set(kernel_sources ${ARGN})
  list(FILTER kernel_sources INCLUDE REGEX "\\.cu$")
  list(FILTER ARGN EXCLUDE REGEX "\\.cu$")
  lockstep_add_properties(${name} ${ARGN} $<TARGET_OBJECTS:support_devices> CASES ${cases_per_property})
  if(kernel_sources)
    lockstep_add_cuda_unit(${name} ${name} ${kernel_sources})
  endif()
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${name}_test CUDA_ARCHITECTURES "${tested_architectures}")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/property_tests)
  target_link_libraries(${name} PRIVATE lockstep_warnings)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>${host_optimisation})
endfunction()

# For what the simulator cannot show. Without a GPU the program is not built.
function(add_gpu_properties name)
  if(LOCKSTEP_GPU_TESTS)
    add_executable(${name}_gpu ${ARGN})
    target_include_directories(${name}_gpu PRIVATE ${PROJECT_SOURCE_DIR}/property_tests)
    target_link_libraries(${name}_gpu PRIVATE lockstep_device_testing CUDA::cudart_static lockstep_warnings)
    target_compile_options(${name}_gpu PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-Xcompiler=-O1>")
    add_properties_test(${name}.gpu ${name}_gpu --gpu)
  else()
    add_test(NAME ${name}.gpu COMMAND ${CMAKE_COMMAND} -E echo "Skipped: there is no GPU to run on")
    set_tests_properties(${name}.gpu PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endif()
endfunction()

add_executable(reference_tests reference/reduce_test.cpp reference/scan_test.cpp reference/select_test.cpp
                               reference/sort_test.cpp reference/transform_test.cpp)
target_link_libraries(reference_tests PRIVATE host_support)
target_compile_options(reference_tests PRIVATE -O1)
add_properties_test(reference reference_tests)

add_properties(call call/options_test.cu call/outputs_test.cu call/pool_test.cu call/conditional_test.cu
               call/static_shared_test.cu)
add_properties_test(call.simulated.from_cold call --gtest_filter=first_calls.*)
add_properties_test(call.gpu.from_cold call --gpu --gtest_filter=first_calls.*)

add_gpu_properties(reset call/reset_test.cu)

add_properties(without_pools call/without_pools_test.cu)
target_link_options(without_pools PRIVATE LINKER:--wrap=cudaDeviceGetAttribute)

add_properties(reduce reduce/sum_test.cu reduce/exact_sum_test.cu reduce/extremum_test.cu reduce/custom_test.cu
               reduce/policy_test.cu)

add_properties(transform transform/variants_test.cu transform/ranges_test.cu transform/cases_test.cu
               transform/traffic_test.cu)

if(LOCKSTEP_FULL)
  add_subdirectory(abuse)
endif()
add_subdirectory(builds)
add_subdirectory(docs)
add_subdirectory(drop_in)
add_subdirectory(harness)
add_subdirectory(installation)
add_subdirectory(release)
add_subdirectory(sass)
add_subdirectory(scan)
add_subdirectory(segmented_sort)
add_subdirectory(segments)
add_subdirectory(sharing)
add_subdirectory(simulate)
add_subdirectory(simulator)
add_subdirectory(sort)
add_subdirectory(testing)
add_subdirectory(top_k)
