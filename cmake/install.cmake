# What find_package(lockstep) finds, and an archive of all that is installed.
include(CMakePackageConfigHelpers)
set(package_folder lib/cmake/lockstep)

install(DIRECTORY optimized/include/ reference/include/ DESTINATION include COMPONENT library)
install(TARGETS lockstep_lockstep lockstep_reference EXPORT lockstep-targets COMPONENT library)
install(EXPORT lockstep-targets NAMESPACE lockstep:: DESTINATION ${package_folder} COMPONENT library)

# Before 1.0, a new minor version may need an upgrade step.
set(compatibility SameMajorVersion)
if(PROJECT_VERSION_MAJOR EQUAL 0)
  set(compatibility SameMinorVersion)
endif()
write_basic_package_version_file(lockstep-config-version.cmake COMPATIBILITY ${compatibility} ARCH_INDEPENDENT)
install(FILES cmake/lockstep-config.cmake cmake/cuda_headers.cmake cmake/cuda_standard.cmake cmake/simulator_dependencies.cmake
              cmake/harness_dependencies.cmake cmake/testing_dependencies.cmake
              ${PROJECT_BINARY_DIR}/lockstep-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
