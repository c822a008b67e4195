lockstep_add_study(study.cpp EMBED cub.cu lockstep.cu)
