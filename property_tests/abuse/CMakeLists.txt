# A million random calls at once, and running out of memory. The simulator rehearses the program with a few.
find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)
set(host_sources main.cpp checked_stream.cpp problem.cpp stress.cpp steps.cpp)
set(kernel_sources device.cu reduce.cu scan.cu segmented_sort.cu segments.cu select.cu sort_keys.cu sort_pairs.cu
                   sort_wide_keys.cu transform.cu)
include_directories(..)
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O2>)
link_libraries(lockstep::lockstep lockstep::reference lockstep_warnings CLI11::CLI11 Threads::Threads)

set(rehearsal --calls 200 --threads 3 --problems 84 --large-bytes 16384 --patience 600)

add_library(abuse_host OBJECT ${host_sources})
target_link_libraries(abuse_host PUBLIC CUDA::cudart)
foreach(name abuse abuse_ptx)
  add_executable(${name}_gpu ${kernel_sources})
  target_link_libraries(${name}_gpu PRIVATE abuse_host)
  set_target_properties(${name}_gpu PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  add_test(NAME ${name}.simulated COMMAND lockstep_program simulate $<TARGET_FILE:${name}_gpu> -- ${rehearsal})
  add_test(NAME ${name}.gpu COMMAND ${name}_gpu)
  # It takes all of the GPU's memory for a moment.
  set_tests_properties(${name}.gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endforeach()
set_target_properties(abuse_gpu PROPERTIES CUDA_ARCHITECTURES "90-virtual;${CMAKE_CUDA_ARCHITECTURES}")
# On a newer GPU, this one runs the paths that were written for older ones.
set_target_properties(abuse_ptx_gpu PROPERTIES CUDA_ARCHITECTURES 80-virtual)
need_compute_80_ptx(abuse_ptx.gpu)
