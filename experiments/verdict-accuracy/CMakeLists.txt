lockstep_add_study(study.cpp)
