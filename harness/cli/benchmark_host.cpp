// The program that loads a candidate of `tune` in the simulator. It is the harness with no study of its own, linked
// against the shared CUDA runtime so that the simulator's can take that one's place. The harness brings main().
