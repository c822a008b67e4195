# Most of the time to compile or lint a file goes to its headers, and to templates that its neighbours instantiate too.
# So with LOCKSTEP_SHARE_UNITS several files are compiled as one unit, and their private names must differ.
# With LOCKSTEP_FULL the files with kernels are large, and stay apart.

# A target's .cpp files are one unit. Those with flags of their own stay apart, and those with a UNITY_GROUP in that one.
function(lockstep_share_units_of target)
  get_target_property(home ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources count)
  if(count LESS 2)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home} NORMALIZE)
    get_source_file_property(group ${source} TARGET_DIRECTORY ${target} UNITY_GROUP)
    if(NOT group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP shared)
    endif()
  endforeach()
endfunction()

# For every target in and below the directory.
function(lockstep_share_units directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    lockstep_share_units_of(${target})
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    lockstep_share_units(${child})
  endforeach()
endfunction()

# Adds .cu files for nvcc to a target, as the unit `name`. CMake itself joins those only from version 3.31.
function(lockstep_add_cuda_unit target name)
  set(sources ${ARGN})
  if(LOCKSTEP_SHARE_UNITS AND NOT LOCKSTEP_FULL)
    list(TRANSFORM sources REPLACE "(.+)" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\1\"\n")
    list(JOIN sources "" includes)
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/Unity/${name}.cu)
    file(CONFIGURE OUTPUT ${sources} CONTENT "@includes@" @ONLY)
  endif()
  target_sources(${target} PRIVATE ${sources})
endfunction()
