extern "C" __global__ void report(int *out) { *out = __CUDA_ARCH__; }

#if __CUDA_ARCH__ >= 890
extern "C" __global__ void recent(int *out) { *out = 1; }
#endif
