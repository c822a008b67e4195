lockstep_add_study(
  cccl.cpp copy_baseline.cpp sorts/calls.cpp sums/trial.cpp
  PEER peer.cu sorts/cub_keys.cu sorts/cub_pairs.cu sums/cub.cu
  LOCKSTEP copies/first.cu sorts/lockstep.cu sums/lockstep.cu
  UNTIMED sorts/check.cu sorts/trial.cu sums/oracles.cu
  EMBED never_deferred.cuh)

# The second copy of the library needs a unit of its own, except in a program that times nothing.
if(LOCKSTEP_UNOPTIMISED_STUDIES)
  lockstep_add_study(LOCKSTEP copies/second.cu)
else()
  lockstep_add_study(copies/second.cu)
endif()
