__device__ int twice(int n) { return 2 * n; }
