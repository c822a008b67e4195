lockstep_add_study(study.cpp EMBED published-h200.md)
