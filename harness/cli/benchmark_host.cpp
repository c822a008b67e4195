// The program in which the simulator runs a candidate of `tune`. It is the harness without any study, linked against
// the shared CUDA runtime so that the simulator can replace that. main() comes from the harness.
