include(${CMAKE_CURRENT_LIST_DIR}/lockstep-targets.cmake)

# The CMake that finds the package need not be the one that installed it.
include(${CMAKE_CURRENT_LIST_DIR}/cuda_standard.cmake)
set_property(TARGET lockstep::lockstep PROPERTY INTERFACE_COMPILE_OPTIONS "")
lockstep_require_standard(lockstep::lockstep)

include(${CMAKE_CURRENT_LIST_DIR}/cuda_headers.cmake)

# The other parts import packages, which a consumer that names its components is spared.
set(lockstep_wanted ${lockstep_FIND_COMPONENTS})
if(NOT lockstep_wanted)
  set(lockstep_wanted simulator harness testing)
endif()

if("simulator" IN_LIST lockstep_wanted AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/lockstep-simulator-targets.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/simulator_dependencies.cmake)
  if(lockstep_can_simulate)
    lockstep_define_cuda_headers()
    include(${CMAKE_CURRENT_LIST_DIR}/lockstep-simulator-targets.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/add_simulated_executable.cmake)
  endif()
endif()

if("harness" IN_LIST lockstep_wanted AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/lockstep-harness-targets.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/harness_dependencies.cmake)
  lockstep_find_harness_dependencies()
  if(lockstep_can_measure)
    include(${CMAKE_CURRENT_LIST_DIR}/lockstep-harness-targets.cmake)
    set_property(TARGET lockstep::detail::support PROPERTY INTERFACE_COMPILE_OPTIONS "")
    lockstep_require_standard(lockstep::detail::support)
    cmake_path(SET lockstep_plots NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../../share/lockstep/python)
    set_property(TARGET lockstep::harness PROPERTY INTERFACE_COMPILE_DEFINITIONS LOCKSTEP_PLOTS_FOLDER="${lockstep_plots}")
    cmake_path(SET lockstep_simulator_folder NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../lockstep)
    set_property(TARGET lockstep::harness APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
                                                          LOCKSTEP_SIMULATOR_FOLDER="${lockstep_simulator_folder}")
  endif()
endif()

if("testing" IN_LIST lockstep_wanted AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/lockstep-testing-targets.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/testing_dependencies.cmake)
  if(lockstep_can_test)
    lockstep_define_cuda_headers()
    include(${CMAKE_CURRENT_LIST_DIR}/lockstep-testing-targets.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/add_properties.cmake)
    cmake_path(SET lockstep_runtime NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../lockstep/libcudart.so.13)
    set_property(TARGET lockstep::testing PROPERTY INTERFACE_COMPILE_DEFINITIONS LOCKSTEP_SIMULATOR_RUNTIME="${lockstep_runtime}")
  endif()
endif()

foreach(lockstep_component IN LISTS lockstep_FIND_COMPONENTS ITEMS lockstep reference simulator harness testing)
  if(TARGET lockstep::${lockstep_component})
    set(lockstep_${lockstep_component}_FOUND TRUE)
  else()
    set(lockstep_${lockstep_component}_FOUND FALSE)
  endif()
endforeach()

foreach(lockstep_component IN LISTS lockstep_FIND_COMPONENTS)
  if(lockstep_FIND_REQUIRED_${lockstep_component} AND NOT lockstep_${lockstep_component}_FOUND)
    set(lockstep_FOUND FALSE)
    set(lockstep_NOT_FOUND_MESSAGE "There is no lockstep::${lockstep_component}. The components are lockstep, \
reference, simulator, harness and testing. The last three must have been installed. The simulator needs GCC and CUDA 13; \
the harness needs CUDA 13, Google Benchmark, fmt and libelf; testing needs GCC, CUDA 13, GoogleTest and RapidCheck.")
  endif()
endforeach()
