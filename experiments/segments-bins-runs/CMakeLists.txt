lockstep_add_study(study.cpp PEER cub.cu LOCKSTEP lockstep.cu UNTIMED trial.cu)
