// Reductions over a warp or a block, whose result every thread gets.
#pragma once

#include <math.h>

#include "numeric.cuh"

constexpr int WARP = 32;

struct Sum {
    static DEVICE float identity() { return 0.f; }
    static DEVICE float apply(float a, float b) { return a + b; }
};

struct Max {
    static DEVICE float identity() { return -INFINITY; }
    static DEVICE float apply(float a, float b) { return fmaxf(a, b); }
};

template <class Op> DEVICE float warp_reduce(float x) {
#pragma unroll
    for (int step = WARP / 2; step > 0; step /= 2) x = Op::apply(x, __shfl_xor_sync(~0u, x, step));
    return x;
}

// The block must be one-dimensional and a whole number of warps.
template <class Op> DEVICE float block_reduce(float x) {
    __shared__ float partial[WARP];
    const unsigned lane = threadIdx.x % WARP;
    x = warp_reduce<Op>(x);
    // An earlier call may still be reading `partial`.
    __syncthreads();
    if (lane == 0) partial[threadIdx.x / WARP] = x;
    __syncthreads();
    return warp_reduce<Op>(lane < blockDim.x / WARP ? partial[lane] : Op::identity());
}
