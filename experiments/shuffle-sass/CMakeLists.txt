lockstep_add_study(study.cpp EMBED shuffles.cuh sort.cu)
