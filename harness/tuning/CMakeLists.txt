# The search for a primitive's best policy, or a benchmark's best macros.
add_library(lockstep_tuning STATIC candidates.cpp heats.cpp macros.cpp race.cpp summary.cpp tuner.cpp tuning.cpp)
target_link_libraries(lockstep_tuning PUBLIC lockstep_building lockstep_timing PRIVATE $<BUILD_INTERFACE:${own_warnings}>)
target_compile_options(lockstep_tuning PRIVATE -O0)
