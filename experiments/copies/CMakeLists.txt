lockstep_add_study(second.cu LOCKSTEP first.cu)
