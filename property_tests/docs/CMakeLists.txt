# The manual: its C++ samples compile, and its links lead somewhere.
find_package(Python3 3.10 REQUIRED)

foreach(subject links samples)
  add_test(NAME docs.${subject} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
endforeach()

foreach(library simulator reference harness testing)
  list(APPEND headers $<JOIN:$<TARGET_PROPERTY:lockstep::${library},INTERFACE_INCLUDE_DIRECTORIES>,:>)
endforeach()
list(JOIN headers : headers)
set_property(TEST docs.samples PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} CPATH=${headers})
