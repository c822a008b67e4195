lockstep_add_study(study.cpp findings.cpp EMBED cub.cu lockstep.cu)
