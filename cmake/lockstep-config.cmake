include(${CMAKE_CURRENT_LIST_DIR}/lockstep-targets.cmake)

# The CMake that finds the package need not be the one that installed it.
include(${CMAKE_CURRENT_LIST_DIR}/cuda_standard.cmake)
set_property(TARGET lockstep::lockstep PROPERTY INTERFACE_COMPILE_OPTIONS "")
lockstep_require_standard(lockstep::lockstep)
