# The manual: its C++ samples compile, its links lead somewhere, its figures are the recorded ones, it lists every public
# name, and its tutorial works.
find_package(Python3 3.10 REQUIRED)

foreach(subject api figures links samples)
  add_test(NAME docs.${subject} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
endforeach()
set_property(TEST docs.api docs.figures PROPERTY ENVIRONMENT LOCKSTEP=$<TARGET_FILE:lockstep_program>)
set_property(TEST docs.figures PROPERTY ENVIRONMENT_MODIFICATION
             PYTHONPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/plots:${PROJECT_BINARY_DIR}/share/lockstep/python)

foreach(library simulator reference harness testing)
  list(APPEND headers $<JOIN:$<TARGET_PROPERTY:lockstep::${library},INTERFACE_INCLUDE_DIRECTORIES>,:>)
endforeach()
list(JOIN headers : headers)
set_property(TEST docs.samples PROPERTY ENVIRONMENT CUDACXX=${CMAKE_CUDA_COMPILER} CPATH=${headers})

# The tutorial, against the package that the test `install` makes.
if(LOCKSTEP_INSTALL)
  add_test(NAME docs.tutorial COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tutorial_test.py
                                      ${PROJECT_BINARY_DIR}/property_tests/harness/installed $<$<BOOL:${LOCKSTEP_FULL}>:--full>)
  cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
  set_tests_properties(docs.tutorial PROPERTIES FIXTURES_REQUIRED installed ENVIRONMENT_MODIFICATION
                       "PATH=path_list_prepend:${cmake_folder};PYTHONPATH=path_list_append:${PROJECT_BINARY_DIR}/share/lockstep/python")
  set_property(TEST docs.tutorial PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} CUDACXX=${CMAKE_CUDA_COMPILER}
                                           CMAKE_GENERATOR=${CMAKE_GENERATOR})
endif()
