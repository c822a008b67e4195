lockstep_add_study(inputs.cpp PEER cub.cu LOCKSTEP lockstep.cu UNTIMED oracles.cu)
