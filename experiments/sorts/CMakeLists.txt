lockstep_add_study(PEER cub_keys.cu cub_pairs.cu LOCKSTEP lockstep.cu UNTIMED check.cu inputs.cu)
