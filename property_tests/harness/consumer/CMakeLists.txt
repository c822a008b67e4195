# Someone else's project. It asks for no language standard: linking the targets must be enough.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX CUDA)

if(NOT simulate)
  # A machine with nothing but CUDA.
  foreach(package benchmark Boost CLI11 Eigen3 fmt GTest nlohmann_json rapidcheck)
    set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
  endforeach()
endif()

if(lockstep_source)
  add_subdirectory(${lockstep_source} lockstep)
else()
  find_package(lockstep 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cu)
target_link_libraries(consumer PRIVATE lockstep::lockstep lockstep::reference)

if(simulate)
  lockstep_add_simulated_executable(simulated_consumer consumer.cu)
  target_link_libraries(simulated_consumer PRIVATE lockstep::reference)
  add_custom_command(TARGET simulated_consumer POST_BUILD COMMAND simulated_consumer)

  add_executable(compare_kernels ../../../examples/compare_kernels.cu)
  target_link_libraries(compare_kernels PRIVATE lockstep::harness)
  add_custom_command(TARGET compare_kernels POST_BUILD COMMAND compare_kernels --list --filter "Block=512/Items=2.22" VERBATIM)
endif()
