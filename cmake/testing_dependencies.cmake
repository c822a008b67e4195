# Sets lockstep_can_test. GoogleTest and RapidCheck are found as files and not as packages, whose targets would take
# the names of a consumer's own copies.
set(lockstep_can_test OFF)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_DISABLE_FIND_PACKAGE_GTest)
  find_package(CUDAToolkit 13 QUIET)
  find_package(Threads QUIET)
  find_path(LOCKSTEP_GTEST_INCLUDE_DIR gtest/gtest.h)
  find_library(LOCKSTEP_GTEST_LIBRARY gtest)
  find_path(LOCKSTEP_RAPIDCHECK_INCLUDE_DIR rapidcheck.h)
  find_library(LOCKSTEP_RAPIDCHECK_LIBRARY rapidcheck)
  if(TARGET CUDA::cudart AND LOCKSTEP_GTEST_INCLUDE_DIR AND LOCKSTEP_GTEST_LIBRARY AND LOCKSTEP_RAPIDCHECK_INCLUDE_DIR
     AND LOCKSTEP_RAPIDCHECK_LIBRARY)
    set(lockstep_can_test ON)
  endif()
endif()

if(lockstep_can_test AND NOT TARGET lockstep::detail::test_libraries)
  add_library(lockstep::detail::test_libraries INTERFACE IMPORTED GLOBAL)
  target_include_directories(lockstep::detail::test_libraries INTERFACE ${LOCKSTEP_GTEST_INCLUDE_DIR}
                                                                        ${LOCKSTEP_RAPIDCHECK_INCLUDE_DIR})
  target_link_libraries(lockstep::detail::test_libraries INTERFACE ${LOCKSTEP_GTEST_LIBRARY} ${LOCKSTEP_RAPIDCHECK_LIBRARY}
                                                                   ${CMAKE_THREAD_LIBS_INIT})
endif()
