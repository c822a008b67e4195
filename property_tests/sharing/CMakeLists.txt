# Reductions, scans and selections on a GPU that other work uses too. The counters' last test uses them up, so that
# file comes last.
list(APPEND tested_architectures 75-virtual)
add_properties(sharing launches_test.cpp reset_test.cpp default_calls.cu neighbour_test.cu counters_test.cu)
