include(${CMAKE_CURRENT_LIST_DIR}/lockstep-targets.cmake)

# The CMake that finds the package need not be the one that installed it.
include(${CMAKE_CURRENT_LIST_DIR}/cuda_standard.cmake)
set_property(TARGET lockstep::lockstep PROPERTY INTERFACE_COMPILE_OPTIONS "")
lockstep_require_standard(lockstep::lockstep)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/lockstep-simulator-targets.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/simulator_dependencies.cmake)
  if(lockstep_can_simulate)
    include(${CMAKE_CURRENT_LIST_DIR}/lockstep-simulator-targets.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/add_simulated_executable.cmake)
  endif()
endif()

foreach(component IN LISTS lockstep_FIND_COMPONENTS)
  if(lockstep_FIND_REQUIRED_${component} AND NOT TARGET lockstep::${component})
    set(lockstep_FOUND FALSE)
    set(lockstep_NOT_FOUND_MESSAGE "There is no lockstep::${component}. The components are lockstep, reference and \
simulator; the last must have been installed, and needs GCC, Boost.Context and CUDA 13's headers.")
  endif()
endforeach()
