# Medians, intervals, verdicts, fits and targets, from a result's samples.
lockstep_add_layer(
  statistics
  USES model
  SOURCES
    accuracy.cpp
    distributions.cpp
    fits.cpp
    medians.cpp
    nvbench_rules.cpp
    paired.cpp
    targets.cpp
    verdicts.cpp)
target_link_libraries(lockstep_statistics PRIVATE "$<BUILD_INTERFACE:Boost::headers;Eigen3::Eigen>")
target_compile_options(lockstep_statistics PRIVATE ${optimised})
