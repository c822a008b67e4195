# Makes whatever links `target` compile as C++20. CMake learned that nvcc has it only in 3.25.2, and Debian 12 has 3.25.1.
function(lockstep_require_standard target)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    set_property(TARGET ${target} PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_20)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  else()
    set_property(TARGET ${target} PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_20 cuda_std_20)
  endif()
endfunction()
