# Sets lockstep_can_simulate. A consumer that lacks what the simulator needs still gets the other libraries.
set(lockstep_can_simulate OFF)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  find_package(CUDAToolkit 13 QUIET)
  if(TARGET CUDA::cudart)
    find_package(Threads QUIET)
    set(lockstep_can_simulate ON)
  endif()
endif()
