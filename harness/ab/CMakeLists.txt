# Two builds of one benchmark, loaded into one process and compared.
lockstep_add_layer(
  ab
  USES sass timing
  SOURCES
    comment.cpp
    inspection.cpp
    isolation.cpp
    libraries.cpp
    pairing.cpp
    revision.cpp
    sides.cpp)
