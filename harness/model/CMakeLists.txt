# A result in memory: its validation, and the merging of its parts.
lockstep_add_layer(
  model
  USES support
  SOURCES
    result.cpp)
