# The search for a primitive's best policy, or a benchmark's best macros.
lockstep_add_layer(
  tuning
  USES report timing
  SOURCES
    batches.cpp
    candidates.cpp
    macro_uses.cpp
    macros.cpp
    successive_halving.cpp
    summary.cpp
    tuner.cpp
    tuning.cpp)
