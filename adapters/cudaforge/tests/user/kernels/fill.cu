extern "C" __global__ void fill(int *out) { *out = 1; }
