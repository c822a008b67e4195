# Each way to get lockstep, tried by a project in a temporary folder.
find_package(Python3 3.10 REQUIRED)
list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)

function(add_installation_test name)
  add_test(NAME installation.${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/installation_test.py -k test_${name})
  set_property(
    TEST installation.${name}
    PROPERTY ENVIRONMENT LOCKSTEP_BUILD=${PROJECT_BINARY_DIR} CMAKE_COMMAND=${CMAKE_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR}
             CXX=${CMAKE_CXX_COMPILER} CUDACXX=${CMAKE_CUDA_COMPILER} CUDAARCHS=${architecture})
endfunction()

add_test(NAME installation.machines COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/machines_test.py)
set_property(TEST installation.machines PROPERTY ENVIRONMENT CMAKE_COMMAND=${CMAKE_COMMAND})

add_installation_test(library_installed_alone)
add_installation_test(library_fetched_alone)
if(LOCKSTEP_INSTALL)
  add_installation_test(archive)
  add_installation_test(beside_own_copies)
  add_installation_test(release_simulator)
endif()
if(LOCKSTEP_FULL)
  add_installation_test(all_examples_fetched)
  if(LOCKSTEP_INSTALL)
    add_installation_test(all_examples_installed)
  endif()
endif()
