# Sets lockstep_can_measure, and lockstep_harness_lacks to the packages that are missing. An installed harness needs only
# those that it links. The header-only ones that it takes to build it are the arguments, each "TARGET PACKAGE VERSION".
# With any argument, it also looks for the headers of libelf and xxHash.
# A consumer may build some of them itself, before or after, so its targets are used and ours are not made global.
function(lockstep_find_harness_dependencies)
  set(lacking "")
  foreach(request IN ITEMS "CUDA::cudart_static CUDAToolkit 13" "benchmark::benchmark benchmark 1.6" "fmt::fmt fmt 8"
                           "Threads::Threads Threads" ${ARGN})
    separate_arguments(words UNIX_COMMAND ${request})
    list(POP_FRONT words target package)
    # Nobody builds the toolkit, and the one that a consumer has found may be too old.
    if(NOT TARGET ${target} OR package STREQUAL "CUDAToolkit")
      find_package(${package} ${words} QUIET)
      if(NOT ${package}_FOUND)
        list(APPEND lacking ${package})
      endif()
    endif()
  endforeach()

  # elfutils has no CMake package. A static libelf needs zlib too, so LIBELF_LIBRARY may be a list.
  find_library(LIBELF_LIBRARY elf)
  if(NOT LIBELF_LIBRARY)
    list(APPEND lacking libelf)
  elseif(NOT TARGET lockstep::detail::libelf)
    add_library(lockstep::detail::libelf INTERFACE IMPORTED)
    set_target_properties(lockstep::detail::libelf PROPERTIES INTERFACE_LINK_LIBRARIES "${LIBELF_LIBRARY}")
  endif()
  if(ARGN)
    find_path(LIBELF_INCLUDE_DIR gelf.h PATH_SUFFIXES libelf)
    find_path(XXHASH_INCLUDE_DIR xxhash.h)
    if(LIBELF_LIBRARY AND NOT LIBELF_INCLUDE_DIR)
      list(APPEND lacking libelf)
    endif()
    if(NOT XXHASH_INCLUDE_DIR)
      list(APPEND lacking xxHash)
    endif()
  endif()

  string(COMPARE EQUAL "${lacking}" "" has_all)
  set(lockstep_can_measure ${has_all} PARENT_SCOPE)
  set(lockstep_harness_lacks "${lacking}" PARENT_SCOPE)
endfunction()
