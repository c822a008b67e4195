lockstep_add_study(study.cpp UNTIMED shapes.cu)
