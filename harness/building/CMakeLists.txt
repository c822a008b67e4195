# Calling nvcc while the program runs.
lockstep_add_layer(
  building
  USES support
  SOURCES
    cache.cpp
    compile.cpp
    compiler.cpp
    flags.cpp
    paths.cpp)
target_link_libraries(lockstep_building PUBLIC ${cuda_runtime} PRIVATE ${CMAKE_DL_LIBS})

if(LOCKSTEP_INSTALL AND LOCKSTEP_BUILD_PROGRAM)
  install(DIRECTORY ../include/ ${PROJECT_SOURCE_DIR}/optimized/include/ ${PROJECT_SOURCE_DIR}/reference/include/
          DESTINATION include COMPONENT program)
endif()
