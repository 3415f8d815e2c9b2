#include <grid.cuh>

extern "C" __global__ void saxpy(float a, const float *x, float *y, unsigned n) {
    unsigned i = thread_index();
    if (i < n) y[i] += a * x[i];
}
