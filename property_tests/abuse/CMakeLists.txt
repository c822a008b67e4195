# A million random calls at once, and running out of memory. The simulator rehearses the program with a few.
find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)
set(host_sources main.cpp lane.cpp problem.cpp storm.cpp trials.cpp)
set(kernel_sources device.cu reduce.cu scan.cu segmented_sort.cu segments.cu select.cu sort_keys.cu sort_pairs.cu
                   sort_wide_keys.cu transform.cu)
include_directories(..)
link_libraries(lockstep::lockstep lockstep::reference lockstep_warnings CLI11::CLI11 Threads::Threads)

lockstep_add_simulated_executable(abuse_simulated ${host_sources} ${kernel_sources})
add_test(NAME abuse.simulated COMMAND abuse_simulated --calls 200 --threads 3 --problems 84 --large-bytes 16384 --patience 600)

if(NOT LOCKSTEP_GPU_TESTS)
  return()
endif()

add_library(abuse_host OBJECT ${host_sources})
target_link_libraries(abuse_host PUBLIC CUDA::cudart_static)
foreach(name abuse abuse_ptx)
  add_executable(${name}_gpu ${kernel_sources})
  target_link_libraries(${name}_gpu PRIVATE abuse_host)
  add_test(NAME ${name}.gpu COMMAND ${name}_gpu)
  # It takes all of the GPU's memory for a moment.
  set_tests_properties(${name}.gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endforeach()
# On a newer GPU, this one runs the paths that were written for older ones.
set_target_properties(abuse_ptx_gpu PROPERTIES CUDA_ARCHITECTURES 80-virtual)
need_compute_80_ptx(abuse_ptx.gpu)
