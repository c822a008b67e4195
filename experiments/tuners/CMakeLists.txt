lockstep_add_study(reduce.cpp scan.cpp sort.cpp source.cpp transform.cpp)
