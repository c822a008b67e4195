# The simulator executes PTX for compute capability 9.0 or lower. Adds some if the target's architectures have none.
function(lockstep_ensure_ptx target)
  get_target_property(architectures ${target} CUDA_ARCHITECTURES)
  set(added 90)
  foreach(architecture IN LISTS architectures)
    if(architecture MATCHES "^([78][0-9]|90a?)(-virtual)?$")
      return()
    elseif(architecture MATCHES "^([78][0-9]|90a?)-real$")
      set(added ${CMAKE_MATCH_1})
    endif()
  endforeach()
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--generate-code=arch=compute_${added}$<COMMA>code=compute_${added}>)
endfunction()

# lockstep_add_properties(<name> <source>... [CASES <count>])
# A program of property tests, and the tests <name>.simulated and <name>.gpu that run it. The second is skipped without a
# GPU. Their seed is fixed, so that a commit passes or fails for good; RC_PARAMS in the environment overrides it.
function(lockstep_add_properties name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" CASES "")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT CUDA IN_LIST languages)
    message(FATAL_ERROR "lockstep_add_properties(${name}) needs the language CUDA: name it in project().")
  elseif(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "lockstep_add_properties(${name}) names no source file.")
  elseif(NOT DEFINED given_CASES AND NOT given_KEYWORDS_MISSING_VALUES)
    set(given_CASES 100)
  elseif(NOT given_CASES MATCHES "^[1-9][0-9]*$")
    message(FATAL_ERROR "lockstep_add_properties(${name}): CASES must be followed by a positive number.")
  endif()

  add_executable(${name} ${given_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE lockstep::testing)
  set_target_properties(${name} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  # Reports need the lines of kernels and of host code.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--extended-lambda;--no-compress>"
                         "$<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-g1>")
  lockstep_ensure_ptx(${name})

  add_test(NAME ${name}.simulated COMMAND ${name})
  add_test(NAME ${name}.gpu COMMAND ${name} --gpu)
  set_tests_properties(${name}.simulated ${name}.gpu PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION
                                                                "RC_PARAMS=string_prepend:seed=1 max_success=${given_CASES} ")
endfunction()
