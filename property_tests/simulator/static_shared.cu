// Must not compile for the simulator, and the error must say what to write instead.
__global__ void kernel(int* out) {
  __shared__ int word;
  *out = word = 1;
}
