# Property tests for any kernel: <lockstep/testing.hpp> and lockstep_add_properties.
lockstep_define_cuda_headers()
set(own_options -O1 $<TARGET_PROPERTY:lockstep_warnings,INTERFACE_COMPILE_OPTIONS>)

# Draws, shrinking and the command line. It needs no CUDA.
add_library(lockstep_properties STATIC cases.cpp compare.cpp runner.cpp search.cpp worker.cpp)
target_include_directories(lockstep_properties PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                      $<INSTALL_INTERFACE:include>)
target_link_libraries(lockstep_properties PUBLIC lockstep::reference PRIVATE lockstep::detail::test_libraries)
target_compile_options(lockstep_properties PRIVATE ${own_options})

# Buffers and main().
add_library(lockstep_device_testing STATIC buffer.cpp call_form.cpp device.cpp simulator_calls.cpp)
target_include_directories(lockstep_device_testing PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>)
target_link_libraries(lockstep_device_testing PUBLIC lockstep_properties lockstep::lockstep lockstep::detail::cuda_headers
                                                     ${CMAKE_DL_LIBS})
target_compile_options(lockstep_device_testing PRIVATE ${own_options})

# The runtime is a shared library, so that the simulator's can be loaded in its place.
add_library(lockstep_testing INTERFACE)
add_library(lockstep::testing ALIAS lockstep_testing)
target_link_libraries(lockstep_testing INTERFACE lockstep_device_testing CUDA::cudart)
target_compile_definitions(lockstep_testing INTERFACE $<BUILD_INTERFACE:LOCKSTEP_SIMULATOR_RUNTIME="$<TARGET_SONAME_FILE:lockstep_cudart>">)
add_dependencies(lockstep_testing lockstep_cudart)

include(add_properties.cmake)

if(LOCKSTEP_INSTALL)
  set_target_properties(lockstep_properties PROPERTIES EXPORT_NAME detail::properties)
  set_target_properties(lockstep_device_testing PROPERTIES EXPORT_NAME detail::device_testing)
  set_target_properties(lockstep_testing PROPERTIES EXPORT_NAME testing)
  install(DIRECTORY include/ DESTINATION include COMPONENT testing)
  install(FILES ../include/lockstep/simulator.hpp DESTINATION include/lockstep COMPONENT testing)
  install(TARGETS lockstep_testing lockstep_device_testing lockstep_properties EXPORT lockstep-testing-targets
          ARCHIVE DESTINATION lib COMPONENT testing)
  install(TARGETS lockstep_cudart LIBRARY DESTINATION lib/lockstep COMPONENT testing)
  install(EXPORT lockstep-testing-targets NAMESPACE lockstep:: DESTINATION lib/cmake/lockstep COMPONENT testing)
  install(FILES add_properties.cmake DESTINATION lib/cmake/lockstep COMPONENT testing)
endif()
