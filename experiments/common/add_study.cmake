# Adds the calling folder's files to the lockstep program. docs/studies.md describes the arguments.
#
#   lockstep_add_study(FILE... [PEER FILE...] [LOCKSTEP FILE...] [UNTIMED FILE...] [EMBED FILE...])
function(lockstep_add_study)
  cmake_parse_arguments(PARSE_ARGV 0 study "" "" "PEER;LOCKSTEP;UNTIMED;EMBED")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  foreach(file IN LISTS study_UNPARSED_ARGUMENTS study_PEER study_LOCKSTEP study_UNTIMED study_EMBED)
    if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${file})
      message(FATAL_ERROR "lockstep_add_study: experiments/${folder} has no file \"${file}\". "
                          "The keywords are PEER, LOCKSTEP, UNTIMED and EMBED.")
    endif()
  endforeach()

  target_sources(lockstep_studies PRIVATE ${study_UNPARSED_ARGUMENTS})

  # The units are made by lockstep_add_study_units, once every folder has been read.
  foreach(unit PEER LOCKSTEP UNTIMED)
    list(TRANSFORM study_${unit} PREPEND ${folder}/)
    set_property(TARGET lockstep_studies APPEND PROPERTY LOCKSTEP_UNIT_${unit} ${study_${unit}})
  endforeach()

  foreach(file IN LISTS study_EMBED)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  endforeach()
endfunction()

function(lockstep_add_study_units)
  foreach(unit PEER LOCKSTEP UNTIMED)
    get_target_property(sources lockstep_studies LOCKSTEP_UNIT_${unit})
    string(TOLOWER ${unit} name)
    if(LOCKSTEP_UNOPTIMISED_STUDIES)
      list(APPEND every_source ${sources})
    else()
      lockstep_add_cuda_unit(lockstep_studies ${name} ${sources})
    endif()
  endforeach()
  # With no code to generate, much of the time goes to headers that all three units would read.
  if(LOCKSTEP_UNOPTIMISED_STUDIES)
    lockstep_add_cuda_unit(lockstep_studies kernels ${every_source})
  endif()
endfunction()
