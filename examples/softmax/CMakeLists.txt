# A project of its own, built against an installed lockstep. docs/tutorial.md goes through it.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "CUDA architectures")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
project(softmax LANGUAGES CXX CUDA)
find_package(lockstep REQUIRED COMPONENTS testing harness)

enable_testing()
lockstep_add_properties(softmax_test softmax_test.cu CASES 30)

add_executable(softmax_benchmark softmax_benchmark.cu)
target_link_libraries(softmax_benchmark PRIVATE lockstep::harness)
target_compile_options(softmax_benchmark PRIVATE -lineinfo) # so that the simulator's reports name lines
