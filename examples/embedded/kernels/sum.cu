#include <grid.cuh>

// Each warp adds its part to the total.
extern "C" __global__ void sum_of_whole_parts(const float *x, unsigned *total, unsigned n) {
    unsigned i = thread_index();
    unsigned part = i < n ? unsigned(x[i]) : 0;
#if __CUDA_ARCH__ >= 800
    part = __reduce_add_sync(~0u, part);
#else
    for (int step = 16; step > 0; step /= 2) part += __shfl_down_sync(~0u, part, step);
#endif
    if (threadIdx.x % 32 == 0) atomicAdd(total, part);
}
