# Each primitive's tests are built twice from the same files: for the simulator, and by nvcc for a GPU.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

lockstep_find_gpu(gpu)
if(NOT gpu_capability AND NOT LOCKSTEP_FULL)
  set(gpu_tests_by_default OFF)
else()
  set(gpu_tests_by_default ON)
endif()
if(NOT DEFINED LOCKSTEP_GPU_TESTS)
  set(LOCKSTEP_GPU_TESTS ${gpu_tests_by_default})
endif()

add_library(property_runner OBJECT support/property.cpp)
target_include_directories(property_runner PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(property_runner PUBLIC GTest::gtest rapidcheck lockstep::reference lockstep_warnings)
target_compile_options(property_runner PRIVATE -O1)

# A support library carries the runner's main() to whatever links it.
function(add_support name backend)
  add_library(${name} STATIC support/buffer.cpp support/call_form.cpp ${backend})
  target_link_libraries(${name} PUBLIC property_runner lockstep::lockstep ${ARGN})
endfunction()
add_support(simulated_support support/simulated.cpp lockstep::simulator)
add_support(gpu_support support/gpu.cpp CUDA::cudart_static)
set_target_properties(gpu_support PROPERTIES EXCLUDE_FROM_ALL ON)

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

function(add_gpu_properties name)
  if(LOCKSTEP_GPU_TESTS)
    add_executable(${name}_gpu ${ARGN})
    target_link_libraries(${name}_gpu PRIVATE gpu_support)
    target_compile_options(${name}_gpu PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
    add_properties_test(${name}.gpu ${name}_gpu)
  else()
    add_test(NAME ${name}.gpu COMMAND ${CMAKE_COMMAND} -E echo "Skipped: there is no GPU to run on")
    set_tests_properties(${name}.gpu PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endif()
endfunction()

function(add_properties name)
  lockstep_add_simulated_executable(${name}_simulated ${ARGN})
  target_link_libraries(${name}_simulated PRIVATE simulated_support)
  add_properties_test(${name}.simulated ${name}_simulated)
  add_gpu_properties(${name} ${ARGN})
endfunction()

add_executable(reference_tests reference/reduce_test.cpp reference/scan_test.cpp reference/select_test.cpp
                               reference/sort_test.cpp reference/transform_test.cpp support/host.cpp)
target_link_libraries(reference_tests PRIVATE property_runner)
target_compile_options(reference_tests PRIVATE -O1)
add_properties_test(reference reference_tests)

add_properties(call call/options_test.cu call/outputs_test.cu call/pool_test.cu)
add_properties_test(call.simulated.from_cold call_simulated --gtest_filter=first_calls.*)
if(LOCKSTEP_GPU_TESTS)
  target_sources(call_gpu PRIVATE call/conditional_test.cu call/static_shared_test.cu)
  add_properties_test(call.gpu.from_cold call_gpu --gtest_filter=first_calls.*)
endif()

add_gpu_properties(reset call/reset_test.cu)

lockstep_add_simulated_executable(call_without_pools call/without_pools_test.cu)
target_link_libraries(call_without_pools PRIVATE simulated_support)
target_link_options(call_without_pools PRIVATE LINKER:--wrap=cudaDeviceGetAttribute)
add_properties_test(call.simulated.without_pools call_without_pools)

add_properties(reduce reduce/sum_test.cu reduce/exact_sum_test.cu reduce/extremum_test.cu reduce/custom_test.cu
               reduce/policy_test.cu)

add_properties(transform transform/variants_test.cu transform/ranges_test.cu transform/cases_test.cu)
target_sources(transform_simulated PRIVATE transform/traffic_test.cpp)

if(LOCKSTEP_FULL)
  add_subdirectory(abuse)
endif()
add_subdirectory(builds)
add_subdirectory(docs)
add_subdirectory(drop_in)
add_subdirectory(harness)
add_subdirectory(installation)
add_subdirectory(sass)
add_subdirectory(scan)
add_subdirectory(segments)
add_subdirectory(sharing)
add_subdirectory(simulate)
add_subdirectory(simulator)
add_subdirectory(sort)
