#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

extern "C" __global__ void square(unsigned *x) {
    x[threadIdx.x] *= x[threadIdx.x];
}
