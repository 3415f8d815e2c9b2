extern __device__ int twice(int n);

extern "C" __global__ void report(int *out) { *out = twice(__CUDA_ARCH__); }
