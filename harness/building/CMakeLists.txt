# Calling nvcc while the program runs.
add_library(lockstep_building STATIC cache.cpp compiler.cpp loading.cpp paths.cpp)
target_link_libraries(lockstep_building PUBLIC lockstep_timing PRIVATE ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:${own_warnings}>)
target_compile_definitions(lockstep_building PRIVATE LOCKSTEP_NVCC="${CMAKE_CUDA_COMPILER}"
                                                     LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(LOCKSTEP_INSTALL AND LOCKSTEP_BUILD_PROGRAM)
  install(DIRECTORY ../include/ ${PROJECT_SOURCE_DIR}/optimized/include/ ${PROJECT_SOURCE_DIR}/reference/include/
          DESTINATION include COMPONENT program)
endif()
