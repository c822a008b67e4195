# Builds the target `misuse` in BUILD_DIR, and requires each of misuse.cu's expected messages in an error.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD_DIR} --target misuse OUTPUT_VARIABLE output ERROR_VARIABLE output)
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/misuse.cu expectations REGEX "// expect: ")
foreach(line IN LISTS expectations)
  string(REGEX REPLACE ".*// expect: " "" message "${line}")
  if(NOT output MATCHES "error: static assertion failed[^\n]*${message}")
    message(FATAL_ERROR "${output}\nNo error says: ${message}")
  endif()
endforeach()
