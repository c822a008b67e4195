lockstep_add_study(study.cpp LOCKSTEP finishes.cu)
