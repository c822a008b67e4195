# Files, processes, text and progress. It knows nothing of benchmarks.
lockstep_add_layer(
  support
  SOURCES
    digest.cpp
    files.cpp
    process.cpp
    progress.cpp
    strings.cpp
    unicode.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/configuration.cpp)
target_include_directories(lockstep_support PUBLIC $<BUILD_INTERFACE:${harness_folder}/include>
                                                   $<BUILD_INTERFACE:${harness_folder}> $<INSTALL_INTERFACE:include>)
target_include_directories(lockstep_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
lockstep_require_standard(lockstep_support)
target_link_libraries(lockstep_support PUBLIC fmt::fmt Threads::Threads)
target_compile_options(lockstep_support PRIVATE ${optimised})

# Only this file names the folders of this machine, so ccache can share the others between checkouts.
configure_file(configuration.cpp.in configuration.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/configuration.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# ./run builds this first, and shows the rest of the build through it.
add_executable(build_progress EXCLUDE_FROM_ALL build_progress.cpp)
target_compile_features(build_progress PRIVATE cxx_std_20)
target_link_libraries(build_progress PRIVATE lockstep_support ${own_warnings})
