if(NOT lockstep_can_measure)
  message(FATAL_ERROR "The harness needs CUDA 13, Google Benchmark, Boost, CLI11, Eigen, fmt, libelf, nlohmann/json and xxHash; "
                      "these are missing: ${lockstep_harness_lacks}. ./run installs them.")
endif()
find_package(CUDAToolkit 13 REQUIRED) # for its variables
include(${PROJECT_SOURCE_DIR}/cmake/cupti.cmake)
set(harness_folder ${CMAKE_CURRENT_SOURCE_DIR})

# -Og compiles fastest: -O0 emits every inline function, and -O3 takes twice as long. The layers that loop over samples or
# instructions, or that run beside a timer, add ${optimised}.
set(is_release_cxx $<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>)
add_compile_options($<${is_release_cxx}:-Og>)
set(optimised $<${is_release_cxx}:-O1>)

# The simulator can take the place of CUDA's shared runtime, and not of the static one. So a program of benchmarks gets
# the shared one, unless its CUDA_RUNTIME_LIBRARY asks for the other.
set(asks_for_static_runtime $<STREQUAL:$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>,STATIC>)
set(cuda_runtime $<IF:${asks_for_static_runtime},CUDA::cudart_static,CUDA::cudart>)

set(own_warnings "")
if(PROJECT_IS_TOP_LEVEL)
  set(own_warnings lockstep_warnings)
endif()

# Adds the static library lockstep_NAME. It may use the earlier layers that it names, and those that they use.
# property_tests/harness/layers_test.py holds its includes and its symbols to that.
function(lockstep_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;SOURCES")
  add_library(lockstep_${name} STATIC ${layer_SOURCES})
  set_target_properties(lockstep_${name} PROPERTIES EXPORT_NAME detail::${name} LOCKSTEP_USES "${layer_USES}")
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_LAYERS ${name})
  target_compile_features(lockstep_${name} PRIVATE cxx_std_20)
  target_link_libraries(lockstep_${name} PRIVATE $<BUILD_INTERFACE:${own_warnings}>)
  foreach(used IN LISTS layer_USES)
    if(NOT TARGET lockstep_${used})
      message(FATAL_ERROR "The layer ${name} uses ${used}, which does not come before it.")
    endif()
    target_link_libraries(lockstep_${name} PUBLIC lockstep_${used})
  endforeach()
endfunction()

foreach(layer support model statistics storage report compare sass building timing tuning ab cli)
  add_subdirectory(${layer})
endforeach()

# The program finds the plots package from where it lies itself, in the build folder as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lockstep/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plots/lockstep_plots ${PROJECT_BINARY_DIR}/share/lockstep/python/lockstep_plots
     SYMBOLIC)

if(LOCKSTEP_INSTALL)
  get_property(layers GLOBAL PROPERTY LOCKSTEP_LAYERS)
  list(TRANSFORM layers PREPEND lockstep_)
  install(DIRECTORY include/ DESTINATION include COMPONENT harness)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/plots/lockstep_plots DESTINATION share/lockstep/python COMPONENT harness
          PATTERN __pycache__ EXCLUDE)
  install(TARGETS ${layers} EXPORT lockstep-harness-targets ARCHIVE DESTINATION lib COMPONENT harness)
  install(EXPORT lockstep-harness-targets NAMESPACE lockstep:: DESTINATION lib/cmake/lockstep COMPONENT harness)
endif()
